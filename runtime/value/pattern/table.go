package pattern

import (
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
)

// A table is a deterministic automaton. Each state stands for the threads that package regexp would have at some place
// in a text: the ways in which a match may go on, the preferred first. Reading forward finds where the match ends.
// Each cell also says which thread came from which, so that the winner can be traced back to its start and its groups.
type table struct {
	alphabet
	// cells holds a row for each state: the next state and flags, by column. A state is the offset of its row.
	cells []uint32
	// start is the state at the start of a text, and idle the state with no threads that follows each byte.
	start uint16
	idle  [256]uint16

	// opens says which bytes can take an idle state further; the others are skipped.
	opens [256]bool
	// opener is the only such byte, or -1.
	opener int
	// within says which bytes a match may have.
	within [256]bool

	// moves holds, from firstMove[cell] on, a move for each thread of the cell's next state. Just before those is the
	// move that ends a match, if the cell has one. Cell 0 leaves each thread as it is.
	moves     []move
	firstMove []uint32
	// hidesStart says that the start of some matches can only be found by tracing.
	hidesStart bool
}

// A cell is a state in the low bits, and these flags.
const (
	stateMask = 1<<16 - 1

	matched    = 1 << 16 // a match ends before this character
	fromOrigin = 1 << 17 // that match starts where the automaton was last idle
	toIdle     = 1 << 18 // no thread is left, and no match has been found
	finished   = 1 << 19 // no thread is left, and none will start
	undecoded  = 1 << 20 // the byte is not ASCII, and the character's own column has the answer
)

// A move is what a thread did between two characters.
type move struct {
	// slots has a bit for each edge of a group that it passed: 2n for the start of group n, and 2n+1 for its end.
	slots uint64
	// parent is its index in the state before.
	parent uint32
}

// An alphabet gives one column to all the characters that a pattern cannot tell apart.
type alphabet struct {
	ofByte [256]uint16
	// The characters from bounds[i] up to the next bound have the column ofRange[i].
	bounds  []rune
	ofRange []uint16
	// ofNarrow saves a search of bounds for the characters of one or two bytes.
	ofNarrow [1 << 11]uint16
}

// These columns come before those of the characters.
const (
	endColumn  = iota // for the end of the text
	wideColumn        // for bytes that are not ASCII
)

// index fills ofNarrow and ofByte from the ranges.
func (a *alphabet) index() {
	i := 0
	for r := range a.ofNarrow {
		if i+1 < len(a.bounds) && a.bounds[i+1] == rune(r) {
			i++
		}
		a.ofNarrow[r] = a.ofRange[i]
	}
	for c := copy(a.ofByte[:utf8.RuneSelf], a.ofNarrow[:]); c < len(a.ofByte); c++ {
		a.ofByte[c] = wideColumn
	}
}

func (a *alphabet) column(r rune) uint16 {
	if uint(r) < uint(len(a.ofNarrow)) {
		return a.ofNarrow[r]
	}
	i, starts := slices.BinarySearch(a.bounds, r)
	if !starts {
		i--
	}
	return a.ofRange[i]
}

// scan finds the first match in s at or after an offset. The end is -1 if there is none, and the start is -1 if it
// takes tracing to find. Trail is nil, or longer than s and takes the cell of each byte that is read.
func (t *table) scan(s string, at int, trail []uint16) (start, end int) {
	start, end = -1, -1
	for {
		at = t.skip(s, at)
		origin, state := at, t.start
		if at > 0 {
			state = t.idle[s[at-1]]
		}
		for {
			var next uint32
			at, state, next = t.run(s, at, state, trail)
			size := 1
			if next&undecoded != 0 {
				next, size = t.readWide(s, at, state, trail)
			}
			if next&matched != 0 {
				start, end = -1, at
				if next&fromOrigin != 0 {
					start = origin
				}
			}
			if next&finished != 0 {
				return start, end
			}
			at, state = at+size, uint16(next)
			if next&toIdle != 0 {
				break
			}
		}
	}
}

// reachBack returns the least offset, from least on, at which a match may start that covers another.
func (t *table) reachBack(s string, at, least int) int {
	if t.within[' '] { // such a pattern is seldom stopped, and the way back would be wasted
		return least
	}
	for at > least && t.within[s[at-1]] {
		at--
	}
	return at
}

// skip returns the first offset, from at on, where a match may start.
func (t *table) skip(s string, at int) int {
	if t.opener >= 0 {
		return at + int(min(uint(strings.IndexByte(s[at:], byte(t.opener))), uint(len(s)-at)))
	}
	for uint(at) < uint(len(s)) && !t.opens[s[at]] {
		at++
	}
	return at
}

// run reads up to the first cell with a flag, which it returns with its offset in s and its state.
func (t *table) run(s string, at int, state uint16, trail []uint16) (int, uint16, uint32) {
	for cells := t.cells; ; at++ {
		cell := state + endColumn
		if uint(at) < uint(len(s)) {
			cell = state + t.ofByte[s[at]]
		}
		if uint(at) < uint(len(trail)) {
			trail[at] = cell
		}
		next := cells[cell]
		if next > stateMask {
			return at, state, next
		}
		state = uint16(next)
	}
}

// readWide reads a character that is not ASCII.
func (t *table) readWide(s string, at int, state uint16, trail []uint16) (next uint32, size int) {
	r, size := utf8.DecodeRuneInString(s[at:])
	cell := state + t.column(r)
	if trail != nil {
		trail[at] = cell
		clear(trail[at+1 : at+size])
	}
	return t.cells[cell], size
}

// trace follows the match that ends at an offset back along the trail of its scan. It sets the wanted slots of edges,
// and returns those that the match never passed. Going backward, it meets the last repeat of a group first.
func (t *table) trace(trail []uint16, end int, wanted uint64, edges []int) (missing uint64) {
	moves, firstMove := t.moves, t.firstMove
	m := &moves[firstMove[trail[end]]-1]
	for at := end; ; {
		for m.slots == 0 {
			at--
			m = &moves[firstMove[trail[at]]+m.parent]
		}
		for slots := m.slots & wanted; slots != 0; slots &= slots - 1 {
			edges[bits.TrailingZeros64(slots)] = at
		}
		wanted &^= m.slots
		if wanted == 0 || m.slots&1 != 0 {
			return wanted
		}
		at--
		m = &moves[firstMove[trail[at]]+m.parent]
	}
}
