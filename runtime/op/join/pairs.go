package join

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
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
	gaps   gaps
	firsts []int32
	fresh  []bool
	visits []int32
	rest   boundary
	// pairs are those of the block, and rows has the index of each among the rows of the block.
	pairs []pair
	rows  []int
	// passed counts the other rows of the block: left rows without a match.
	passed int
	// rights is scratch memory.
	rights []int32

	// These serve left rows that have waited, and pairs that were spilled.
	keys    Keys
	waited  runs.Records
	batch   runs.Batch
	encoded [][]byte
	decoder record.Decoder
	share   *runs.Share
}

// pair is one row of the result. Left is an index of lefts or absent, and right the number of a row in the table or 0.
type pair struct {
	left, right int32
	// matches is not 0 in the first pair of a left row that has any.
	matches int32
}

const absent = -1

// Attach returns a worker's handle for reading the result.
func (j *Join[L]) Attach(b *engine.Block) *Reader[L] {
	r := &Reader[L]{join: j, block: b, mostRows: j.run.RowSetSize, keys: j.right.scheme.NewKeys()}
	j.readers[b] = r
	if j.right.full {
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
	return r.rows[:wanted]
}

// Seek moves to a pair, and returns its left row. That is good until the next Seek, and the strings of both sides until
// the block is committed.
func (r *Reader[L]) Seek(i int) *L {
	if r.share != nil {
		return r.seekSpilled(i)
	}
	if i%hashed.FetchedRows == 0 && i < len(r.rights) {
		r.join.right.rows.Fetch(r.rights[i:])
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
