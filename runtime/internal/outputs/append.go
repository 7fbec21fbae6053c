package outputs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

const (
	byteOrderMark = "\uFEFF"
	copyBuffer    = 256 << 10
)

// keepOld starts a document with the content of the file that it replaces, and reports whether there was any.
func (s *Sink) keepOld(d *document, header string) (bool, error) {
	file, exists, err := d.file.extend()
	if !exists {
		return false, err
	}
	stream, err := inputs.Open(s.run.Context, file, nil)
	if err != nil {
		return false, err
	}
	defer stream.Close()
	old := bufio.NewReaderSize(stream, copyBuffer+4*len(header))

	start, err := old.Peek(old.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return false, inputs.Failure(d.file.name, err)
	}
	mark, _ := s.encoded(byteOrderMark) // most encodings have none
	start = bytes.TrimPrefix(start, mark)
	if len(start) == 0 {
		return false, nil
	}
	if s.format.CheckOld != nil {
		if err := s.format.CheckOld(start); err != nil {
			return false, fmt.Errorf("cannot append to %s: %w", d.file.name, err)
		}
	}
	lf, _ := s.encoded("\n")
	cr, _ := s.encoded("\r")
	if header != "" && !s.startsWith(start, header, lf, cr) {
		return false, fmt.Errorf("cannot append to %s: its first line is not the header %.300q; "+
			"move the file away, or write the same columns", d.file.name, header)
	}

	var tail []byte
	for len(start) > 0 {
		if err := s.run.Context.Err(); err != nil {
			return false, err
		}
		start, err = old.Peek(old.Size())
		if err != nil && !errors.Is(err, io.EOF) {
			return false, inputs.Failure(d.file.name, err)
		}
		if err := s.write(d, start); err != nil {
			return false, err
		}
		tail = append(tail, start[max(len(start)-len(lf), 0):]...)
		tail = tail[max(len(tail)-len(lf), 0):]
		_, _ = old.Discard(len(start))
	}
	if bytes.Equal(tail, lf) || bytes.Equal(tail, cr) {
		return true, nil
	}
	return true, s.writeText(d, s.format.LineEnd)
}

func (s *Sink) startsWith(old []byte, header string, lineEnds ...[]byte) bool {
	wanted, err := s.encoded(header)
	if err != nil {
		return false
	}
	rest, ok := bytes.CutPrefix(old, wanted)
	startsRest := func(end []byte) bool { return bytes.HasPrefix(rest, end) }
	if ok && (len(rest) == 0 || slices.ContainsFunc(lineEnds, startsRest)) {
		return true
	}
	for _, end := range lineEnds {
		old, _, _ = bytes.Cut(old, end)
	}
	return s.sameHeader(string(old), string(wanted))
}
