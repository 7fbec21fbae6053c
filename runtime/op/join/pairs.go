package join

import (
	"math"
	"math/bits"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Reader gives a worker the pairs of its block.
type Reader[L any] struct {
	// Right holds the right row of the pair. Every field of an absent side is null.
	Right             record.Decoder
	HasLeft, HasRight bool
	// FirstOfLeft and FirstOfRight mark the first pair that uses that side's row.
	FirstOfLeft, FirstOfRight bool
	// Matches is the number of right rows that the left row has, in its first pair.
	Matches int64

	join     *Join[L]
	block    *engine.Block
	mostRows int
	// leftCounters is set if the left rows without a match are kept from the loop, and passesOverRight for the right.
	leftCounters    []int
	passesOverRight bool

	// The worker has some left rows, with the first match of each, and whether no row before has had it. Visits lists
	// those that make pairs, and rest is how far they have got. They may make several blocks.
	lefts  []L
	firsts []int32
	fresh  []bool
	visits []int32
	rest   place
	// pairs are those of the block, and rows has the index of each among the rows of the block.
	pairs []pair
	rows  []int
	// passed counts the other rows of the block: left rows without a match.
	passed int
	// rights is scratch memory.
	rights []int32

	// These serve left rows that have waited, and pairs that were spilled.
	keys    Keys
	waited  runs.Range
	decoder record.Decoder
	encoder record.Encoder
	share   *runs.Share
}

// pair is one row of the result. Left is an index of lefts or absent, and right the number of a row in the table or 0.
type pair struct {
	left, right int32
	// matches is not 0 in the first pair of a left row that has any.
	matches int32
}

const absent = -1

// place is where a block of pairs starts.
type place struct {
	visit int
	// right is the next match, within the pairs of a left row.
	right int32
	// passed counts the left rows that earlier blocks have passed over.
	passed int
}

// Attach returns a worker's handle for reading the result.
func (j *Join[L]) Attach(b *engine.Block) *Reader[L] {
	r := &Reader[L]{join: j, block: b, mostRows: j.run.RowSetSize, keys: j.right.scheme.NewKeys()}
	j.readers[b] = r
	if j.spilled != nil {
		r.share, r.lefts = j.feed.Attach(b, j.step), make([]L, 1)
	} else {
		b.ReadFrom(r.next)
	}
	return r
}

// PassOverLeft lets [Reader.Wanted] leave out the left rows without a match, and add them to some counters.
func (r *Reader[L]) PassOverLeft(counters ...int) { r.leftCounters = counters }

// PassOverRight lets the join pass over the right rows without a match.
func (r *Reader[L]) PassOverRight() { r.passesOverRight = true }

// takeAhead is the commit of a block of left rows whose pairs go straight on.
func (r *Reader[L]) takeAhead(leader *engine.Block, w *LeftWriter[L]) error {
	j, b := r.join, r.block
	blocks := r.match(w.rows, &w.Keys)
	leader.Enter(&j.aheadTurnstile)
	first := r.claim(blocks)
	leader.Leave(&j.aheadTurnstile)
	leader.Later(func() error {
		for n := range blocks {
			if n > 0 {
				r.fill()
			}
			if b.Number = first + n; !j.ahead.Carry(leader, b) {
				break
			}
		}
		return nil
	})
	return nil
}

// next fills the block from the left rows that have waited, and after those with the right rows that are alone.
func (r *Reader[L]) next() bool {
	j, b := r.join, r.block
	if r.rest.visit < len(r.visits) {
		b.Number++
		r.fill()
		return true
	}
	j.mu.Lock()
	turn := j.turns
	j.turns++
	more, err := j.waiting.Next(&r.waited)
	j.mu.Unlock()
	if err != nil {
		b.Abandon(j.step, err)
	}
	var blocks int64
	if more {
		blocks, b.Bytes = r.match(r.decodeWaited(), &r.keys), int64(r.waited.Len())
	}
	b.EnterAs(&j.turnstile, turn)
	defer b.Leave(&j.turnstile)
	if !more {
		blocks = r.fillUnmatched()
	}
	b.Number = r.claim(blocks)
	return blocks > 0
}

func (r *Reader[L]) decodeWaited() []L {
	lefts := slices.Grow(r.lefts[:0], r.waited.Len())[:r.waited.Len()]
	r.keys.Reset()
	for i := range lefts {
		key, row := r.waited.At(i)
		addKey(&r.keys, key)
		r.decoder.Reset(row)
		r.join.def.Decode(&r.decoder, &lefts[i])
	}
	return lefts
}

// match finds the matches of some left rows, and fills the first block. It returns how many they make.
func (r *Reader[L]) match(lefts []L, keys *Keys) (blocks int64) {
	if r.lefts, r.visits, r.rest = lefts, r.visits[:0], (place{}); len(lefts) == 0 {
		return 0
	}
	r.firsts = r.join.right.rows.Find(r.firsts, keys)
	visits, count := slices.Grow(r.visits, len(lefts))[:len(lefts)], 0
	var always int32
	if r.leftCounters == nil {
		always = 1
	}
	for i, first := range r.firsts { // matches come at random, so there is no branch on them
		visits[count] = int32(i)
		count += int(uint32(-(first | always)) >> 31)
	}
	r.visits = visits[:count]
	r.join.right.rows.FetchNext(r.firsts)
	r.fill()
	blocks = 1
	for rest := r.rest; rest.visit < count; blocks++ {
		rest, _ = r.cut(rest, false)
	}
	return blocks
}

// claim follows match, in the order of the left rows. It marks their matches, and returns the number of their first
// block.
func (r *Reader[L]) claim(blocks int64) (first int64) {
	j, table := r.join, r.join.right.rows
	r.fresh = slices.Grow(r.fresh[:0], len(r.lefts))[:len(r.lefts)]
	for _, left := range r.visits {
		n := r.firsts[left]
		fresh := j.matched[n>>6]>>(n&63)&1 == 0
		r.fresh[left] = fresh
		j.matched[n>>6] |= 1 << (n & 63)
		if table.HasRepeats() && fresh {
			for n = table.Next(n); n != 0; n = table.Next(n) {
				j.matched[n>>6] |= 1 << (n & 63)
			}
		}
	}
	j.blocks += blocks
	return j.blocks - blocks
}

func (r *Reader[L]) fill() {
	r.pairs, r.rows = r.pairs[:0], r.rows[:0]
	before := r.rest.passed
	r.rest, r.block.Rows = r.cut(r.rest, true)
	r.passed = r.rest.passed - before
}

// freePairs is the number of pairs that a left row may make before its size counts toward that of the block.
const freePairs = 8

// cut finds the end of the block that starts at a place, and its number of rows. With keep, it also lists its pairs.
func (r *Reader[L]) cut(at place, keep bool) (end place, rows int) {
	table, room, longRows := r.join.right.rows, r.join.run.BlockBytes(), r.hasLongRows()
	pairs, passed, size := 0, at.passed, 0
	for at.visit < len(r.visits) && pairs < r.mostRows && size < room {
		p, firstPair := pair{left: r.visits[at.visit], right: at.right}, pairs
		if p.right == 0 {
			p.right = r.firsts[p.left]
			for n := p.right; n != 0 && keep; n = table.Next(n) {
				p.matches++
			}
		}
		passed = int(p.left) - at.visit
		for leftBytes := 0; ; p.right, p.matches = at.right, 0 {
			if keep {
				r.pairs, r.rows = append(r.pairs, p), append(r.rows, pairs+passed-at.passed)
			}
			if pairs++; pairs-firstPair == freePairs {
				leftBytes = r.sizeOf(p.left)
			}
			if size += leftBytes; longRows && p.right != 0 {
				size += len(table.Row(p.right))
			}
			if at.right = table.Next(p.right); at.right == 0 || pairs == r.mostRows || size >= room {
				break
			}
		}
		if at.right == 0 {
			at.visit++
		}
	}
	if at.visit == len(r.visits) {
		passed = len(r.lefts) - len(r.visits)
	}
	rows, at.passed = pairs+passed-at.passed, passed
	return at, rows
}

// hasLongRows reports whether a block of right rows can be too large.
func (r *Reader[L]) hasLongRows() bool {
	return r.join.right.longest*int64(r.mostRows) > int64(r.join.run.BlockBytes())
}

func (r *Reader[L]) sizeOf(left int32) int {
	r.encoder.Reset()
	r.join.def.Encode(&r.encoder, &r.lefts[left])
	return len(r.encoder.Bytes())
}

// fillUnmatched fills the block with the next right rows that have no match. It returns 1, or 0 if there are none.
func (r *Reader[L]) fillUnmatched() (blocks int64) {
	j, table, room := r.join, r.join.right.rows, r.join.run.BlockBytes()
	r.pairs, r.rows, r.visits, r.rest, r.passed = r.pairs[:0], r.rows[:0], r.visits[:0], place{}, 0
	if r.passesOverRight {
		return r.passOverUnmatched()
	}
	for size := 0; int(j.checked) < table.Len() && len(r.pairs) < r.mostRows && size < room; {
		j.checked++
		if n := j.checked; j.matched[n>>6]>>(n&63)&1 == 0 {
			r.pairs, r.rows = append(r.pairs, pair{left: absent, right: n}), append(r.rows, len(r.pairs))
			if r.hasLongRows() {
				size += len(table.Row(n))
			}
		}
	}
	r.block.Rows = len(r.pairs)
	return int64(min(len(r.pairs), 1))
}

func (r *Reader[L]) passOverUnmatched() (blocks int64) {
	j := r.join
	if all := j.right.rows.Len(); int(j.checked) < all {
		j.checked, j.matched[0] = int32(all), j.matched[0]&^1 // which stands for no row
		j.unreported += int64(all)
		for _, word := range j.matched {
			j.unreported -= int64(bits.OnesCount64(word))
		}
	}
	r.block.Rows = int(min(j.unreported, math.MaxInt32))
	j.unreported -= int64(r.block.Rows)
	r.block.PassOver()
	return int64(min(r.block.Rows, 1))
}

// Wanted returns the rows of the block that the loop must see, and counts the others as passed over. The loop seeks
// each by its place in the list.
func (r *Reader[L]) Wanted() []int {
	b := r.block
	if r.share != nil {
		return b.AllRows()
	}
	wanted, passed := len(r.rows), r.passed
	if b.Replaying() {
		wanted, _ = slices.BinarySearch(r.rows, b.Rows)
		passed = b.Rows - wanted
	}
	for _, counter := range r.leftCounters {
		b.Counts[counter] += int64(passed)
	}
	r.rights = r.rights[:0]
	for _, p := range r.pairs[:wanted] {
		r.rights = append(r.rights, p.right)
	}
	r.join.right.rows.Fetch(r.rights)
	return r.rows[:wanted]
}

// Seek moves to a pair, and returns its left row. That is good until the next Seek, and the strings of both sides until
// the block is committed.
func (r *Reader[L]) Seek(i int) *L {
	if r.share != nil {
		return r.seekSpilled(i)
	}
	p := r.pairs[i]
	r.HasLeft, r.HasRight, r.Matches = p.left != absent, p.right != 0, int64(p.matches)
	if !r.HasRight {
		r.Right.Reset(nil)
		r.FirstOfLeft, r.FirstOfRight = true, false
		return &r.lefts[p.left]
	}
	r.Right.Reset(r.join.right.rows.Row(p.right))
	if !r.HasLeft {
		r.FirstOfLeft, r.FirstOfRight = false, true
		return &r.join.absent
	}
	r.FirstOfLeft, r.FirstOfRight = p.matches != 0, r.fresh[p.left]
	return &r.lefts[p.left]
}

func (r *Reader[L]) seekSpilled(row int) *L {
	_, value := r.share.At(row)
	p := decodePair(value)
	r.Matches = p.matches
	r.HasLeft, r.HasRight = p.flags&hasLeft != 0, p.flags&hasRight != 0
	r.FirstOfLeft, r.FirstOfRight = p.flags&firstOfLeft != 0, p.flags&firstOfRight != 0
	r.Right.Reset(p.right)
	r.decoder.Reset(p.left)
	r.join.def.Decode(&r.decoder, &r.lefts[0])
	return &r.lefts[0]
}
