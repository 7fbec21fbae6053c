package parquet

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/spec"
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
}

// binding is a field and its column in one file.
type binding struct {
	*pages.Column
	// index is the column's place in the file, or [inputs.Absent].
	index int
	field *cells.Field
	// formatted reads what appendText makes of a value. It lacks the marks and formats that are meant for text.
	formatted cells.Field
	// constant is set if a folder gives the value.
	constant *format.Constant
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

func (s *source) bind(r *Reader) error {
	constants := r.Partitions().Of(s.name)
	declared, fields := r.Partitions().Excuse(constants), r.fields
	names, columns := columnNames(s.file)
	found := inputs.Bind(declared, names)
	if found.Problem() != "" && (found.Found > 0 || len(constants) < len(fields)) {
		return engine.InputErrorf(s.name, 0, "%v%s", found.Err(), nestingHint(declared, names))
	}
	for k, at := range found.Columns {
		b := binding{Column: &pages.Column{}, index: inputs.Absent, field: &fields[k], formatted: fields[k]}
		if at != inputs.Absent {
			b.Column, b.index = &s.file.Columns[columns[at]], columns[at]
		}
		if b.Unreadable != "" {
			return engine.InputErrorf(s.name, 0, "column %q is %s, which no field can hold; leave it out of fields",
				b.Name, b.Unreadable)
		}
		if b.Meaning != pages.Text && b.field.IsNumber() || b.Meaning == pages.Date || b.Meaning == pages.Timestamp {
			b.formatted = b.field.Typed()
		}
		s.bindings = append(s.bindings, b)
	}
	s.constants = inputs.Lacking(constants, found.Columns)
	for i, c := range s.constants {
		s.bindings[c.Field].constant = &s.constants[i]
	}
	s.chunks, s.places = make([]pages.Chunk, len(fields)), make([]place, len(fields))
	s.unread = make([]bool, len(fields))
	return r.Note(s.name, 0, found.Others()...)
}

// columnNames returns the names that fields can ask for, and the column of each. A list or a map has one name.
func columnNames(file *pages.File) (names []string, columns []int) {
	for i, c := range file.Columns {
		if c.Unreadable == "" || i == 0 || file.Columns[i-1].Name != c.Name {
			names, columns = append(names, c.Name), append(columns, i)
		}
	}
	return names, columns
}

// nestingHint helps with a field that asks for a whole struct.
func nestingHint(fields []spec.Field, names []string) string {
	for _, field := range fields {
		name := cmp.Or(field.Column, field.Name)
		inner := slices.IndexFunc(names, func(column string) bool { return strings.HasPrefix(column, name+".") })
		if inner >= 0 && !slices.Contains(names, name) {
			return "; to read a member of a struct, set the field's column to its path, such as " + names[inner]
		}
	}
	return ""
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
			return s.failure(k, err)
		}
	}
	return nil
}

// offsetOf estimates at what offset of the file a row lies.
func (s *source) offsetOf(row int64) int64 { return int64(float64(row) * s.bytesPerRow) }

func (s *source) failure(k int, err error) error {
	err = engine.InputErrorf(s.name, 0, "column %q cannot be read: %v", s.bindings[k].Name, err)
	return s.stream.Blame(s.name, err)
}

var errBadSlot = errors.New("the file is damaged: a page refers to more than its dictionary holds")
