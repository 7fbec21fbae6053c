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

	start, err := s.checkOld(d.file.name, old, header)
	if len(start) == 0 {
		return false, err
	}
	lf, _ := s.encoded("\n")
	cr, _ := s.encoded("\r")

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

// checkOld returns the start of a file that is to be appended to, provided that it has the header.
func (s *Sink) checkOld(name string, old *bufio.Reader, header string) ([]byte, error) {
	start, err := old.Peek(old.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, inputs.Failure(name, err)
	}
	mark, _ := s.encoded(byteOrderMark) // most encodings have none
	start = bytes.TrimPrefix(start, mark)
	if len(start) == 0 {
		return nil, nil
	}
	if s.format.CheckOld != nil {
		if err := s.format.CheckOld(start); err != nil {
			return nil, fmt.Errorf("cannot append to %s: %w", name, err)
		}
	}
	lf, _ := s.encoded("\n")
	cr, _ := s.encoded("\r")
	if header != "" && !s.startsWith(start, header, lf, cr) {
		return nil, fmt.Errorf("cannot append to %s: its first line is not the header %.300q; "+
			"move the file away, or write the same columns", name, header)
	}
	return start, nil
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
