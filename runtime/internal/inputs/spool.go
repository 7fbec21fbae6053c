package inputs

import (
	"io"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// Spool copies a stream to the start of a space's file, for a format that cannot be read in order.
func (s *Stream) Spool(space *spill.Space) (content io.ReaderAt, size int64, err error) {
	size, err = io.Copy(spool{space}, s)
	return io.NewSectionReader(spool{space}, 0, size), size, err
}

type spool struct{ space *spill.Space }

func (s spool) Write(p []byte) (int, error) {
	if _, err := s.space.Write(p); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s spool) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.space.Read(p, offset); err != nil {
		return 0, err
	}
	return len(p), nil
}
