package stats

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
)

// selector finds the words that would have some indexes if all were sorted.
//
// It counts many words in bins of equal width, which tells the bin of each index, and then looks at those bins alone.
// The words stay where they are, so threads can share each pass. Few words are partitioned around pivots.
type selector struct {
	run     *engine.Run
	threads int
	few     []int64
}

const (
	mostInserted    = 12
	mostPartitioned = 2048
	mostBinBits     = 12
	// A bin is copied out if it has at most one in so many of the words. A larger one is counted again, in place.
	copiedShare = 16
	// leastShared is the number of words that is worth a thread.
	leastShared = 128 << 10
)

func countWords(pieces [][]int64) (n int) {
	for _, piece := range pieces {
		n += len(piece)
	}
	return n
}

// find fills found with the words at some rising indexes. It may reorder the pieces.
func (s *selector) find(pieces [][]int64, indexes, found []int64) {
	switch n := countWords(pieces); {
	case n > mostPartitioned:
		s.narrow(s.share(pieces, n), span{math.MinInt64, math.MaxUint64}, 0, indexes, found)
	case len(pieces) == 1:
		partition(pieces[0], 0, indexes, found)
	default:
		s.few = s.few[:0]
		for _, piece := range pieces {
			s.few = append(s.few, piece...)
		}
		partition(s.few, 0, indexes, found)
	}
}

// shares is the pieces of some words, dealt out to threads.
type shares struct {
	of    [][][]int64
	words int
}

func (s *selector) share(pieces [][]int64, words int) shares {
	threads := max(min(s.threads, words/leastShared), 1)
	dealt, size := shares{make([][][]int64, threads), words}, words/threads+1
	thread, room := 0, size
	for _, piece := range pieces {
		for len(piece) > room {
			dealt.of[thread], piece = append(dealt.of[thread], piece[:room]), piece[room:]
			thread, room = thread+1, size
		}
		dealt.of[thread], room = append(dealt.of[thread], piece), room-len(piece)
	}
	return dealt
}

// inEach makes a pass over each share.
func inEach[T any](s *selector, words shares, pass func(pieces [][]int64) T) []T {
	results := make([]T, len(words.of))
	_ = s.run.InParallel(len(results), func(i int) error { // a pass cannot fail
		results[i] = pass(words.of[i])
		return nil
	})
	return results
}

// span is the words from low to low plus width.
type span struct {
	low   int64
	width uint64
}

// narrow is find for indexes that are known to lie within a span, which has so many words below it.
func (s *selector) narrow(words shares, within span, below int64, indexes, found []int64) {
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for _, ends := range inEach(s, words, within.ends) {
		least, most = min(least, ends[0]), max(most, ends[1])
	}
	b := bins{span: span{least, uint64(most - least)}}
	b.shift = max(bits.Len64(b.width)-min(bits.Len(uint(words.words))-4, mostBinBits), 0)
	all := inEach(s, words, b.count)
	counts := all[0]
	for _, more := range all[1:] {
		for bin, count := range more {
			counts[bin] += count
		}
	}

	var copied []wanted
	for bin := 0; len(indexes) > 0; bin++ {
		w, n := wanted{bin: bin, below: below}, 0
		below += counts[bin]
		for n < len(indexes) && indexes[n] < below {
			n++
		}
		w.indexes, w.found, indexes, found = indexes[:n], found[:n], indexes[n:], found[n:]
		switch {
		case n == 0:
		case b.shift == 0:
			for i := range w.found {
				w.found[i] = b.at(bin).low
			}
		case counts[bin] > int64(max(words.words/copiedShare, mostPartitioned)):
			s.narrow(words, b.at(bin), w.below, w.indexes, w.found)
		default:
			copied = append(copied, w)
		}
	}
	if len(copied) > 0 {
		s.searchCopies(words, b, copied)
	}
}

// wanted is a bin that has some of the indexes, and so many words below it.
type wanted struct {
	bin            int
	below          int64
	indexes, found []int64
}

func (s *selector) searchCopies(words shares, b bins, copied []wanted) {
	places := make([]uint16, b.len()+1)
	for i, w := range copied {
		places[w.bin] = uint16(i + 1)
	}
	copies := inEach(s, words, func(pieces [][]int64) [][]int64 { return b.copy(pieces, places, len(copied)) })
	for i, w := range copied {
		var pieces [][]int64
		for _, ofShare := range copies {
			pieces = append(pieces, ofShare[i])
		}
		indexes := slices.Clone(w.indexes)
		for k := range indexes {
			indexes[k] -= w.below
		}
		s.find(pieces, indexes, w.found)
	}
}

// ends returns the least and the greatest word in the span.
func (s span) ends(pieces [][]int64) [2]int64 {
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for _, piece := range pieces {
		for _, word := range piece {
			if (word < least || word > most) && uint64(word-s.low) <= s.width {
				least, most = min(least, word), max(most, word)
			}
		}
	}
	return [2]int64{least, most}
}

// bins divides a span into parts whose width is a power of two. One more bin takes all the words outside it.
type bins struct {
	span
	shift int
}

func (b bins) len() int { return int(b.width>>b.shift) + 1 }

func (b bins) of(word int64, outside int) int {
	if offset := uint64(word - b.low); offset <= b.width {
		return int(offset >> (b.shift & 63))
	}
	return outside
}

func (b bins) at(bin int) span {
	offset := uint64(bin) << b.shift
	return span{b.low + int64(offset), min(1<<b.shift-1, b.width-offset)}
}

func (b bins) count(pieces [][]int64) []int64 {
	outside := b.len()
	counts := make([]int64, outside+1)
	for _, piece := range pieces {
		for _, word := range piece {
			counts[b.of(word, outside)]++
		}
	}
	return counts
}

// copy returns the words of the bins that have a place, which counts from 1.
func (b bins) copy(pieces [][]int64, places []uint16, n int) [][]int64 {
	copies, outside := make([][]int64, n), b.len()
	for _, piece := range pieces {
		for _, word := range piece {
			if place := places[b.of(word, outside)]; place != 0 {
				copies[place-1] = append(copies[place-1], word)
			}
		}
	}
	return copies
}

// partition is find for a few words, which have so many below them.
func partition(words []int64, below int64, indexes, found []int64) {
	for len(indexes) > 0 && len(words) > mostInserted {
		x, y, z := words[rand.IntN(len(words))], words[0], words[len(words)-1]
		pivot := max(min(x, y), min(max(x, y), z))
		lower := moveLower(words, pivot)
		n, _ := slices.BinarySearch(indexes, below+int64(lower))
		partition(words[:lower], below, indexes[:n], found)
		if lower == 0 { // the pivot is the least, so its equals are split off
			if lower = len(words); pivot < math.MaxInt64 {
				lower = moveLower(words, pivot+1)
			}
			for ; n < len(indexes) && indexes[n] < below+int64(lower); n++ {
				found[n] = pivot
			}
		}
		words, below, indexes, found = words[lower:], below+int64(lower), indexes[n:], found[n:]
	}
	if len(indexes) == 0 {
		return
	}
	for i := 1; i < len(words); i++ { // an insertion sort without branches
		word := words[i]
		for k, other := range words[:i] {
			words[k], word = min(other, word), max(other, word)
		}
		words[i] = word
	}
	for i, index := range indexes {
		found[i] = words[index-below]
	}
}

// moveLower moves the words below a pivot to the front, and counts them. It has no branch to mispredict.
func moveLower(words []int64, pivot int64) (n int) {
	for i, word := range words {
		words[i], words[n] = words[n], word
		lower := 0
		if word < pivot {
			lower = 1
		}
		n += lower
	}
	return n
}
