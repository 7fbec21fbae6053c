package csv

import (
	"golang.org/x/text/encoding"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Reader is the [engine.Source] of a read_csv step.
type Reader struct {
	*inputs.Listing
	*inputs.Others
	run      *engine.Run
	step     int
	options  spec.ReadCSV
	encoding encoding.Encoding
	// In a file separated by semicolons, a point may be a grouping mark.
	fields, semicolonFields []cells.Field
	// chunkSize, if set, fixes the size of chunks.
	chunkSize int

	chunks  inputs.Chunks[*source]
	reached frontier
}

// NewReader returns the source of a step. A nil zone is UTC. It touches nothing until Start.
func NewReader(run *engine.Run, step int, options spec.ReadCSV, zone *value.Zone, charsets Charsets) *Reader {
	options.Encoding = run.Params.Expand(options.Encoding)
	if options.Escape == '\\' {
		options.Fields = withoutNullEscape(options.Fields)
	}
	return &Reader{
		Others:  inputs.NewOthers(run, step, options.Input),
		Listing: inputs.NewListing(run, options.Input),
		run:     run, step: step, options: options, encoding: charsets.find(run, step, options.Encoding),
		fields:          cells.Compile(options.Fields, options.Marks, zone, false),
		semicolonFields: cells.Compile(options.Fields, options.Marks, zone, options.Marks == spec.Marks{}),
	}
}

// Start lists the files, and reads the header of the first.
func (r *Reader) Start() error {
	r.reached = frontier{}
	return r.chunks.Start(r.Listing, r.open)
}

// Stop closes the files that are still open.
func (r *Reader) Stop() { r.chunks.Stop() }

// Attach implements [format.Reader].
func (r *Reader) Attach(b *engine.Block) *format.Input {
	c := &cursor{reader: r, block: b, chunk: chunk{reached: &r.reached}}
	r.chunks.Attach(b, &c.chunk.Chunk, &c.chunk, c.beginBlock)
	b.OnCommit(r.step, c.countSkipped)
	return format.NewInput(b, r.options.Fields, c)
}

// countSkipped counts the lines passed over before each row that the run took, so that the count is the same
// wherever the chunks were cut.
func (c *cursor) countSkipped() error {
	k := &c.chunk
	lines := k.skippedUpTo(k.FirstRow+c.block.Rows) - k.skippedUpTo(k.FirstRow)
	if k.Source == nil && k.OpenErr == nil {
		lines = k.skippedBefore
	}
	if lines > 0 {
		c.reader.run.Ledger.CountSkipped(c.reader.step, lines)
	}
	return nil
}
