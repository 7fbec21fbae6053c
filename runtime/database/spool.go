package database

import (
	"encoding/binary"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// spool is a queue of chunks of rows in a temporary file, for one goroutine at a time.
type spool struct {
	space      *spill.Space
	start, end int64
}

// A chunk's header holds its number of rows and of bytes.
const headerSize = 16

func newSpool(run *engine.Run) *spool { return &spool{space: spill.New(run, 0)} }

func (s *spool) push(rows int, data []byte) error {
	if rows == 0 {
		return nil
	}
	header := binary.LittleEndian.AppendUint64(nil, uint64(rows))
	if _, err := s.space.Write(binary.LittleEndian.AppendUint64(header, uint64(len(data)))); err != nil {
		return err
	}
	s.end += int64(headerSize + len(data))
	_, err := s.space.Write(data)
	return err
}

// pop reads the oldest chunk into a buffer. It gives no rows when there is none.
func (s *spool) pop(buffer []byte) (rows int, data []byte, err error) {
	var header [headerSize]byte
	if s.start == s.end {
		return 0, buffer[:0], nil
	}
	if err := s.space.Read(header[:], s.start); err != nil {
		return 0, nil, err
	}
	size := int(binary.LittleEndian.Uint64(header[8:]))
	data = slices.Grow(buffer[:0], size)[:size]
	if err := s.space.Read(data, s.start+headerSize); err != nil {
		return 0, nil, err
	}
	s.start += int64(headerSize + size)
	return int(binary.LittleEndian.Uint64(header[:])), data, nil
}
