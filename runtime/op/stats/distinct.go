package stats

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// entry is a distinct value of a group. Its first word has the group's number above the size of the value. The bytes
// follow in one word or more, padded with zeros.
type entry []int64

const (
	wordBytes = 8
	// nullSize stands for a null, and is such that the entry has two words.
	nullSize = 1 << 31
)

// firstEntry returns the entry that starts some words.
func firstEntry(words []int64) entry {
	if size := int32(words[0]); size > wordBytes {
		return words[:2+(size-1)/wordBytes]
	}
	return words[:2]
}

func (e entry) null() bool { return e[0] == nullSize }

func (e entry) group() number { return number(e[0] >> 32) }

func (e entry) setGroup(n number) { e[0] |= int64(n) << 32 }

func (e entry) appendValue(dst []byte) []byte {
	end := len(dst) + int(int32(e[0]))
	for _, word := range e[1:] {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(word))
	}
	return dst[:end]
}

// seeds are random, so no input is slow in every run.
type seeds [2]uint64

// hash gives the pile in its low bits, and the slot of a set in its high ones.
func (e entry) hash(s *seeds) uint64 {
	hash := uint64(e[0])
	for _, word := range e[1:] {
		high, low := bits.Mul64(hash^s[0], uint64(word)^s[1])
		hash = high ^ low
	}
	return hash
}

// set drops the repeats of one pile at a time.
type set struct {
	seeds *seeds
	// A slot is 0, or one more than the place of an entry in unique.
	slots  []uint32
	unique []int64
}

// of returns the different entries of some chunks, back to back. They last until the next call.
func (s *set) of(chunks []chunk) []int64 {
	words := 0
	for _, c := range chunks {
		words += len(c.words)
	}
	slotBits := bits.Len(uint(words + words/2)) // an entry has two words at least
	s.slots, s.unique = resized(s.slots, 1<<slotBits), slices.Grow(s.unique[:0], words)
	clear(s.slots)
	for _, c := range chunks {
		s.add(c.words, uint(64-slotBits))
	}
	return s.unique
}

// add makes no call, so that its loop stays in registers.
func (s *set) add(words []int64, shift uint) {
	slots, unique, end := s.slots, s.unique[:cap(s.unique)], len(s.unique)
	for len(words) > 0 {
		e := firstEntry(words)
		words = words[len(e):]
		at := e.hash(s.seeds) * spreader >> (shift & 63)
		for slots[at] != 0 && !e.starts(unique[slots[at]-1:]) {
			at = (at + 1) & uint64(len(slots)-1)
		}
		if slots[at] == 0 {
			slots[at] = uint32(end + 1)
			for _, word := range e {
				unique[end], end = word, end+1
			}
		}
	}
	s.unique = unique[:end]
}

// starts reports whether the entry is the first of some others.
func (e entry) starts(words []int64) bool {
	for i, word := range e {
		if words[i] != word {
			return false
		}
	}
	return true
}

// spreader carries every bit of a hash to its high ones.
const spreader = 0x9E3779B97F4A7C15

func (e entry) appendTo(words []int64) []int64 {
	if len(e) == 2 { // which is quicker than a call
		return append(words, e[0], e[1])
	}
	return append(words, e...)
}

// distinctPile is a pile of entries. It is rid of its repeats whenever it has grown enough to pay for that.
type distinctPile struct {
	pile
	// spare has the chunks that this has emptied, and kept counts the words that it has left.
	spare []chunk
	kept  int
}

// distinctPiles is the number for each argument. Every row may go to any, so they are fewer than those of groups.
func (s *Stats) distinctPiles() int { return min(1<<s.pileBits, 256) }

// compactedGrowth is how many times a pile grows before it is rid of repeats again.
const compactedGrowth = 4

// addDistinct reports whether there was room for an entry.
func (k *stock) addDistinct(p *distinctPile, e entry) bool {
	if cap(p.words)-len(p.words) < len(e) && !k.extend(p, len(e)) {
		return false
	}
	p.words = e.appendTo(p.words)
	return true
}

func (k *stock) extend(p *distinctPile, need int) bool {
	limit := max(compactedGrowth*p.kept, k.mostWords)
	if k.full {
		limit = p.kept + p.kept/4
	}
	if p.closedWords+len(p.words) > limit {
		if k.compact(p); cap(p.words)-len(p.words) >= need {
			return true
		}
	}
	if last := len(p.spare) - 1; last >= 0 && cap(p.spare[last].words) >= need {
		p.open(chunk{words: p.spare[last].words[:0]})
		p.spare = p.spare[:last]
		return true
	}
	return k.renew(&p.pile, need, false)
}

// compact writes the different entries over the pile's own chunks. None lands later than it was, so all find room.
func (k *stock) compact(p *distinctPile) {
	k.compacting = p.appendChunks(k.compacting[:0])
	chunks := k.compacting
	unique := k.set.of(chunks)
	p.pile, p.kept = pile{closed: p.closed[:0]}, len(unique)
	for len(unique) > 0 {
		words, size := chunks[0].words[:0], 0
		for size < len(unique) && size+len(firstEntry(unique[size:])) <= cap(words) {
			size += len(firstEntry(unique[size:]))
		}
		p.open(chunk{words: append(words, unique[:size]...)})
		chunks, unique = chunks[1:], unique[size:]
	}
	p.spare = append(p.spare, chunks...)
}

// eachDistinct visits the different entries of an argument, in one pile of all the workers.
func (s *Stats) eachDistinct(argument, pile int, in *set, visit func(entry)) {
	var chunks []chunk
	for _, w := range s.writers {
		chunks = w.stock.distinct[argument][pile].appendChunks(chunks)
	}
	for rest := in.of(chunks); len(rest) > 0; {
		e := firstEntry(rest)
		visit(e)
		rest = rest[len(e):]
	}
}

// countDistinct returns the counts of an argument, by the number of the group.
func (s *Stats) countDistinct(argument int) ([]atomic.Int64, error) {
	counts := spill.Make[atomic.Int64](s.space, s.numbers())
	var taken atomic.Int64
	return counts, s.run.InParallel(s.run.Threads, func(int) error {
		// Each thread counts the commonest groups for itself.
		var own [1024]struct {
			group number
			count int64
		}
		in := set{seeds: &s.seeds}
		for pile := taken.Add(1) - 1; pile < int64(s.distinctPiles()); pile = taken.Add(1) - 1 {
			s.eachDistinct(argument, int(pile), &in, func(e entry) {
				c := &own[e.group()%number(len(own))]
				if c.group != e.group() {
					counts[c.group].Add(c.count)
					c.group, c.count = e.group(), 0
				}
				c.count++
			})
		}
		for _, c := range own {
			if c.count > 0 {
				counts[c.group].Add(c.count)
			}
		}
		return s.run.Context.Err()
	})
}
