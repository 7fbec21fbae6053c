// Package fixed reads text whose fields have fixed widths.
//
// The workers read the chunks of a regular file at the same time, in the file's own encoding, since widths may count
// its bytes. A kernel marks the blanks of a chunk, and the bytes that are not plain ASCII. A record without any of
// those is plain: its cells are trimmed by the marks, and parsed a column at a time. Any other becomes a [line], which
// knows where its characters are, and alone decides whether the record is malformed.
package fixed

import (
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/encoding"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/internal/decode"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Reader is the [engine.Source] of a read_fixed step.
type Reader struct {
	*inputs.Listing
	run     *engine.Run
	step    int
	options spec.ReadFixed
	// declared is nil for UTF-8.
	declared encoding.Encoding
	alphabet func() *alphabet
	// fields read cells as the file has them, and respelled the numbers whose sign or decimal mark has been moved.
	fields, respelled []cells.Field
	// slots has those of the fields, and then that of the record's type. Reach is the last position of any.
	slots []spec.Slot
	reach int
	// chunkSize, if set, fixes the size of chunks.
	chunkSize int

	chunks inputs.Chunks[*source]
	// waiting counts the lines that have been passed over since the last row.
	waiting passed
	*findings
}

// NewReader returns the source of a step. A nil zone is UTC. It touches nothing until Start.
func NewReader(run *engine.Run, step int, options spec.ReadFixed, zone *value.Zone, charsets decode.Charsets) *Reader {
	r := &Reader{
		Listing: inputs.NewListing(run, options.Input), run: run, step: step, options: options,
		declared:  charsets.Find(run, step, options.Encoding),
		fields:    cells.Compile(options.Fields, options.Marks, zone, false),
		respelled: cells.Compile(respelledFields(&options), options.Marks, zone, false),
		findings:  &findings{run: run, step: step, others: inputs.NewOthers(run, step, options.Input)},
	}
	r.alphabet = sync.OnceValue(func() *alphabet { return newAlphabet(r.declared, options.Encoding) })
	r.slots = append(r.slots, options.Slots...)
	if options.When.Is != nil {
		r.slots = append(r.slots, slotOf(options.When))
	}
	for _, slot := range r.slots {
		r.reach = max(r.reach, slot.End())
	}
	return r
}

// Start lists the files, and looks at the top of the first.
func (r *Reader) Start() error {
	r.waiting = passed{}
	return r.chunks.Start(r.Listing, r.open)
}

// Stop closes the files that are still open.
func (r *Reader) Stop() { r.chunks.Stop() }

// Measure implements [exchange.Slicer].
func (r *Reader) Measure(piece exchange.Piece, exact bool) (exchange.Mark, error) {
	mark := inputs.FirstMark(piece, exact)
	s, err := r.open(inputs.PieceOf(r.options.Input, piece), nil)
	if err != nil {
		return inputs.Uncut(mark, err)
	}
	defer s.Stream.Close()
	if !r.options.NoLineEnds || s.Regular == nil {
		return s.MeasureLines(r.run.Context, piece, exact)
	}
	if !exact {
		mark.Start = s.boundaryFrom(piece.From)
	}
	if piece.To >= s.Stream.Size || s.boundaryFrom(piece.To) >= s.Stream.Size {
		return inputs.Uncut(mark, nil)
	}
	mark.Next = s.boundaryFrom(piece.To)
	mark.Lines = (mark.Next - max(mark.Start, s.markSize)) / int64(r.options.Length)
	return mark, nil
}

func number(n int) string { return strconv.Itoa(n) }

// isBlank reports whether a record has nothing in it.
func isBlank(text string) bool { return strings.Trim(text, " \t\f\r\n\x00"+endMark) == "" }
