package engine

import "github.com/sluice-etl/sluice/runtime/spec"

// base counts the rows and the rejects of one of the sets that a budget's percentage holds for.
type base struct {
	spec.Base
	budget *budget

	rejected, seen int64
	// early and peak are those of a [BaseTally].
	early, peak int64
	// failed holds the rejected rows, if they can be rejected again in a later phase.
	failed rowSet

	// The judge's running state within the block that it is examining.
	pending     int64
	pastMinRows bool
	latest      int64
	failing     rowSet
}

// rowSet holds positions, 64 neighbours to a word.
type rowSet map[int64]uint64

func (s rowSet) has(position int64) bool { return s[position>>6]>>(position&63)&1 != 0 }

func (s *rowSet) add(position int64) {
	if *s == nil {
		*s = rowSet{}
	}
	(*s)[position>>6] |= 1 << (position & 63)
}

// seenIn returns how many rows a block adds to the base.
func (s *base) seenIn(b *Block) int64 {
	if s.Rows == nil && s.Phase == b.pass.Number {
		return int64(b.Rows)
	}
	return sum(b.Counts, s.Rows)
}

// seenAt returns how many of the base's rows had come with one of them. In a later phase, all have.
func (s *base) seenAt(b *Block, position int64) int64 {
	if s.Phase != b.pass.Number {
		return s.seen
	}
	return s.seen + position&(1<<positionShift-1)
}

func (s *base) beginBlock() {
	s.pending, s.pastMinRows, s.latest = 0, s.seen >= s.budget.minRows, 0
	clear(s.failing)
}

// repeats notes a reject of the block that is being examined, and reports whether its row has been rejected before.
func (s *base) repeats(b *Block, position int64) (repeated bool) {
	switch {
	case s.Phase == b.pass.Number: // the rejects come in the order of their rows
		repeated, s.latest = position == s.latest, position
	case s.Recurs:
		repeated = s.failed.has(position) || s.failing.has(position)
		s.failing.add(position)
	}
	return repeated
}

// trips counts a pending reject, and reports whether it ends the run.
func (s *base) trips(seen int64) bool {
	g := s.budget
	g.pending++
	s.pending++
	s.pastMinRows = seen >= g.minRows
	return g.overCount(g.rejected+g.pending) || s.pastMinRows && g.overShare(s.rejected+s.pending, seen)
}

// trippedAtMinRows reports whether a burst of early rejects is too many at row min_rows, which may be a good row.
// The base is about to have seen that many rows.
func (s *base) trippedAtMinRows(seen int64) bool {
	g := s.budget
	return !s.pastMinRows && seen >= g.minRows && g.overShare(s.rejected+s.pending, g.minRows)
}

// count adds a rejected row to the totals.
func (s *base) count(b *Block, position int64) {
	s.rejected++
	s.budget.rejected++
	if s.Recurs {
		s.failed.add(position)
	}
	if s.budget.partial {
		s.trace(s.seenAt(b, position))
	}
}
