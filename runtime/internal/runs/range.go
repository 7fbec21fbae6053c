package runs

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"runtime"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/fetch"
)

// Range holds the records of one range of keys, as pieces of several runs. One goroutine sorts and reads it.
type Range struct {
	pieces [][]byte
	// copies holds the pieces that were read from disk.
	copies []byte
	count  int
	// inOrder is set when the pieces all come from one run.
	inOrder bool
	// places holds, for each record, the index of its piece in the upper half, and its offset there in the lower.
	places []uint64
	radix  radix
}

// Len returns the number of records.
func (b *Range) Len() int { return b.count }

// At returns the ith record, which lasts until the range is filled again.
func (b *Range) At(i int) (key, value []byte) {
	data := b.from(b.places[i])
	keyAt, valueAt, end := bounds(data)
	return data[keyAt:valueAt], data[valueAt:end]
}

func (b *Range) record(i int) []byte {
	data := b.from(b.places[i])
	_, _, end := bounds(data)
	return data[:end]
}

const prefetchRecords = 64

// prefetch loads the start of the next records. No load waits for another, so the processor overlaps the misses.
func (b *Range) prefetch(first int) {
	var sum byte
	for _, place := range b.places[first:min(first+prefetchRecords, b.count)] {
		data := b.from(place)
		sum += data[0] + data[min(len(data)-1, 64)] + data[min(len(data)-1, 127)]
	}
	runtime.KeepAlive(sum)
}

// fetchAhead is prefetch for a range of one piece, and does not wait. So it can be asked for records that come later.
func (b *Range) fetchAhead(first int) {
	var offsets [fetchedAhead]uint32
	places := b.places[min(first, b.count):min(first+fetchedAhead, b.count)]
	for i, place := range places {
		offsets[i] = uint32(place)
	}
	fetch.Each(b.pieces[0], offsets[:len(places)], min(len(b.pieces[0])/b.count, 256))
}

const fetchedAhead = 8

// from returns the bytes that start at a place.
func (b *Range) from(place uint64) []byte { return b.pieces[place>>32][uint32(place):] }

// arrange finds the records of the pieces, and sorts them.
func (b *Range) arrange() {
	b.locate()
	if b.inOrder {
		return
	}
	order := b.radix.sort(b)
	for i, entry := range order {
		order[i] = b.places[uint32(entry)]
	}
	b.places, b.radix.order = order, b.places
}

func (b *Range) locate() {
	places := resized(b.places, b.count)
	var prefixes []prefix
	if !b.inOrder {
		b.radix.prefixes = resized(b.radix.prefixes, b.count)
		prefixes = b.radix.prefixes
	}
	i := 0
	for p, piece := range b.pieces {
		if p+1 < len(b.pieces) { // each record leads to the next, so the misses would not overlap
			fetch.Bytes(b.pieces[p+1][:min(len(b.pieces[p+1]), 2*frameBytes)])
		}
		for at := 0; at < len(piece); i++ {
			data := piece[at:]
			key, value, end := bounds(data)
			places[i] = uint64(p)<<32 | uint64(at)
			if prefixes != nil {
				prefixes[i] = prefixOf(data[key:value])
			}
			at += end
		}
	}
	b.places = places
}

// resized returns a slice of n elements with arbitrary values.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// prefix is sixteen bytes of a key as two big-endian words, padded with zeros.
type prefix [2]uint64

const prefixBytes = 16

func prefixOf(key []byte) prefix {
	if cap(key) < prefixBytes {
		var padded [prefixBytes]byte
		copy(padded[:], key)
		key = padded[:len(key)]
	}
	n, whole := uint(len(key)), key[:prefixBytes]
	const ones = ^uint64(0)
	return prefix{
		binary.BigEndian.Uint64(whole) &^ (ones >> (8 * n)),
		binary.BigEndian.Uint64(whole[8:]) &^ (ones >> (8 * (max(n, 8) - 8))),
	}
}

const (
	mostInserted = 24
	mostPassBits = 12
	passes       = 2
)

// radix is a stable sort of a range's records.
//
// Keys waste most of their bits: identifiers share a head, and a digit uses half its byte. So each call of
// refine finds the leading bits in which the prefixes differ, packs them into one number, and sorts by that in two
// counting passes. Records that tie are sorted again, by the next bits.
type radix struct {
	keyRange *Range
	prefixes []prefix
	// Each entry of order has the bits that are being sorted by in its upper half, and a record's index in the lower.
	order, spare []uint64
	counts       [passes][1 << mostPassBits]uint32
}

// field is a stretch of bits within a prefix.
type field struct {
	word, shift, width uint8
	mask               uint64
}

func (r *radix) sort(b *Range) (order []uint64) {
	r.keyRange, r.order, r.spare = b, resized(r.order, b.count), resized(r.spare, b.count)
	for i := range r.order {
		r.order[i] = uint64(i)
	}
	r.refine(r.order, 0)
	return r.order
}

// refine sorts records whose keys agree in their first depth bytes, and whose prefixes start there.
func (r *radix) refine(order []uint64, depth int) {
	if len(order) <= mostInserted {
		r.insert(order, depth)
		return
	}
	varying := r.varying(order)
	for varying == (prefix{}) {
		depth += prefixBytes
		if !r.deepen(order, depth) {
			return
		}
		varying = r.varying(order)
	}
	passBits := min(max(bits.Len(uint(len(order)))-1, 8), mostPassBits)
	var room [prefixBytes]field
	r.count(order, leadingFields(room[:0], varying, passes*passBits), passBits)

	for start := 0; start < len(order); {
		end := start + 1
		for end < len(order) && order[end]>>32 == order[start]>>32 {
			end++
		}
		if end-start > 1 {
			r.refine(order[start:end], depth)
		}
		start = end
	}
}

func (r *radix) varying(order []uint64) prefix {
	first := r.prefixes[uint32(order[0])]
	var high, low uint64
	for _, entry := range order {
		p := &r.prefixes[uint32(entry)]
		high |= p[0] ^ first[0]
		low |= p[1] ^ first[1]
	}
	return prefix{high, low}
}

// deepen moves equal prefixes on to a depth. It reports false if the keys end before it, and so are equal.
func (r *radix) deepen(order []uint64, depth int) bool {
	if len(r.key(order[0])) <= depth {
		return false
	}
	for _, entry := range order {
		r.prefixes[uint32(entry)] = prefixOf(r.key(entry)[depth:])
	}
	return true
}

func (r *radix) key(entry uint64) []byte {
	return keyOf(r.keyRange.from(r.keyRange.places[uint32(entry)]))
}

// leadingFields covers the first varying bits, up to a budget, with one field for each byte or run of full bytes.
func leadingFields(fields []field, varying prefix, budget int) []field {
	for i := 0; i < prefixBytes && budget > 0; i++ {
		word, base := uint8(i/8), 56-8*(i%8)
		b := uint8(varying[word] >> base)
		if b == 0 {
			continue
		}
		top := base + bits.Len8(b)
		width := min(bits.Len8(b)-bits.TrailingZeros8(b), budget)
		budget -= width
		if last := len(fields) - 1; last >= 0 && fields[last].word == word && int(fields[last].shift) == top {
			top, width, fields = top+int(fields[last].width), width+int(fields[last].width), fields[:last]
		}
		fields = append(fields, field{word, uint8(top - width), uint8(width), 1<<width - 1})
	}
	return fields
}

// count sorts by the bits of some fields, and leaves those bits in the upper half of each entry.
func (r *radix) count(order []uint64, fields []field, passBits int) {
	const most = 1<<mostPassBits - 1
	low, high := &r.counts[0], &r.counts[1]
	size := 1 << passBits
	mask, shift := uint64(size-1)&most, uint(passBits)&31
	clear(low[:size])
	clear(high[:size])
	for i, entry := range order {
		p := &r.prefixes[uint32(entry)]
		var packed uint64
		for _, f := range fields {
			packed = packed<<(f.width&63) | p[f.word&1]>>(f.shift&63)&f.mask
		}
		order[i] = packed<<32 | uint64(uint32(entry))
		low[packed&mask]++
		high[packed>>shift&most]++
	}
	var lowSum, highSum uint32
	for i := range size {
		low[i], lowSum = lowSum, lowSum+low[i]
		high[i], highSum = highSum, highSum+high[i]
	}
	spare := r.spare[:len(order)]
	for _, entry := range order {
		next := &low[entry>>32&mask]
		spare[*next] = entry
		*next++
	}
	for _, entry := range spare {
		next := &high[entry>>32>>shift&most]
		order[*next] = entry
		*next++
	}
}

func (r *radix) insert(order []uint64, depth int) {
	for i := 1; i < len(order); i++ {
		entry, at := order[i], i
		p := r.prefixes[uint32(entry)]
		for ; at > 0; at-- {
			q := &r.prefixes[uint32(order[at-1])]
			if q[0] < p[0] || q[0] == p[0] && (q[1] < p[1] || q[1] == p[1] && !r.less(entry, order[at-1], depth)) {
				break
			}
			order[at] = order[at-1]
		}
		order[at] = entry
	}
}

func (r *radix) less(x, y uint64, depth int) bool {
	return bytes.Compare(r.key(x)[depth:], r.key(y)[depth:]) < 0
}
