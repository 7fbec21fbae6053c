// Package workbook writes Excel workbooks.
//
// The library excelize makes each workbook with empty sheets. The rows are encoded and compressed here, by all the
// workers, and wait as frames until the last sheet is finished. They are then put into the sheets as they are.
package workbook

import (
	"fmt"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/workbook/excel"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Writer is the [format.Writer] of a write_xlsx step. It fills one sheet, in each file that its path names.
type Writer struct {
	run     *engine.Run
	step    int
	options spec.WriteXLSX
	zone    *value.Zone
	name    string
	columns []column
	book    *book
	namer   *outputs.Namer
	space   *spill.Space
	// maxRows is the most rows under the header, and room the most bytes that wait for their frames to fill.
	maxRows int64
	room    int

	turnstile engine.Turnstile
	exchange.Port

	// The turnstile guards the rest.
	byKey   map[string]*sheet
	sheets  []*sheet
	extents []extent
	rows    int64
	waiting int
	// full holds the frames that nobody has begun to pack.
	full []*frame
	// widths is known once the step is finished.
	widths func() ([]float64, error)
}

// NewWriter returns the target of a step. A nil zone is UTC. It touches nothing until Open.
func NewWriter(run *engine.Run, step int, options spec.WriteXLSX, zone *value.Zone) *Writer {
	w := &Writer{
		run: run, step: step, options: options, zone: zone, name: run.Params.Expand(options.Sheet),
		namer: outputs.NewNamer(run, step, options.Output), space: spill.New(run, run.Pool.Limit()/8),
		maxRows: excel.MaxRows - 1, room: int(min(max(run.Memory/32, 2*frameSize), 32<<20)),
		byKey: map[string]*sheet{}, extents: make([]extent, len(options.Fields)),
	}
	w.widths = sync.OnceValues(w.measure)
	w.book = join(w)
	for k, field := range options.Fields {
		w.columns = append(w.columns, newColumn(k, field, &w.book.styles))
	}
	if err := w.book.checkName(w); err != nil {
		run.Refuse(step, err)
	}
	if options.OnlyRejects {
		run.Cleanup(w.warnOfLostRejects)
	}
	return w
}

// Open starts the files that do not depend on the rows.
func (w *Writer) Open() error {
	for _, key := range w.namer.FixedKeys() {
		if _, err := w.sheetOf(key); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) sheetOf(key []byte) (*sheet, error) {
	if s := w.byKey[string(key)]; s != nil {
		return s, nil
	}
	s := &sheet{path: w.namer.Path(key)}
	w.byKey[string(key)], w.sheets = s, append(w.sheets, s)
	return s, w.book.add(w, s)
}

// add takes some encoded rows for one file.
func (w *Writer) add(key, text []byte, rows int64) error {
	s, err := w.sheetOf(key)
	if err != nil {
		return err
	}
	if s.rows+rows > w.maxRows {
		return fmt.Errorf("the sheet %q of %s would have more than the 1,048,576 rows that Excel holds; write "+
			"several files with ${row.FIELD} in the path, share the rows among sheets with a switch, or use write_csv",
			w.name, s.path)
	}
	w.rows += rows
	w.waiting -= cap(s.tail)
	w.full = s.add(w.full, text)
	w.waiting += cap(s.tail)
	if w.waiting <= w.room || len(w.sheets) == 1 {
		return nil
	}
	w.waiting = 0
	for _, s := range w.sheets {
		if err := s.setAside(w.space); err != nil {
			return err
		}
	}
	return nil
}

// Receive implements [exchange.Shipper].
func (w *Writer) Receive(in exchange.Inbox) error {
	return in.Each(func(label, text []byte) error {
		if err := w.receive(label, text); err != nil || len(w.full) < w.run.Threads {
			return err
		}
		return w.packFull()
	})
}

// packFull is for when no worker is at hand.
func (w *Writer) packFull() error {
	frames, threads := w.full, min(w.run.Threads, len(w.full))
	w.full = nil
	return w.run.InParallel(threads, func(thread int) error {
		for i := thread; i < len(frames); i += threads {
			if err := frames[i].pack(w.space); err != nil {
				return err
			}
		}
		return nil
	})
}

// Finish completes the step's sheets. The last step of a workbook to finish writes it.
func (w *Writer) Finish() error {
	for _, s := range w.sheets {
		w.full = s.cut(w.full)
	}
	if err := w.packFull(); err != nil {
		return err
	}
	return w.book.finish()
}

// Rows returns the number of rows that have reached the sheets.
func (w *Writer) Rows() int64 { return w.rows }

// warnOfLostRejects speaks up where a failed run would have published the rejects, had they a file of their own.
func (w *Writer) warnOfLostRejects() {
	if w.rows > 0 && !w.run.PublishesNothing() && !w.book.stager.Publishes() {
		w.run.Warnf(w.step, "the rejects of the sheet %q are not written, since %s also has results of this run; "+
			"to get them from a run that fails, give the step a path of its own", w.name, w.namer)
	}
}
