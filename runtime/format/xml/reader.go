// Package xml reads the elements of XML documents as rows.
//
// One worker at a time scans a document, and no tree is built. The [scanner] cuts it into tokens and checks them. The
// [parser] follows the paths of the rows and the fields, and copies what they lead to into a [record] for each row. All
// the workers turn records into values, and they scan small files side by side.
package xml

import (
	"cmp"
	"math"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

const (
	// A chunk, with its output, should stay in a core's own cache.
	maxChunk = 256 << 10
	// mostScanned is how much of a file a worker scans for one chunk, however few rows that has.
	mostScanned = 16 << 20
	// surveyedBytes is how much of a file's records must have none of the fields, for the file to be refused.
	surveyedBytes = 4 << 20
)

// Reader is the [engine.Source] of a read_xml step.
type Reader struct {
	*inputs.Listing
	settings
	run    *engine.Run
	step   int
	fields []cells.Field
	// tune, if set, changes the sizes of each parser.
	tune func(*parser)
	// firstChunk is the most rows in that of a file.
	firstChunk int

	chunks inputs.Chunks[*source]
	findings
}

// NewReader returns the source of a step. A nil zone is UTC. It touches nothing until Start.
func NewReader(run *engine.Run, step int, options spec.ReadXML, zone *value.Zone) *Reader {
	paths, err := newPaths(options)
	if err != nil {
		run.Refuse(step, err)
	}
	return &Reader{
		Listing: inputs.NewListing(run, options.Input), run: run, step: step, firstChunk: math.MaxInt,
		settings: settings{options, paths, spill.New(run, 0), inputs.NewOthers(run, step, options.Input)},
		fields:   cells.Compile(options.Fields, options.Marks, zone, false), findings: findings{met: map[string]bool{}},
	}
}

// Start lists the files, and looks for the rows and the fields at the top of the first.
func (r *Reader) Start() error { return r.chunks.Start(r.Listing, r.open) }

// Stop closes the files that are still open.
func (r *Reader) Stop() {
	r.chunks.Stop()
	r.space.Close()
}

// source is one open file.
type source struct {
	inputs.ChunkedFile
	parser *parser
}

// open also makes the file's first chunk, since several workers may open a file each.
func (r *Reader) open(piece inputs.Piece, halted <-chan struct{}) (*source, error) {
	stream, err := piece.OpenIn(r.run)
	if err != nil {
		return nil, err
	}
	stream.StopOn(halted)
	s := &source{ChunkedFile: inputs.ChunkedFile{Name: piece.Name(), Stream: stream}}
	if err := r.begin(s); err != nil {
		stream.Close()
		return nil, err
	}
	return s, nil
}

func (r *Reader) begin(s *source) error {
	text, err := textOf(s.Name, s.Stream, r.options.Encoding)
	if err != nil {
		return err
	}
	readSize := int(min(cmp.Or(s.Stream.Size, usualRead), usualRead))
	p := r.newParser(s.Name, newScanner(text, max(readSize, inputs.MinChunk), r.paths.symbols))
	if s.parser = p; r.tune != nil {
		r.tune(p)
	}
	p.fill(r.firstChunk, maxChunk, func() bool { return p.hasMetAny() && r.pauses(s, 0) || p.offset() > mostScanned })
	if !p.hasMetAny() {
		p.fill(math.MaxInt, surveyedBytes, func() bool { return p.offset() > mostScanned || p.hasMetAny() })
	}
	switch {
	case len(p.out.starts) == 0:
		return p.failure
	case !p.hasMetAny() && p.hasSoundRow:
		return engine.InputErrorf(s.Name, 0,
			"none of the fields is in the first rows, whose paths include %s; set each field's column to its path",
			p.listColumns())
	}
	return nil
}

// pauses reports whether a chunk that was begun at an offset should end early. Rows do not wait for a slow pipe.
func (r *Reader) pauses(s *source, began int64) bool {
	return s.parser.offset()-began > mostScanned || len(s.parser.out.starts) > 0 && s.Stream.Idle()
}

// chunk is the records that a worker holds.
type chunk struct {
	inputs.Chunk[*source]
	records
	reader *Reader
	// emptyParents counts those after the last row of the file. A chunk that has some has no rows.
	emptyParents int64
	err          error
}

// Clear implements [inputs.Cutter].
func (k *chunk) Clear() {
	k.clear()
	k.emptyParents, k.err = 0, nil
}

// CutStream implements [inputs.Cutter].
func (k *chunk) CutStream() {
	r, s, p := k.reader, k.Source, k.Source.parser
	if began := p.offset(); !k.First {
		p.fill(r.run.RowSetSize, maxChunk*r.run.BlockScale, func() bool { return r.pauses(s, began) })
	}
	if p.done && s.Stream.Resized() {
		p.fail(inputs.Changed(s.Name))
	}
	k.records, p.out, k.err = p.out, k.records, p.failure
	if k.Last = p.done && (len(k.starts) == 0 || p.emptyParents == 0); k.Last && k.err == nil {
		k.emptyParents = p.emptyParents
	}
}

// CutRange implements [inputs.Cutter]. No file is read by ranges.
func (k *chunk) CutRange() {}

// Place implements [inputs.Cutter]. Records know their own lines.
func (k *chunk) Place() (rows int, lines int64) {
	if k.Last && k.err == nil {
		k.reader.addFindings(k.Source.parser)
	}
	return len(k.starts), 0
}

// Failure implements [inputs.Cutter].
func (k *chunk) Failure() error { return k.err }
