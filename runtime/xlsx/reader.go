package xlsx

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/exchange"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/storage"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Reader is the [engine.Source] of a read_xlsx step.
type Reader struct {
	run     *engine.Run
	step    int
	options spec.ReadXLSX
	// fields read text, under the declared marks and formats. Typed read numbers and dates, to which neither applies.
	fields, typed []cells.Field

	// The dispenser guards the rest.
	dispenser engine.Dispenser
	unopened  []inputs.Piece
	sheet     *sheet
	table     *table
	// accounted is the number of the sheet's lines that have been read or counted as skipped, the header included.
	accounted int64
	// hasContent says that the sheet has had a header or a row.
	hasContent bool
}

// NewReader returns the source of a step. A nil zone is UTC. It touches nothing until Start.
func NewReader(run *engine.Run, step int, options spec.ReadXLSX, zone *value.Zone) *Reader {
	options.Sheet = run.Expand(options.Sheet)
	return &Reader{
		run: run, step: step, options: options,
		fields: cells.Compile(options.Fields, options.Marks, zone, false), typed: cells.Typed(options.Fields, zone),
	}
}

// Start lists the files, and reads the header of the first.
func (r *Reader) Start() (err error) {
	r.dispenser = engine.Dispenser{}
	if r.unopened, err = inputs.Pieces(r.run, r.options.Input); err != nil {
		return err
	}
	if err = r.openNext(nil); err != nil {
		r.Stop()
	}
	return err
}

// Files implements [engine.Slicer].
func (r *Reader) Files() ([]storage.Object, error) { return inputs.Objects(r.run, r.options.Input) }

// Measure implements [engine.Slicer]. A workbook cannot be cut.
func (r *Reader) Measure(piece inputs.Piece, _ bool) (exchange.Mark, error) {
	return inputs.Uncut(exchange.Mark{Start: piece.From}, nil)
}

// Stop closes the workbook that is open, if any.
func (r *Reader) Stop() {
	if r.sheet != nil {
		r.sheet.close()
		r.sheet = nil
	}
}

// openNext opens the next file that has any bytes, if there is one.
func (r *Reader) openNext(halted <-chan struct{}) (err error) {
	for r.sheet == nil && len(r.unopened) > 0 {
		file := inputs.FileOf(r.unopened[0])
		r.unopened = r.unopened[1:]
		if r.sheet, err = openSheet(r.run, file, r.options.Sheet, halted); err == nil && r.sheet == nil {
			err = inputs.Empty(file.Name(), r.options.Input)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case r.sheet == nil:
	case r.options.NoHeader:
		columns := inputs.Positions(r.options.Fields)
		r.table = &table{file: r.sheet.file.Name(), columns: columns, width: slices.Max(append([]int{0}, columns...)) + 1}
		r.accounted, r.hasContent = 0, false
	default:
		r.table, err = r.sheet.findTable(&r.options)
		r.accounted, r.hasContent = 1, r.table != nil
	}
	return err
}

// take fills the cursor's batch, from the next sheet that has rows left.
func (c *Cursor) take() (int, error) {
	r, b := c.reader, &c.batch
	for r.sheet != nil {
		err := r.sheet.fill(b, r.run.RowSetSize)
		c.block.Bytes += r.sheet.progress()
		read := len(b.rows)
		b.rows = slices.DeleteFunc(b.rows, func(x row) bool { return x.line <= int64(r.options.Skip) })
		switch {
		case len(b.rows) > 0:
			c.table, c.accounted = r.table, r.accounted
			r.accounted, r.hasContent = b.rows[len(b.rows)-1].line, true
			return len(b.rows), err
		case err != nil:
			return 0, err
		case read > 0:
			continue
		case !r.hasContent && !r.options.AllowEmpty:
			return 0, r.sheet.errorf(0, "there is nothing in it; if that is normal, set allow_empty: true%s", r.sheet.suggestOthers(&r.options))
		}
		r.Stop()
		if err := r.openNext(c.block.Halted()); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

// countSkipped counts the titles and blank rows above the rows that the run took.
func (c *Cursor) countSkipped() error {
	if rows := c.block.Rows; rows > 0 {
		c.reader.run.CountSkipped(c.reader.step, c.batch.rows[rows-1].line-c.accounted-int64(rows))
	}
	return nil
}
