package series

import (
	"fmt"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Reader is the [engine.Source] of a range step.
type Reader struct {
	run    *engine.Run
	field  spec.Field
	series Series

	dispenser engine.Dispenser
	taken     int64
}

// NewReader returns the source of a step.
func NewReader(run *engine.Run, step int, r spec.Range) *Reader {
	r.From, r.End, r.Step = run.Params.Expand(r.From), run.Params.Expand(r.End), run.Params.Expand(r.Step)
	series, bad := Measure(r)
	if bad != nil {
		run.Refuse(step, fmt.Errorf("%s; %s", bad.Problem, bad.Fix))
	}
	return &Reader{run: run, field: r.Field, series: series}
}

// Start implements [engine.Source].
func (r *Reader) Start() error {
	r.dispenser, r.taken = engine.Dispenser{}, 0
	r.run.SetInputSize(r.series.Rows)
	return nil
}

// Stop does nothing.
func (r *Reader) Stop() {}

// cursor is the [format.Cursor] of a [Reader].
type cursor struct {
	format.NoRecords
	reader *Reader
	block  *engine.Block
	// first is the index in the series of the block's first row, and current that of the row which it has moved to.
	first, current int64
}

// Attach implements [format.Reader].
func (r *Reader) Attach(b *engine.Block) *format.Input {
	c := &cursor{reader: r, block: b}
	b.ReadFrom(func() bool { return r.dispenser.Take(b, c.take) })
	return format.NewInput(b, []spec.Field{r.field}, c)
}

func (c *cursor) take() (int, error) {
	r := c.reader
	rows := min(r.series.Rows-r.taken, int64(r.run.RowSetSize))
	c.first, c.block.Bytes = r.taken, rows
	r.taken += rows
	return int(rows), nil
}

func (c *cursor) Fill(batch *format.Batch, first int, _ []int) (pending uint64) {
	for at := range batch.Rows {
		batch.Columns[0].Ints[at] = c.reader.series.At(c.first + int64(first+at))
	}
	return 0
}

func (c *cursor) MoveTo(row int) { c.current = c.first + int64(row) }

func (c *cursor) Read(_ int, into *format.Column, at int) {
	into.Ints[at] = c.reader.series.At(c.current)
}

// Text spells the value.
func (c *cursor) Text(int) (string, bool) {
	field := cells.Typed([]spec.Field{c.reader.field}, nil)[0]
	column := format.Column{Kind: format.KindOf(field.Type)}
	c.Read(0, &column, 0)
	return string(field.AppendPlain(nil, &column, 0)), false
}

// File is empty, since the rows are in none.
func (*cursor) File() string { return "" }

// Line is 0, for the same reason.
func (*cursor) Line(int) int64 { return 0 }
