package parquet

import (
	"cmp"
	"errors"
	"sync/atomic"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// source is one open file.
type source struct {
	name   string
	piece  inputs.Piece
	file   *pages.File
	stream *inputs.Stream
	close  func()
	// users counts the pages that are still to be read, and the reader while it plans.
	users    atomic.Int32
	bindings []binding
	// constants are the values that folders give to fields without a column.
	constants []format.Constant
	outline
	// nested says that the file is read by tracks, since the rows are elements or some field has an assembly.
	nested bool
	// bytesPerRow is the file's size on disk over its rows.
	bytesPerRow float64

	// Spans are planned up to nextRow, in a row group that ends at groupEnd. Each field has its chunk and its place.
	nextGroup         int
	nextRow, groupEnd int64
	chunks            []pages.Chunk
	places            []place
	// unread marks the fields that have neither.
	unread []bool
	// sound says that no row of the group can have a fault.
	sound bool
	// group is the row group of a nested source whose pages are being fetched.
	group *group
}

// open returns nil for an empty file that is allowed.
func (r *Reader) open(piece inputs.Piece, halted <-chan struct{}) (_ *source, err error) {
	stream, err := piece.OpenIn(r.run)
	if err != nil {
		return nil, err
	}
	s := &source{name: piece.Name(), piece: piece, stream: stream, close: stream.Close}
	content, size := stream.Regular, stream.Size
	if stream.Regular == nil {
		// The footer comes last, so a pipe or a compressed file is copied first.
		defer stream.Close()
		stream.StopOn(halted)
		space := spill.New(r.run, 0)
		s.close = space.Close
		content, size, err = stream.Spool(space)
	}
	switch {
	case err != nil:
	case size == 0:
		s.close()
		return nil, inputs.Empty(s.name, r.input)
	default:
		s.file, err = pages.Open(content, size)
		if err == nil {
			err = s.bind(r)
		} else {
			err = cmp.Or(stream.PackedAt(s.name, content, size), err)
		}
	}
	if err != nil {
		s.close()
		return nil, inputs.Failure(s.name, err)
	}
	var rows int64
	for _, n := range s.file.Rows {
		rows += n
	}
	s.bytesPerRow = float64(piece.Size) / float64(max(rows, 1))
	s.users.Store(1)
	return s, nil
}

// letGo closes the file after its last user.
func (s *source) letGo() {
	if s.users.Add(-1) == 0 {
		s.close()
	}
}

// startGroup leaves the fields that pass a test unread.
func (s *source) startGroup(leave func(k int) bool) (err error) {
	group := s.nextGroup
	s.nextGroup++
	s.groupEnd += s.file.Rows[group]
	clear(s.places)
	for k := 0; k < len(s.bindings) && s.file.Rows[group] > 0; k++ {
		s.unread[k] = leave(k)
		if s.unread[k] || s.bindings[k].index == inputs.Absent {
			continue
		}
		s.chunks[k], err = s.file.Chunk(group, s.bindings[k].index)
		if err != nil {
			return s.failure(&s.bindings[k], err)
		}
	}
	return nil
}

// offsetOf estimates at what offset of the file a row lies.
func (s *source) offsetOf(row int64) int64 { return int64(float64(row) * s.bytesPerRow) }

func (s *source) failure(b *binding, err error) error { return s.failureAt(0, b, err) }

// failureAt names a record, unless its number is 0.
func (s *source) failureAt(line int64, b *binding, err error) error {
	err = engine.InputErrorf(s.name, line, "column %q cannot be read: %v", b.Name, err)
	return s.stream.Blame(s.name, err)
}

var (
	errBadCode  = errors.New("the file is damaged: a page refers to more than its dictionary holds")
	errDisagree = errors.New("the file is damaged: its levels do not fit the other columns, or the number of rows")
)
