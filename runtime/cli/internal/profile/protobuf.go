package profile

import "encoding/binary"

// The two wire types that a profile uses.
const (
	wireVarint = 0
	wireBytes  = 2
)

// field holds either a number or bytes.
type field struct {
	id     uint64
	number uint64
	bytes  []byte
}

type message []field

// decoder reads protocol buffers. Malformed data sets broken, and reads as less than there is.
type decoder struct{ broken bool }

func (d *decoder) varint(data []byte) (n uint64, rest []byte) {
	n, size := binary.Uvarint(data)
	if size <= 0 {
		d.broken = true
		return 0, nil
	}
	return n, data[size:]
}

func (d *decoder) message(data []byte) (m message) {
	for len(data) > 0 {
		var key, n uint64
		key, data = d.varint(data)
		n, data = d.varint(data)
		switch wire := key & 7; {
		case wire == wireVarint:
			m = append(m, field{id: key >> 3, number: n})
		case wire == wireBytes && n <= uint64(len(data)):
			m, data = append(m, field{id: key >> 3, bytes: data[:n]}), data[n:]
		default:
			d.broken = true
			return m
		}
	}
	return m
}

func (d *decoder) messages(m message, id uint64) (all []message) {
	for _, data := range m.bytes(id) {
		all = append(all, d.message(data))
	}
	return all
}

// numbers reads a repeated field, packed or not.
func (d *decoder) numbers(m message, id uint64) (all []uint64) {
	for _, f := range m {
		if f.id != id {
			continue
		}
		if f.bytes == nil {
			all = append(all, f.number)
		}
		for packed := f.bytes; len(packed) > 0; {
			var n uint64
			n, packed = d.varint(packed)
			all = append(all, n)
		}
	}
	return all
}

func (m message) number(id uint64) uint64 {
	for _, f := range m {
		if f.id == id {
			return f.number
		}
	}
	return 0
}

func (m message) bytes(id uint64) (all [][]byte) {
	for _, f := range m {
		if f.id == id {
			all = append(all, f.bytes)
		}
	}
	return all
}
