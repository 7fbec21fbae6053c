package inputs

import (
	"io"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// Spool copies a stream to the start of a space's file, for a format that cannot be read in order.
func (s *Stream) Spool(space *spill.Space) (content io.ReaderAt, size int64, err error) {
	size, err = io.Copy(Scratch{space}, s)
	return io.NewSectionReader(Scratch{space}, 0, size), size, err
}

// Scratch is a space's temporary file, from its start.
type Scratch struct{ *spill.Space }

func (s Scratch) Write(p []byte) (int, error) {
	if _, err := s.Space.Write(p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// ReadAt must not reach past what was written.
func (s Scratch) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.Read(p, offset); err != nil {
		return 0, err
	}
	return len(p), nil
}
