package format

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Writer is the target of a step that gives rows to the outside.
type Writer interface {
	engine.Target
	// Attach returns a worker's handle.
	Attach(*engine.Block) *Output
}

// Encoder takes one worker's rows, in order. It keeps them in the worker's own memory until the block is committed,
// and drops them if the block is reset.
type Encoder interface {
	// Encode may keep the batch's texts until the commit, but not the batch.
	Encode(*Batch)
}

// Output is a worker's handle on a [Writer]. A row is one call for each column, with its index, its value and
// whether that is null, and then End. The methods are named for the array that holds the value.
type Output struct {
	Batch
	Encoder Encoder
}

// NewOutput returns the handle for an encoder. Its batch has a column for each field, and then some for strings,
// such as those that choose a row's file. It must be called before the encoder's own [engine.Block.OnCommit].
func NewOutput(b *engine.Block, step int, fields []spec.Field, strings int, encoder Encoder) *Output {
	out := &Output{Batch: NewBatch(fields, strings), Encoder: encoder}
	b.OnReset(out.empty)
	b.OnCommit(step, func() error {
		out.Flush()
		return nil
	})
	return out
}

// String sets a string or bytes.
func (out *Output) String(k int, v string, null bool) {
	out.column(k, null).Texts[out.Rows&lastPlace] = v
}

// Int sets an int, a date, a timestamp or a decimal of up to 18 digits.
func (out *Output) Int(k int, v int64, null bool) { out.column(k, null).Ints[out.Rows&lastPlace] = v }

// Float sets a float.
func (out *Output) Float(k int, v float64, null bool) {
	out.column(k, null).Floats[out.Rows&lastPlace] = v
}

// Wide sets a decimal of over 18 digits.
func (out *Output) Wide(k int, v value.Int128, null bool) {
	out.column(k, null).Wides[out.Rows&lastPlace] = v
}

// Bool sets a bool.
func (out *Output) Bool(k int, v, null bool) { out.column(k, null).Bools[out.Rows&lastPlace] = v }

func (out *Output) column(k int, null bool) *Column {
	column := &out.Columns[k]
	var bit uint64
	if null { // this much compiles to no branch, which nulls would often mislead
		bit = 1
	}
	column.Nulls |= bit << (out.Rows & lastPlace)
	return column
}

// End finishes a row.
func (out *Output) End() {
	out.Rows++
	if out.Rows == BatchRows {
		out.Flush()
	}
}

// Flush hands the encoder the rows that it has not had.
func (out *Output) Flush() {
	if out.Rows > 0 {
		out.Encoder.Encode(&out.Batch)
		out.empty()
	}
}

func (out *Output) empty() {
	out.Rows = 0
	for k := range out.Columns {
		out.Columns[k].Nulls = 0
	}
}

// CollectTexts is the Attach of a [Writer] whose columns are all strings, and which keeps its rows in memory. Take
// gets copies of each block's rows, in which a null is nil, behind a turnstile.
func CollectTexts(b *engine.Block, step, columns int, t *engine.Turnstile, take func([][]*string) error) *Output {
	collected := new(textRows)
	out := NewOutput(b, step, nil, columns, collected)
	b.OnReset(func() { *collected = nil })
	b.OnCommit(step, func() error {
		b.Enter(t)
		defer b.Leave(t)
		return take(*collected)
	})
	return out
}

type textRows [][]*string

func (rows *textRows) Encode(batch *Batch) {
	for at := range batch.Rows {
		row := make([]*string, len(batch.Columns))
		for k := range row {
			if column := &batch.Columns[k]; !column.Null(at) {
				row[k] = new(strings.Clone(column.Texts[at]))
			}
		}
		*rows = append(*rows, row)
	}
}
