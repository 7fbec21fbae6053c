package format

import "slices"

// Test tells which values of a field may pass the pipeline's first filter. The function for the field's kind is set. It
// sets an element of passes for each value.
type Test struct {
	Field int
	// Slow says that testing a value takes longer than fetching a row does.
	Slow   bool
	Ints   func(values []int64, passes []bool)
	Floats func(values []float64, passes []bool)
	Texts  func(values []string, passes []bool)
}

// Selector is a [Cursor] that can leave out rows.
type Selector interface {
	// Select returns the rows of the block that may have a fault or pass the tests, or false if it leaves none out.
	// From then on, Fill and MoveTo go by the place of a row in that list.
	Select(tests []Test) (rows []int, selected bool)
}

// Test adds one for [Input.Wanted]. The cursor must be a [Selector].
func (in *Input) Test(test Test) { in.tests = append(in.tests, test) }

// Wanted returns the rows of the block that the loop must see, and counts the others as passed over. The loop seeks
// each by its place in the list.
func (in *Input) Wanted() []int {
	b := in.block
	if !b.Replaying() {
		in.selected = false
		if b.Rows > 0 {
			in.selection, in.selected = in.Cursor.(Selector).Select(in.tests)
		}
	}
	if !in.selected {
		return b.AllRows()
	}
	in.count, _ = slices.BinarySearch(in.selection, b.Rows)
	b.CountPassedOver(b.Rows - in.count)
	return in.selection[:in.count]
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
