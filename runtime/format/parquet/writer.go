package parquet

import (
	"cmp"
	"fmt"
	"math"
	"slices"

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
}

var defaultLimits = limits{groupRows: 1 << 17, groupBytes: 16 << 20}

const routedBlockScale = 4

// Writer is the [engine.Target] of a write_parquet step.
type Writer struct {
	run    *engine.Run
	step   int
	output spec.Output
	schema *pages.Schema
	stager *outputs.Stager
	// dataset is nil unless the files are the parts of one.
	dataset *outputs.Dataset
	limits

	turnstile engine.Turnstile
	exchange.Port
	byKey     map[string]*document
	documents []*document
	// rows counts those of the files that have ended.
	rows    int64
	backlog *backlog
	jobs    *jobs
}

// document is one file.
type document struct {
	key   string
	file  *outputs.File
	pages *pages.Writer
	// total counts the rows of its row groups, and weighed the weight of all its rows.
	total   int64
	weighed int
	openGroup
}

// NewWriter returns the target of a step. It touches nothing until Open. Timestamps are stored as instants, which
// have no zone.
func NewWriter(run *engine.Run, step int, options spec.WriteParquet, _ *value.Zone) *Writer {
	w := &Writer{
		run: run, step: step, output: options.Output, limits: defaultLimits, byKey: map[string]*document{},
		schema: pages.NewSchema(options.Fields, options.Compression),
		stager: outputs.NewStager(run, step, options.Output), jobs: newJobs(run),
		backlog: newBacklog(run, len(options.Holes) > 0),
	}
	w.dataset = w.stager.Dataset(func() error { return w.end(slices.Clone(w.documents)...) })
	if len(w.output.Holes) > 0 { // the rows of a block are shared out among many files
		run.BlockScale = max(run.BlockScale, routedBlockScale)
	}
	return w
}

// Open starts the files that do not depend on the rows.
func (w *Writer) Open() error {
	w.jobs.open()
	if w.dataset != nil {
		return w.dataset.Open()
	}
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
	case w.dataset != nil:
	case packed != inputs.Plain:
		return nil, fmt.Errorf("cannot write %s: Parquet compresses its own pages; "+
			"drop %s from the path, and set compression", path, packed)
	case len(w.documents) == outputs.MaxFiles:
		return nil, fmt.Errorf("%s would make more than %d files; choose a field with fewer values",
			path, outputs.MaxFiles)
	}
	file, err := w.stager.Start(key)
	if err != nil {
		return nil, err
	}
	d := &document{key: string(key), file: file, pages: w.schema.NewWriter(file)}
	w.byKey[d.key], w.documents = d, append(w.documents, d)
	return d, file.Suspend()
}

// SectionBytes implements [engine.Sectioner].
func (w *Writer) SectionBytes() int64 { return w.dataset.SectionBytes() }

// Ship implements [exchange.Shipper].
func (w *Writer) Ship(out *exchange.Outbox) (finish func() error) {
	if w.dataset == nil || out.Discards() {
		return w.Port.Ship(out)
	}
	w.jobs.open()
	return w.dataset.Ship(out)
}

// Inherit implements [exchange.Stager].
func (w *Writer) Inherit(in exchange.Inbox) error { return w.dataset.Inherit(in) }

// Receive implements [exchange.Shipper]. A record is a strip, under the key of its file.
func (w *Writer) Receive(in exchange.Inbox) error {
	if w.dataset != nil {
		return w.dataset.Receive(in)
	}
	return w.jobs.together(func() error { return in.Each(w.add) })
}

// add takes a [pages.Strip] for one file.
func (w *Writer) add(key, strip []byte) (err error) {
	partBytes := math.MaxInt
	if w.dataset != nil {
		partBytes = w.dataset.PartBytes
	}
	for s, from := pages.Strip(strip), 0; from < s.Rows() && err == nil; {
		d := w.byKey[string(key)]
		if d == nil {
			if d, err = w.open(key); err != nil {
				return err
			}
		}
		room := min(w.groupBytes-d.weight, partBytes-d.weighed)
		to, weight := w.schema.Fit(s, from, min(s.Rows(), from+w.groupRows-d.rows), room)
		err = w.backlog.add(&d.openGroup, s, from, to, w.likelySize(d))
		d.weight, d.weighed, from = d.weight+weight, d.weighed+weight, to

		switch {
		case err != nil:
		case d.weighed >= partBytes:
			err = w.end(d)
		case d.rows == w.groupRows || d.weight >= w.groupBytes:
			err = w.cut(d)
		}
	}
	return err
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

// cut ends the open row group of a file.
func (w *Writer) cut(d *document) error {
	rows := d.rows
	d.total += int64(rows)
	return w.jobs.add(d, func(j *job) (err error) {
		j.parts, err = w.backlog.take(&d.openGroup, j.parts)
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

// end completes some files, hands them over, and forgets them.
func (w *Writer) end(documents ...*document) error {
	err := w.jobs.together(func() (err error) {
		for _, d := range documents {
			if err = cmp.Or(err, w.run.Context.Err()); err == nil && d.rows > 0 {
				err = w.cut(d)
			}
		}
		return err
	})
	for _, d := range documents {
		if err = cmp.Or(err, w.run.Context.Err()); err != nil {
			return err
		}
		w.backlog.setTail(&d.openGroup, nil)
		if err = d.pages.Close(); err == nil {
			err = d.file.Finish(d.total)
		}
		w.rows, d.pages = w.rows+d.total, nil
		delete(w.byKey, d.key)
	}
	w.documents = slices.DeleteFunc(w.documents, func(d *document) bool { return d.pages == nil })
	return err
}

// Finish completes every file, and hands it to the run.
func (w *Writer) Finish() error {
	err := w.end(slices.Clone(w.documents)...)
	if err == nil && w.dataset != nil && w.dataset.NeedsEmptyPart() {
		if _, err = w.open(nil); err == nil {
			err = w.end(w.documents[0])
		}
	}
	if err != nil {
		return err
	}
	w.jobs.close()
	w.backlog.close()
	w.stager.Finish()
	return nil
}

// Rows returns the number of rows in the row groups of the finished files.
func (w *Writer) Rows() int64 {
	if w.dataset != nil {
		return w.dataset.Rows()
	}
	return w.rows
}
