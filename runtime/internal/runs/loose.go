package runs

import "runtime"

// The functions here serve a part that keeps the bytes of records in a store of its own.

// Bytes returns the records, back to back.
func (r *Records) Bytes() []byte { return r.data }

// Peek returns the key and the size of the record at the start of data.
func Peek(data []byte) (key []byte, size int) {
	keyAt, valueAt, end := bounds(data)
	return data[keyAt:valueAt], end
}

// Counted returns a view of so many records.
func Counted(data []byte, count int) Records { return Records{data, count} }

// Whole returns a view of the whole records at the start of data.
func Whole(data []byte) Records {
	size, count := 0, 0
	for rest := data; len(rest) >= shortHeaderSize && (rest[0] != longHeader || len(rest) >= longHeaderSize); count++ {
		_, _, end := bounds(rest)
		if end > len(rest) {
			break
		}
		size, rest = size+end, rest[end:]
	}
	return Records{data[:size], count}
}

// Show makes the range a view of some records, as they lie.
func (b *Range) Show(records Records) {
	b.pieces, b.count, b.inOrder = append(b.pieces[:0], records.data), records.count, true
	b.locate()
}

// Order is Show, and returns the index of each record in key order, in the lower half of an entry. The entries last
// until the range is filled again.
func (b *Range) Order(records Records) []uint64 {
	b.pieces, b.count, b.inOrder = append(b.pieces[:0], records.data), records.count, false
	b.locate()
	return b.radix.sort(b)
}

// Fetch loads the records at some entries of Order. No load waits for another, so the processor overlaps the misses.
func (b *Range) Fetch(entries []uint64) {
	var sum byte
	for _, entry := range entries {
		data := b.from(b.places[uint32(entry)])
		sum += data[0] + data[min(len(data)-1, 24)]
	}
	runtime.KeepAlive(sum)
}
