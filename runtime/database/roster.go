package database

import (
	"encoding/base64"
	"encoding/binary"
	"math/bits"
)

// roster numbers the keys of a dimension, by their hashes, so that the keys of a snapshot are a set of bits. Those
// mostly come in long runs, since keys are numbered in the order in which they first come.
type roster struct {
	// pages holds the hashes, and 0 for a key that has been struck off. All but the last are full.
	pages [][]uint64
	size  int
	// index is a hash table of the numbers, each plus one. It is made when first needed.
	index []uint32
	// next is the number after the one that was last found.
	next int
	// changed holds the pages that must be stored.
	changed map[int]bool
}

const pageKeys = 1 << 14

func (r *roster) key(number int) *uint64 { return &r.pages[number/pageKeys][number%pageKeys] }

// place returns the entry of the index that has a key, or the empty one that it would get.
func (r *roster) place(key uint64) *uint32 {
	at, _ := bits.Mul64(key, uint64(len(r.index)))
	for r.index[at] != 0 && *r.key(int(r.index[at] - 1)) != key {
		if at++; at == uint64(len(r.index)) {
			at = 0
		}
	}
	return &r.index[at]
}

func (r *roster) makeIndex() {
	const roomFactor = 3
	r.index = make([]uint32, roomFactor*(r.size+pageKeys))
	for number := range r.size {
		if key := *r.key(number); key != 0 {
			*r.place(key) = uint32(number + 1)
		}
	}
}

// find returns the number of a key, or -1.
func (r *roster) find(key uint64) int {
	if r.next < r.size && *r.key(r.next) == key {
		r.next++
		return r.next - 1
	}
	if len(r.index) <= r.size+r.size/4 {
		r.makeIndex()
	}
	number := int(*r.place(key))
	if number > 0 {
		r.next = number
	}
	return number - 1
}

// add numbers a key that find has just missed.
func (r *roster) add(key uint64) int {
	page := r.size / pageKeys
	if page == len(r.pages) {
		r.pages = append(r.pages, make([]uint64, 0, pageKeys))
	}
	r.pages[page], r.changed[page] = append(r.pages[page], key), true
	r.size++
	*r.place(key) = uint32(r.size)
	return r.size - 1
}

// strike takes a key out of every set so far. If it comes again, it gets another number.
func (r *roster) strike(key uint64) {
	if number := r.find(key); number >= 0 {
		*r.key(number), r.changed[number/pageKeys] = 0, true
	}
}

func (r *roster) encodePage(page int) string {
	data, _ := binary.Append(nil, binary.LittleEndian, r.pages[page]) // numbers have a fixed size
	return base64.StdEncoding.EncodeToString(data)
}

// decodePage adds the next page, and reports whether the text was one.
func (r *roster) decodePage(text string) bool {
	data, err := base64.StdEncoding.DecodeString(text)
	page := make([]uint64, len(data)/8)
	if err != nil || len(page) == 0 || len(page) > pageKeys || r.size%pageKeys != 0 {
		return false
	}
	_, err = binary.Decode(data, binary.LittleEndian, page)
	r.pages, r.size = append(r.pages, page), r.size+len(page)
	return err == nil
}

// members is a set of the numbers of a roster.
type members []uint64

func (m members) has(number int) bool { return number/64 < len(m) && m[number/64]>>(number%64)&1 != 0 }

func (m *members) add(number int) {
	for number/64 >= len(*m) {
		*m = append(*m, 0)
	}
	(*m)[number/64] |= 1 << (number % 64)
}

// encode gives the lengths of the runs of numbers that are out and in, by turns.
func (m members) encode() string {
	var data []byte
	start, in := 0, false
	for number := range len(m)*64 + 1 {
		if m.has(number) != in {
			data, start, in = binary.AppendUvarint(data, uint64(number-start)), number, !in
		}
	}
	return base64.StdEncoding.EncodeToString(data)
}

// decodeMembers undoes encode, for a roster of some size.
func decodeMembers(text string, size int) (m members, ok bool) {
	data, err := base64.StdEncoding.DecodeString(text)
	for start, in := 0, false; len(data) > 0; in = !in {
		length, n := binary.Uvarint(data)
		if n <= 0 || length > uint64(size-start) {
			return nil, false
		}
		for number := start; in && number < start+int(length); number++ {
			m.add(number)
		}
		data, start = data[n:], start+int(length)
	}
	return m, err == nil
}
