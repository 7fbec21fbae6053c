package format

import (
	"math"
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/engine"
)

// Constant is the value that a field has in a whole file, as the name of a folder gives it. It takes the place of each
// null that the cursor reads.
type Constant struct {
	Field int
	// Text and Null are what [Cursor.Text] would give.
	Text string
	Null bool
	// Value has it in every place. It is nil if the text has a fault, which Read then notes for each row.
	Value *Column
	Read  func(b *engine.Block, into *Column, at int)
}

// FillFrom says how to find the constants of the block's file.
func (in *Input) FillFrom(constants func() []Constant) {
	in.block.OnReset(func() { in.constants = constants() })
}

// fillConstants follows [Cursor.Fill].
func (in *Input) fillConstants() {
	for i := range in.constants {
		c := &in.constants[i]
		column := &in.Columns[c.Field]
		nulls := column.Nulls &^ column.Pending
		if c.Value == nil {
			column.Pending, in.pending = column.Pending|nulls, in.pending|nulls
			continue
		}
		if all := uint64(math.MaxUint64) >> (BatchRows - in.Rows); nulls&all == all {
			column.copyAll(c.Value)
			continue
		}
		for ; nulls != 0; nulls &= nulls - 1 {
			column.Copy(bits.TrailingZeros64(nulls), c.Value, 0)
		}
	}
}

// constantFor returns the one that stands for a field in the current row, or nil.
func (in *Input) constantFor(field int) *Constant {
	for i := range in.constants {
		if c := &in.constants[i]; c.Field == field {
			if _, null := in.Cursor.Text(field); null {
				return c
			}
		}
	}
	return nil
}

// read is [Cursor.Read].
func (in *Input) read(field int, into *Column, at int) {
	switch c := in.constantFor(field); {
	case c == nil:
		in.Read(field, into, at)
	case c.Value == nil:
		c.Read(in.block, into, at)
	default:
		into.Copy(at, c.Value, 0)
	}
}
