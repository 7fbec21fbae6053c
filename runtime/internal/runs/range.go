package runs

import (
	"runtime"
	"slices"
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

// from returns the bytes that start at a place.
func (b *Range) from(place uint64) []byte { return b.pieces[place>>32][uint32(place):] }

// arrange finds the records of the pieces, and sorts them.
func (b *Range) arrange() {
	places := resized(b.places, b.count)
	var prefixes []prefix
	if !b.inOrder {
		b.radix.prefixes = resized(b.radix.prefixes, b.count)
		prefixes = b.radix.prefixes
	}
	i := 0
	for p, piece := range b.pieces {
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
	if !b.inOrder {
		b.radix.sort(b)
	}
}

// resized returns a slice of n elements with arbitrary values.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
