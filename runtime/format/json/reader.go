package json

import (
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Reader is the [engine.Source] of a read_json step.
type Reader struct {
	*inputs.Listing
	run     *engine.Run
	step    int
	options spec.ReadJSON
	paths   *paths
	// fields read strings, under the declared marks and formats. Typed read numbers, to which neither applies.
	fields, typed []cells.Field
	// chunkSize, if set, fixes the size of chunks.
	chunkSize int
	// firstKeys lists the keys of the first object, once there is one. Met holds the names of the fields that any
	// record has had.
	firstKeys string
	met       map[string]bool
	others    *inputs.Others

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

	// How far the chunks that have passed the turnstile have come.
	turnstile    engine.Turnstile
	line, blocks int64
	failed       bool
}

// NewReader returns the source of a step. A nil zone is UTC. It touches nothing until Start.
func NewReader(run *engine.Run, step int, options spec.ReadJSON, zone *value.Zone) *Reader {
	return &Reader{
		run: run, step: step, options: options, paths: newPaths(options.Fields), met: map[string]bool{},
		fields: cells.Compile(options.Fields, options.Marks, zone, false), typed: cells.Typed(options.Fields, zone),
		others:  inputs.NewOthers(run, step, options.Input),
		Listing: inputs.NewListing(run, options.Input),
	}
}

// Start lists the files, and looks for the fields at the top of the first.
func (r *Reader) Start() (err error) {
	r.noteFieldsMet()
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

func (r *Reader) open(piece inputs.Piece, halted <-chan struct{}) (*source, error) {
	stream, err := piece.Open(r.run.Context, r.run.Stdin)
	if err != nil {
		return nil, err
	}
	stream.StopOn(halted)
	s, err := newSource(piece.Name(), stream)
	if err == nil {
		err = r.survey(s)
	}
	if err != nil {
		stream.Close()
		return nil, err
	}
	if r.chunkSize != 0 {
		s.chunkSize, s.overlap = r.chunkSize, r.chunkSize
	}
	s.sequence.from, s.top = s.top.rest(), nil
	s.handedOut, s.end, s.firstLine = max(s.handedOut, piece.From), min(piece.To, stream.Size), piece.Line
	return s, nil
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

// take gives a worker the next chunk, and reports whether there was one. A chunk without a source ends the input.
func (r *Reader) take(b *engine.Block, k *chunk) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.exhausted {
		return false
	}
	k.empty()
	k.number = r.handedOut
	r.handedOut++
	if r.current == nil {
		k.err = r.openNext(b.Halted())
	}
	s := r.current
	if r.exhausted = s == nil; r.exhausted {
		return true
	}

	k.source, k.first, s.begun = s, !s.begun, true
	if s.regular != nil {
		k.offset, k.size = s.handedOut, int(min(int64(s.chunkSize), s.end-s.handedOut))
		s.handedOut += int64(k.size)
		k.last, k.bytes = s.handedOut >= s.end, int64(k.size)
	} else {
		s.stream.StopOn(b.Halted())
		k.readOn(&s.sequence)
		k.bytes, r.exhausted = s.stream.Progress(), k.failed()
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
	if k.last {
		defer k.source.stream.Close()
	}
	if r.failed {
		return false
	}
	if k.first {
		r.line = k.source.firstLine
	}
	k.line, k.block = r.line, r.blocks
	r.line += int64(k.lines)
	r.blocks += int64(max(len(k.records)-1, 0)/r.run.RowSetSize + 1)
	r.failed = k.failed()
	return true
}

// nextBlock moves to the next rows of the worker's chunk, or to a new chunk.
func (c *cursor) nextBlock() bool {
	r, b, k := c.reader, c.block, &c.chunk
	if len(c.waiting) == 0 {
		if !r.take(b, k) {
			return false
		}
		if k.size > 0 {
			k.readRange()
		}
		if !r.place(b, k) {
			return false
		}
		c.waiting, b.Bytes = k.records, k.bytes
		c.watchOthers()
	}
	b.Number, b.Rows = k.block, min(len(c.waiting), r.run.RowSetSize)
	c.rows, c.waiting = c.waiting[:b.Rows], c.waiting[b.Rows:]
	k.block++
	if len(c.waiting) == 0 {
		b.FailAfter(k.failure())
	}
	return true
}
