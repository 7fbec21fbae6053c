package exchange

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"sync"
)

// The lanes of an outbox share a buffer of laneMemory, within bounds for each.
const (
	laneMemory      = 16 << 20
	leastExtentSize = 32 << 10
	mostExtentSize  = 1 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// LaneOf returns the lane of a key. It is the same in every process.
func LaneOf(key []byte, lanes int) int {
	return int(uint64(crc32.Checksum(key, castagnoli)) * uint64(lanes) >> 32)
}

// Extent is a stretch of a data file that holds whole records of one lane.
type Extent struct {
	Offset int64  `json:"o"`
	Size   int    `json:"n"`
	Sum    uint32 `json:"c"`
}

// Shipment says where the lanes of one target lie in a data file.
type Shipment struct {
	Phase  int        `json:"phase"`
	Target int        `json:"target"`
	Lanes  [][]Extent `json:"lanes"`
}

// Dock writes all that one attempt ships into one data file.
type Dock struct {
	outboxes []*Outbox

	mu   sync.Mutex
	to   io.Writer
	size int64
}

// NewDock returns a dock that writes to a data file.
func NewDock(to io.Writer) *Dock { return &Dock{to: to} }

// Outbox returns the outbox of a target, with a lane for each receiver.
func (d *Dock) Outbox(phase, target, lanes int) *Outbox {
	o := &Outbox{
		dock: d, shipment: Shipment{phase, target, make([][]Extent, lanes)},
		buffers: make([][]byte, lanes), extentSize: min(max(laneMemory/lanes, leastExtentSize), mostExtentSize),
	}
	d.outboxes = append(d.outboxes, o)
	return o
}

// Close writes what the outboxes still hold, and describes the file.
func (d *Dock) Close() (shipments []Shipment, size int64, err error) {
	for _, o := range d.outboxes {
		for lane := range o.buffers {
			if err := o.flush(lane); err != nil {
				return nil, 0, err
			}
		}
		shipments = append(shipments, o.shipment)
	}
	return shipments, d.size, nil
}

func (d *Dock) write(data []byte) (Extent, error) {
	sum := crc32.Checksum(data, castagnoli)
	d.mu.Lock()
	defer d.mu.Unlock()
	extent := Extent{d.size, len(data), sum}
	d.size += int64(len(data))
	_, err := d.to.Write(data)
	return extent, err
}

// Outbox takes the records that a target ships. One goroutine uses it at a time.
type Outbox struct {
	dock       *Dock
	shipment   Shipment
	buffers    [][]byte
	extentSize int
}

// Discard returns an outbox for records that nobody wants.
func Discard() *Outbox { return NewDock(io.Discard).Outbox(0, 0, 1) }

// Lanes returns the number of receivers.
func (o *Outbox) Lanes() int { return len(o.buffers) }

// Add appends a record to the first lane.
func (o *Outbox) Add(key, value []byte) error { return o.AddTo(0, key, value) }

// AddTo appends a record to a lane.
func (o *Outbox) AddTo(lane int, key, value []byte) error {
	buffer := binary.AppendUvarint(binary.AppendUvarint(o.buffers[lane], uint64(len(key))), uint64(len(value)))
	o.buffers[lane] = append(append(buffer, key...), value...)
	if len(o.buffers[lane]) < o.extentSize {
		return nil
	}
	return o.flush(lane)
}

func (o *Outbox) flush(lane int) error {
	if len(o.buffers[lane]) == 0 {
		return nil
	}
	extent, err := o.dock.write(o.buffers[lane])
	o.shipment.Lanes[lane], o.buffers[lane] = append(o.shipment.Lanes[lane], extent), o.buffers[lane][:0]
	return err
}
