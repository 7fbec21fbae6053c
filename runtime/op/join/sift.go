package join

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Sifting is a condition on what an [Index] gives for a key.
type Sifting struct {
	// Phase and Number tell it from the others of the index.
	Phase, Number int
	// ReadsRow is false if all that matters is whether the key is found.
	ReadsRow bool
	// OnlyDense leaves out the tables that are only small.
	OnlyDense bool
	Passes    func(row *record.Decoder, found bool) bool
}

// Sift is a worker's handle for asking a [Sifting] of single keys. That pays only if the table is small, or its keys
// lie close together. For any other, every key passes.
type Sift struct {
	*Probe
	passes  func(row *record.Decoder, found bool) bool
	answers bool
	// set has the answer for every number, if hasSet is true.
	set    hashed.Set
	hasSet bool
}

// mostSearched is the most rows of a table in which it pays to search for a key twice.
const mostSearched = 1 << 17

// Sift returns a worker's handle on a finished index. One worker at a time may call it.
func (x *Index) Sift(b *engine.Block, sifting Sifting) *Sift {
	// Counts depend on whether it answers, so that must not depend on the memory.
	dense := x.rows.IsDense(x.taken)
	s := &Sift{Probe: x.Probe(b), passes: sifting.Passes}
	s.answers = dense || x.taken <= mostSearched && !sifting.OnlyDense
	switch {
	case !s.answers:
		s.set, s.hasSet = hashed.Set{Others: true}, true
	case x.rows.HasMarks() && x.onDisk == nil:
		s.set, s.hasSet = x.sift(b, sifting), true
	}
	return s
}

// sift evaluates a condition once for each row of the table.
func (x *Index) sift(b *engine.Block, sifting Sifting) hashed.Set {
	id := [2]int{sifting.Phase, sifting.Number}
	if set, done := x.sifted[id]; done {
		return set
	}
	var row record.Decoder
	if x.sifted == nil {
		x.sifted = map[[2]int]hashed.Set{}
	}
	absent := sifting.Passes(&row, false)
	if !sifting.ReadsRow {
		x.sifted[id] = x.rows.KeySet(sifting.Passes(&row, true), absent)
		return x.sifted[id]
	}
	x.sifted[id] = x.rows.SetWhere(absent, func(n int32) bool {
		b.Text.Reset()
		row.Reset(x.rows.Row(n))
		return sifting.Passes(&row, true)
	})
	return x.sifted[id]
}

// Int reports whether a key that is a single int64 passes.
func (s *Sift) Int(v int64, null bool) bool {
	if s.hasSet {
		return s.set.Has(v, null)
	}
	s.Keys.Int(v, null)
	return s.Last()
}

// Ints is Int for many keys.
func (s *Sift) Ints(values []int64, passes []bool) {
	if s.hasSet {
		s.set.HasEach(values, passes)
		return
	}
	for i, v := range values {
		passes[i] = s.Int(v, false)
	}
}

// String is Int for a single string.
func (s *Sift) String(v string, null bool) bool {
	s.Keys.String(v, null)
	return s.Last()
}

// Last reports whether the one key that has been added to Keys passes.
func (s *Sift) Last() bool {
	if !s.answers {
		s.Keys.Reset()
		return true
	}
	s.Resolve()
	found := s.Seek(0)
	s.Keys.Reset()
	return s.passes(&s.Row, found)
}
