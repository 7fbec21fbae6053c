package exchange

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
)

// The receivers of an outbox share a buffer of outboxMemory, within bounds for each.
const (
	outboxMemory    = 16 << 20
	leastExtentSize = 32 << 10
	mostExtentSize  = 1 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Extent is a stretch of a data file that holds whole records for one receiver.
type Extent struct {
	Offset int64  `json:"o"`
	Size   int    `json:"n"`
	Sum    uint32 `json:"c"`
}

// Shipment says where the records of one target lie in a data file, for each receiver.
type Shipment struct {
	Phase   int        `json:"phase"`
	Target  int        `json:"target"`
	Extents [][]Extent `json:"extents"`
}

// Packer writes all that one attempt ships into one data file.
type Packer struct {
	outboxes []*Outbox
	undos    []func()

	mu   sync.Mutex
	file io.Writer
	size int64
}

// NewPacker returns a packer that writes to a data file.
func NewPacker(file io.Writer) *Packer { return &Packer{file: file} }

// Outbox returns the outbox of a target.
func (p *Packer) Outbox(phase, target, receivers int) *Outbox {
	o := &Outbox{
		packer: p, shipment: Shipment{phase, target, make([][]Extent, receivers)},
		buffers:    make([][]byte, receivers),
		extentSize: min(max(outboxMemory/receivers, leastExtentSize), mostExtentSize),
	}
	p.outboxes = append(p.outboxes, o)
	return o
}

// Close writes what the outboxes still hold, and describes the file.
func (p *Packer) Close() (shipments []Shipment, size int64, err error) {
	for _, o := range p.outboxes {
		for to := range o.buffers {
			if err := o.flush(to); err != nil {
				return nil, 0, err
			}
		}
		shipments = append(shipments, o.shipment)
	}
	return shipments, p.size, nil
}

// Undo follows an attempt that is certain not to count. It removes what the targets have left elsewhere.
func (p *Packer) Undo() {
	for _, undo := range p.undos {
		undo()
	}
}

func (p *Packer) write(data []byte) (Extent, error) {
	sum := crc32.Checksum(data, castagnoli)
	p.mu.Lock()
	defer p.mu.Unlock()
	extent := Extent{p.size, len(data), sum}
	p.size += int64(len(data))
	_, err := p.file.Write(data)
	return extent, err
}

// Outbox takes the records that a target ships. One goroutine uses it at a time.
type Outbox struct {
	packer     *Packer
	shipment   Shipment
	buffers    [][]byte
	extentSize int
}

// Discard returns an outbox for records that nobody wants.
func Discard() *Outbox { return NewPacker(io.Discard).Outbox(0, 0, 1) }

// Discards reports whether the outbox is one of [Discard].
func (o *Outbox) Discards() bool { return o.packer.file == io.Discard }

// OnUndo registers a function for [Packer.Undo].
func (o *Outbox) OnUndo(undo func()) { o.packer.undos = append(o.packer.undos, undo) }

// Add appends a record. Among several receivers, it goes to the one that its key has in every process.
func (o *Outbox) Add(key, value []byte) error {
	to := 0
	if receivers := uint64(len(o.buffers)); receivers > 1 {
		to = int(uint64(crc32.Checksum(key[PositionBytes:], castagnoli)) * receivers >> 32)
	}
	buffer := binary.AppendUvarint(binary.AppendUvarint(o.buffers[to], uint64(len(key))), uint64(len(value)))
	o.buffers[to] = append(append(buffer, key...), value...)
	if len(o.buffers[to]) < o.extentSize {
		return nil
	}
	return o.flush(to)
}

func (o *Outbox) flush(to int) error {
	if len(o.buffers[to]) == 0 {
		return nil
	}
	extent, err := o.packer.write(o.buffers[to])
	o.shipment.Extents[to], o.buffers[to] = append(o.shipment.Extents[to], extent), o.buffers[to][:0]
	return err
}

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
