// Package csv reads and writes delimited text.
//
// A [Reader] cuts its files into chunks. The workers read and index the chunks of a regular file at the same time,
// each from a guess at where its first record starts. They then pass a turnstile, where the guess is checked against
// the end of the chunk before, and lines and blocks get their numbers. Of a pipe, a compressed file or one that is
// not in UTF-8, one worker at a time takes some whole lines, and the rest is the same.
package csv

import (
	"sync/atomic"

	"golang.org/x/text/encoding"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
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
	known   atomic.Pointer[knownHeader]
}

// NewReader returns the source of a step. A nil zone is UTC. It touches nothing until Start.
func NewReader(run *engine.Run, step int, options spec.ReadCSV, zone *value.Zone, charsets Charsets) *Reader {
	options.Encoding = run.Params.Expand(options.Encoding)
	if options.Escape == '\\' {
		options.Fields = withoutNullEscape(options.Fields)
	}
	return &Reader{
		Others:  inputs.NewOthers(run, step, options.Input),
		Listing: inputs.NewPartitionedListing(run, options.Input, zone),
		run:     run, step: step, options: options, encoding: charsets.Find(run, step, options.Encoding),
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
	in := format.NewInput(b, r.options.Fields, c)
	in.FillFrom(c.chunk.Constants)
	return in
}

// countSkipped counts the lines passed over before each row that the run took, so that the count is the same
// wherever the chunks were cut. Below the last row of a file, it notes a row that the footer has dropped.
func (c *cursor) countSkipped() error {
	k := &c.chunk
	lines := k.skippedUpTo(k.FirstRow+c.block.Rows) - k.skippedUpTo(k.FirstRow)
	if k.Source == nil && k.OpenErr == nil {
		lines = k.skippedBefore
	}
	if lines > 0 {
		c.reader.run.Ledger.CountSkipped(c.reader.step, lines)
	}
	if k.Last && k.Source.dropsRow && k.FirstRow+c.block.Rows == len(k.rows) {
		c.reader.NoteDroppedRow(k.File(), k.Line+k.lines)
	}
	return nil
}

// Measure implements [exchange.Slicer]. It finds the records as reading does, since only that tells a line end in
// quotes from one that ends a record.
func (r *Reader) Measure(piece exchange.Piece, exact bool) (exchange.Mark, error) {
	mark := exchange.Mark{Start: piece.From}
	s, err := r.open(inputs.PieceOf(r.options.Input, piece), nil)
	if err != nil {
		return inputs.Uncut(mark, err)
	}
	defer s.Stream.Close()
	if s.Regular == nil {
		return inputs.Uncut(mark, nil)
	}

	var k chunk
	for mark.Next, mark.Lines = s.start, s.FirstLine-piece.Line; mark.Next < s.End; exact = true {
		if err := r.run.Context.Err(); err != nil {
			return mark, err
		}
		size := int(min(int64(s.ChunkSize), s.End-mark.Next))
		k.Chunk = inputs.Chunk[*source]{Source: s, First: exact, Offset: mark.Next, Size: size}
		k.Clear()
		k.CutRange()
		if !exact {
			if k.start == 0 {
				return inputs.Uncut(exchange.Mark{Start: exchange.NoGuess}, k.problem.err)
			}
			mark.Start += int64(k.start - 1)
			mark.Next = mark.Start
		}
		mark.Next = k.startAt(mark.Next)
		if k.problem.exists() {
			return inputs.Uncut(mark, k.problem.err)
		}
		mark.Lines += k.lines
	}
	if mark.Next >= s.size { // the footer goes with the last record
		mark.Next = exchange.End
	}
	return mark, nil
}
