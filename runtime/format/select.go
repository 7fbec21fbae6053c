package format

import (
	"math/bits"
	"slices"
)

// Test tells which values of a field may pass the pipeline's first filter. The function for the field's kind is set. It
// sets an element of passes for each value.
type Test struct {
	Field int
	Role  Role
	// Slow says that testing a value takes longer than fetching a row does.
	Slow   bool
	Ints   func(values []int64, passes []bool)
	Floats func(values []float64, passes []bool)
	Texts  func(values []string, passes []bool)
	// Lose counts the rows that a test which Sieves has left out. They are the first that have a bit.
	Lose func(rows int, mask []uint64)
}

// Role is what a [Test] is for. A field has at most one of each, and the tests come in the order of their roles.
type Role int

const (
	// Filters leaves out the rows that fail.
	Filters Role = iota
	// Spares wants the rows that pass, and those with a null, whatever the other tests say.
	Spares
	// Sieves leaves out the rows that fail, of those that pass all other tests for certain.
	Sieves
	// Roles is how many there are.
	Roles
)

// Selection is what the tests have made of a block.
type Selection struct {
	// Rows lists those that may have a fault, or pass.
	Rows []int
	// Lost has a bit for each row that the test which Sieves has left out.
	Lost []uint64
}

// Selector is a [Cursor] that can leave out rows.
type Selector interface {
	// Select returns false if it leaves none out. Otherwise Fill and MoveTo then go by the place of a row in Rows.
	Select(tests []Test) (_ Selection, selected bool)
}

// Test adds one for [Input.Wanted], unless it has no function. The cursor must be a [Selector].
func (in *Input) Test(test Test) {
	if test.Ints != nil || test.Floats != nil || test.Texts != nil {
		in.tests = append(in.tests, test)
	}
}

// Sieve returns what adds a test that Sieves a field, given its two functions.
func (in *Input) Sieve(field int) func(ints func([]int64, []bool), lose func(rows int, mask []uint64)) {
	return func(ints func([]int64, []bool), lose func(int, []uint64)) {
		in.Test(Test{Field: field, Role: Sieves, Ints: ints, Lose: lose})
	}
}

// Wanted returns the rows of the block that the loop must see, and counts the others as passed over. The loop seeks
// each by its place in the list.
func (in *Input) Wanted() []int {
	b := in.block
	if !b.Replaying() {
		in.selected = false
		if b.Rows > 0 && in.tests != nil {
			in.selection, in.selected = in.Cursor.(Selector).Select(in.tests)
		}
	}
	if !in.selected {
		return b.AllRows()
	}
	in.count, _ = slices.BinarySearch(in.selection.Rows, b.Rows)
	lost := 0
	for i, word := range in.selection.Lost[:(b.Rows+63)/64] {
		lost += bits.OnesCount64(word << max(64*(i+1)-b.Rows, 0))
	}
	if b.CountPassedOver(b.Rows - in.count - lost); lost > 0 {
		in.tests[len(in.tests)-1].Lose(lost, in.selection.Lost)
	}
	return in.selection.Rows[:in.count]
}

// Codes holds a code for each row of a batch. Within a block, rows with the same code have the same values in some
// fields. A row whose code is 0 has none.
type Codes [BatchRows]uint16

// Coder is a [Cursor] that knows the values of some fields by small numbers, as a dictionary does.
type Coder interface {
	// Code gives codes to the rows of a batch, which starts at the row first.
	Code(into []uint16, first int, fields []int)
}

type coding struct {
	fields []int
	codes  *Codes
}

// Codes returns those of some fields, which are set for each batch. The cursor must be a [Coder].
func (in *Input) Codes(fields ...int) *Codes {
	in.codings = append(in.codings, coding{fields, new(Codes)})
	return in.codings[len(in.codings)-1].codes
}
