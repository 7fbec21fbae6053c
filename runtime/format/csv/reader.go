package csv

import (
	"sync"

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

	readState
}

// readState is the state of a reader between Start and Stop.
type readState struct {
	cursors []*cursor

	// mu guards the handing out of chunks.
	mu        sync.Mutex
	unopened  []inputs.Piece
	current   *source
	handedOut int64
	exhausted bool

	turnstile engine.Turnstile
	reached   frontier
}

// frontier is how far the chunks that have passed the turnstile have come.
type frontier struct {
	offset, line int64
	blocks       int64
	// skipped counts the lines passed over since the last row. They count with the next row, or at the end.
	skipped int64
	failed  bool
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
func (r *Reader) Start() (err error) {
	r.readState = readState{}
	if r.unopened, err = r.Pieces(); err != nil {
		return err
	}
	return r.openNext(nil)
}

func (r *Reader) openNext(halted <-chan struct{}) (err error) {
	if len(r.unopened) > 0 {
		r.current, err = r.open(r.unopened[0], halted)
		r.unopened = r.unopened[1:]
	}
	return err
}

// Stop closes the files that are still open.
func (r *Reader) Stop() {
	if r.current != nil {
		r.current.stream.Close()
	}
	for _, c := range r.cursors {
		if s := c.chunk.source; s != nil {
			s.stream.Close()
		}
	}
}

// Attach implements [format.Reader].
func (r *Reader) Attach(b *engine.Block) *format.Input {
	c := &cursor{reader: r, block: b}
	r.cursors = append(r.cursors, c)
	b.ReadFrom(c.nextBlock)
	b.OnCommit(r.step, c.countSkipped)
	return format.NewInput(b, r.options.Fields, c)
}

// take gives a worker the next chunk, and reports whether there was one. A chunk without a source ends the input.
func (r *Reader) take(b *engine.Block, k *chunk) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.exhausted {
		return false
	}
	k.assignment = assignment{number: r.handedOut}
	k.clear()
	r.handedOut++
	if r.current == nil {
		k.problem.err = r.openNext(b.Halted())
	}
	s := r.current
	if s == nil {
		r.exhausted = true
		return true
	}

	k.source, k.first, s.begun = s, !s.begun, true
	switch {
	case s.width == 0:
		k.last = true
	case s.regular != nil:
		size := s.chunkSize
		if b.MostlyRejected() && r.run.BlockScale == 1 {
			size = (size + 5) / 6
		}
		k.offset, k.size = s.handedOut, int(min(int64(size), max(s.end-s.handedOut, 0)))
		s.handedOut += int64(k.size)
		k.seekable, k.last = true, s.handedOut >= s.end
	default:
		s.stream.StopOn(b.Halted())
		k.readStream()
		r.exhausted = k.problem.exists()
	}
	k.bytes = int64(k.size) + s.stream.Progress()
	if s.regular != nil && k.first {
		k.bytes = int64(k.size) + s.top
	}
	if k.last {
		r.current = nil
	}
	return true
}

// place puts a chunk after the one before it, and reports whether the input goes on that far.
func (r *Reader) place(b *engine.Block, k *chunk) bool {
	b.EnterAs(&r.turnstile, k.number)
	defer b.Leave(&r.turnstile)
	at, s := &r.reached, k.source
	if k.last {
		defer s.stream.Close()
	}
	if at.failed {
		return false
	}
	if k.first {
		at.offset, at.line = s.start, s.firstLine
		at.skipped += s.skipped
	}
	if k.seekable {
		at.offset = k.startAt(at.offset)
	}
	k.line, k.block, k.skippedBefore = at.line, at.blocks, at.skipped
	at.line += k.lines
	at.blocks += int64(max(len(k.rows)-1, 0)/r.run.RowSetSize + 1)
	at.skipped += int64(len(k.skipped))
	if len(k.rows) > 0 {
		at.skipped -= k.skippedUpTo(len(k.rows))
	}
	if k.last {
		at.skipped += s.footerLines
	}
	at.failed = k.problem.exists()
	return true
}

// nextBlock moves to the next rows of the worker's chunk, or to a new chunk.
func (c *cursor) nextBlock() bool {
	r, b, k := c.reader, c.block, &c.chunk
	if c.firstRow += len(c.rows); c.firstRow >= len(k.rows) {
		if !r.take(b, k) {
			return false
		}
		if k.seekable {
			k.speculate()
		}
		if !r.place(b, k) {
			return false
		}
		c.firstRow, b.Bytes = 0, k.bytes
		c.bind()
	}
	c.rows = k.rows[c.firstRow:]
	c.rows = c.rows[:min(len(c.rows), r.run.RowSetSize)]
	b.Number, b.Rows = k.block, len(c.rows)
	k.block++
	if c.firstRow+len(c.rows) == len(k.rows) {
		b.FailAfter(k.failure())
	}
	return true
}

// countSkipped counts the lines passed over before each row that the run took, so that the count is the same
// wherever the chunks were cut.
func (c *cursor) countSkipped() error {
	k := &c.chunk
	lines := k.skippedUpTo(c.firstRow+c.block.Rows) - k.skippedUpTo(c.firstRow)
	if k.source == nil && !k.problem.exists() {
		lines = k.skippedBefore
	}
	if lines > 0 {
		c.reader.run.Ledger.CountSkipped(c.reader.step, lines)
	}
	return nil
}
