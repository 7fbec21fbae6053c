package parquet

import (
	"fmt"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// limits says where row groups end. They shape the file, so they must not follow the settings of a run.
type limits struct {
	// A row group ends with the row that reaches either of these.
	groupRows, groupBytes int
	// waitingBytes bounds the rows that wait for all the files of a step.
	waitingBytes int
}

var defaultLimits = limits{groupRows: 1 << 17, groupBytes: 16 << 20, waitingBytes: 48 << 20}

// Writer is the [engine.Target] of a write_parquet step.
type Writer struct {
	run    *engine.Run
	step   int
	output spec.Output
	schema *pages.Schema
	stager *outputs.Stager
	limits

	turnstile engine.Turnstile
	exchange.Port
	byKey     map[string]*document
	documents []*document
	// waiting is the weight of the rows that no row group has yet, and occupied the number of files with such rows.
	waiting, occupied int
	backlog           *backlog
	jobs              *jobs
}

// document is one file.
type document struct {
	file  *outputs.File
	pages *pages.Writer
	total int64
	openGroup
}

// NewWriter returns the target of a step. It touches nothing until Open. Timestamps are stored as instants, which
// have no zone.
func NewWriter(run *engine.Run, step int, options spec.WriteParquet, _ *value.Zone) *Writer {
	return &Writer{
		run: run, step: step, output: options.Output, limits: defaultLimits, byKey: map[string]*document{},
		schema: pages.NewSchema(options.Fields, options.Compression),
		stager: outputs.NewStager(run, step, options.Output), backlog: newBacklog(run), jobs: newJobs(run),
	}
}

// Open starts the files that do not depend on the rows.
func (w *Writer) Open() error {
	w.jobs.open()
	for _, key := range w.stager.Namer().FixedKeys() {
		if _, err := w.open(key); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) open(key []byte) (*document, error) {
	path := w.stager.Namer().Path(key)
	switch packed := inputs.CompressionOf(path); {
	case packed != inputs.Plain:
		return nil, fmt.Errorf("cannot write %s: Parquet compresses its own pages; "+
			"drop %s from the path, and set compression", path, packed)
	case len(w.documents) == outputs.MaxFiles:
		return nil, fmt.Errorf("%s would make more than %d files; choose a field with fewer values",
			path, outputs.MaxFiles)
	}
	file, err := w.stager.Create(path)
	if err != nil {
		return nil, err
	}
	d := &document{file: file, pages: w.schema.NewWriter(file)}
	w.byKey[string(key)], w.documents = d, append(w.documents, d)
	return d, file.Suspend()
}

// Receive implements [exchange.Shipper]. A record is a strip, under the key of its file.
func (w *Writer) Receive(in exchange.Inbox) error {
	return in.Each(func(key, strip []byte) error {
		if err := w.add(key, strip); err != nil {
			return err
		}
		return w.jobs.complete()
	})
}

// add takes a [pages.Strip] for one file.
func (w *Writer) add(key, strip []byte) (err error) {
	d := w.byKey[string(key)]
	if d == nil {
		d, err = w.open(key)
		if err != nil {
			return err
		}
	}
	for s, from := pages.Strip(strip), 0; from < s.Rows(); {
		room := min(w.groupBytes-d.weight, w.waitingBytes-w.waiting)
		to, weight := w.schema.Fit(s, from, min(s.Rows(), from+w.groupRows-d.rows), room)
		if d.rows == 0 {
			w.occupied++
		}
		err = w.backlog.add(&d.openGroup, s, from, to, w.likelySize(d))
		w.waiting, d.weight, from = w.waiting+weight, d.weight+weight, to

		if err == nil && (d.rows == w.groupRows || d.weight >= w.groupBytes) {
			err = w.cut(d)
		}
		if err == nil && w.waiting >= w.waitingBytes {
			err = w.cutLarger()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// likelySize guesses at the bytes that the open row group of the only file will take, once it has shown itself to be
// large. To grow by steps would touch three times the memory.
func (w *Writer) likelySize(d *document) int {
	if len(w.output.Holes) > 0 || d.size < leastBacklog/2 {
		return 0
	}
	times := min(float64(w.groupRows)/float64(d.rows), float64(w.groupBytes)/float64(d.weight))
	return int(float64(d.size) * times * 1.125)
}

// cutLarger ends the larger row groups, which hold at least half of what is waiting.
func (w *Writer) cutLarger() error {
	least := max(w.waiting/w.occupied/2, 1)
	for _, d := range w.documents {
		if d.weight >= least {
			if err := w.cut(d); err != nil {
				return err
			}
		}
	}
	return nil
}

// cut ends the open row group of a file.
func (w *Writer) cut(d *document) error {
	rows := d.rows
	w.waiting, w.occupied, d.total = w.waiting-d.weight, w.occupied-1, d.total+int64(rows)
	return w.jobs.add(d, func(j *job) (err error) {
		// A file among many may never get another row, so it keeps no buffer.
		j.parts, err = w.backlog.take(&d.openGroup, j.parts, len(w.output.Holes) == 0)
		if err == nil {
			j.group.Open(w.schema, j.parts, rows)
		}
		return err
	})
}

// reuseBuffer moves the first rows of the only file's row group into the memory of the one before, as soon as that is
// written. Little of the second buffer is then ever touched.
func (w *Writer) reuseBuffer() {
	if len(w.output.Holes) > 0 || len(w.documents) == 0 {
		return
	}
	g := &w.documents[0].openGroup
	w.jobs.offerBuffer(func(buffer []byte) []byte {
		if len(g.tail) > len(buffer)/4 {
			return buffer
		}
		tail := g.tail
		w.backlog.setTail(g, append(buffer[:0], tail...))
		return tail
	})
}

// Finish completes every file, and hands it to the run.
func (w *Writer) Finish() error {
	for _, d := range w.documents {
		err := w.run.Context.Err()
		if err == nil && d.rows > 0 {
			err = w.cut(d)
		}
		if err != nil {
			return err
		}
	}
	if err := w.jobs.complete(); err != nil {
		return err
	}
	w.jobs.close()
	w.backlog.close()
	for _, d := range w.documents {
		d.openGroup = openGroup{}
		if err := w.run.Context.Err(); err != nil {
			return err
		}
		if err := d.pages.Close(); err != nil {
			return err
		}
		if err := d.file.Finish(d.total); err != nil {
			return err
		}
	}
	w.stager.Finish()
	return nil
}

// Rows returns the number of rows that the row groups of the files have.
func (w *Writer) Rows() (rows int64) {
	for _, d := range w.documents {
		rows += d.total
	}
	return rows
}
