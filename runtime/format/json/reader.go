package json

import (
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

	chunks inputs.Chunks[*source]
	// cursors are those of the workers since Start.
	cursors []*cursor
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
func (r *Reader) Start() error {
	r.noteFieldsMet()
	r.cursors = nil
	return r.chunks.Start(r.Listing, r.open)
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
		s.ChunkSize, s.Overlap = r.chunkSize, r.chunkSize
	}
	s.sequence.from, s.top = s.top.rest(), nil
	s.Next, s.End, s.FirstLine = max(s.Next, piece.From), min(piece.To, stream.Size), piece.Line
	return s, nil
}

// Stop closes the files that are still open.
func (r *Reader) Stop() { r.chunks.Stop() }
