package exchange

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
)

// readAhead is the number of extents that are fetched at once, to hide the latency of a remote store.
const readAhead = 4

// Inbox is the records that one target shipped to one data file.
type Inbox struct {
	// Name is the data file's, and Read fills data from an offset of it.
	Name string
	Read func(data []byte, offset int64) error
	// Extents holds those for each receiver.
	Extents [][]Extent
	// First is a position after every row of the earlier slices, and not after any of this one.
	First int64
}

// For returns the part of the inbox that is meant for one receiver.
func (in Inbox) For(shard int) Inbox {
	in.Extents = in.Extents[shard : shard+1]
	return in
}

// DamageError is a file of the work folder that is missing, is not what was written, or is another run's.
type DamageError struct{ Path, Problem string }

func (e *DamageError) Error() string { return fmt.Sprintf("%s %s", e.Path, e.Problem) }

// Unwrap makes the damage bad input to the engine.
func (e *DamageError) Unwrap() error { return &engine.InputError{Message: e.Error()} }

type fetch struct {
	data []byte
	done chan error
}

// Each visits the records, receiver after receiver. The slices last only for the visit.
func (in Inbox) Each(visit func(key, value []byte) error) error {
	extents := slices.Concat(in.Extents...)
	ring := make([]fetch, min(readAhead, len(extents)))
	for i := range ring {
		in.start(&ring[i], extents[i])
	}
	for i := range extents {
		f := &ring[i%len(ring)]
		if err := <-f.done; err != nil {
			return err
		}
		for data := f.data; len(data) > 0; {
			keySize, n := binary.Uvarint(data)
			valueSize, m := binary.Uvarint(data[n:])
			data = data[n+m:]
			if err := visit(data[:keySize], data[keySize:keySize+valueSize]); err != nil {
				return err
			}
			data = data[keySize+valueSize:]
		}
		if next := i + len(ring); next < len(extents) {
			in.start(f, extents[next])
		}
	}
	return nil
}

func (in Inbox) start(f *fetch, extent Extent) {
	data, done := slices.Grow(f.data[:0], extent.Size)[:extent.Size], make(chan error, 1)
	*f = fetch{data, done}
	go func() {
		err := in.Read(data, extent.Offset)
		if err == nil && crc32.Checksum(data, castagnoli) != extent.Sum {
			err = &DamageError{in.Name, "does not match its checksum; run all the phases again, with a new --run-id"}
		}
		done <- err
	}()
}
