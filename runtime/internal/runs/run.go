package runs

import (
	"bytes"
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// sortedRun is a sequence of records in key order. It is cut into frames of a few records, whose headers let a
// merge skip ahead, and stored in extents of whole frames.
type sortedRun struct {
	space          *spill.Space
	extents        []extent
	records, bytes int64
	largestFrame   int
}

// extent is in memory if it has data, and otherwise in the file.
type extent struct {
	data         []byte
	offset, size int64
}

// A frame's header holds three 32-bit numbers: its size, its count of records and the offset of the last.
const (
	frameHeaderSize = 12
	frameBytes      = 2 << 10
	// A record counts as at least this much of its frame, which bounds the frame's count too.
	leastRecordBytes = 32
)

type frame []byte

func (f frame) size() int  { return int(binary.LittleEndian.Uint32(f)) }
func (f frame) count() int { return int(binary.LittleEndian.Uint32(f[4:])) }
func (f frame) lastKey() []byte {
	return keyOf(f[binary.LittleEndian.Uint32(f[8:]):])
}
func (f frame) records() []byte { return f[frameHeaderSize:f.size()] }

func (r *sortedRun) free() {
	for _, e := range r.extents {
		if e.data != nil {
			spill.Free(r.space, e.data)
		} else {
			r.space.Discard(e.offset, e.size)
		}
	}
	r.extents = nil
}

// resident returns the bytes of the run that are in memory.
func (r *sortedRun) resident() (size int64) {
	for _, e := range r.extents {
		size += int64(len(e.data))
	}
	return size
}

func (r *sortedRun) spilled() bool { return r.resident() < r.bytes }

// evict moves the run to the file.
func (r *sortedRun) evict() error {
	for i := range r.extents {
		if e := &r.extents[i]; e.data != nil {
			offset, err := r.space.Write(e.data)
			if err != nil {
				return err
			}
			spill.Free(r.space, e.data)
			e.data, e.offset = nil, offset
		}
	}
	return nil
}

// readBytes is how much of a spilled run is read at once.
const readBytes = 32 << 10

// cursor reads a run frame by frame.
type cursor struct {
	run *sortedRun
	// extent and done give the place of the first frame that is not in window.
	extent int
	done   int64
	window []byte
	buffer []byte
	// borrowed is set while window lies in buffer, and so does not outlast the next frame.
	borrowed bool

	// The current frame, and those of its records that are left to take.
	lastKey     []byte
	count, size int
	rest        []byte
	left        int

	// rank breaks ties between runs, and taken collects the run's share of a range.
	rank  int
	taken [][]byte
}

// advance moves to the next frame, and reports whether there is one.
func (c *cursor) advance() (bool, error) {
	if len(c.window) == 0 {
		if c.extent == len(c.run.extents) {
			return false, nil
		}
		if err := c.load(); err != nil {
			return false, err
		}
	}
	f := frame(c.window)
	c.rest, c.lastKey, c.count, c.size = f.records(), f.lastKey(), f.count(), f.size()
	c.window, c.left = c.window[c.size:], c.count
	return true, nil
}

func (c *cursor) load() (err error) {
	e := &c.run.extents[c.extent]
	c.window, c.borrowed = e.data, e.data == nil
	if c.borrowed {
		if c.buffer == nil {
			c.buffer = spill.Make[byte](c.run.space, c.run.bufferBytes())
		}
		data := c.buffer[:min(int64(len(c.buffer)), e.size-c.done)]
		err = c.run.space.Read(data, e.offset+c.done)
		c.window = wholeFrames(data)
	}
	c.done += int64(len(c.window))
	if c.done == e.size {
		c.extent, c.done = c.extent+1, 0
	}
	return err
}

func (r *sortedRun) bufferBytes() int { return max(int(min(readBytes, r.bytes)), r.largestFrame) }

func wholeFrames(data []byte) []byte {
	end := 0
	for len(data)-end > frameHeaderSize {
		size := frame(data[end:]).size()
		if size <= frameHeaderSize || size > len(data)-end {
			break
		}
		end += size
	}
	return data[:end]
}

func (c *cursor) close() {
	spill.Free(c.run.space, c.buffer)
	c.buffer = nil
}

// before reports whether the cursor's frame ends before the other's.
func (c *cursor) before(other *cursor) bool {
	order := bytes.Compare(c.lastKey, other.lastKey)
	return order < 0 || order == 0 && c.rank < other.rank
}
