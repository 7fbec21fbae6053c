// Package runs keeps records in key order, in memory or on disk: it sorts them, merges them and looks them up.
//
// A [Sorter] sorts a buffer of records at a time into a run, a [Merger] reads runs as one, and a [Feed] makes blocks
// of that. A [Spool] is one run in order of arrival, and a [Dictionary] one that can be searched.
//
// A record is a key and a value. Keys compare bytewise, and none may be a proper prefix of another. Records with
// equal keys always keep the order in which they came.
package runs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/fetch"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// mostBytes bounds what is addressed with 32 bits.
const mostBytes = math.MaxInt32

var errTooLarge = errors.New("a row, or a block of rows, takes more than 2 GiB; " +
	"shorten the rows or lower --row-set-size")

// A record starts with the sizes of its key and its value: a byte each, or longHeader and four bytes each.
const (
	longHeader      = 0xFF
	shortHeaderSize = 2
	longHeaderSize  = 9
)

// Records is a list of records, back to back. Its zero value is empty.
type Records struct {
	data  []byte
	count int
}

// Add appends a copy of a record.
func (r *Records) Add(key, value []byte) {
	if size := longHeaderSize + len(key) + len(value); cap(r.data)-len(r.data) < size {
		r.data = slices.Grow(r.data, size)
	}
	r.data = appendRecord(r.data, key, value)
	r.count++
}

// AddNumbered is Add for a value that is to follow a number, as a uvarint.
func (r *Records) AddNumbered(key []byte, number uint64, value []byte) {
	if size := longHeaderSize + len(key) + binary.MaxVarintLen64 + len(value); cap(r.data)-len(r.data) < size {
		r.data = slices.Grow(r.data, size)
	}
	data := appendHeader(r.data, len(key), (bits.Len64(number|1)+6)/7+len(value))
	r.data = append(binary.AppendUvarint(append(data, key...), number), value...)
	r.count++
}

func appendRecord(dst, key, value []byte) []byte {
	return append(append(appendHeader(dst, len(key), len(value)), key...), value...)
}

func appendHeader(dst []byte, keySize, valueSize int) []byte {
	if keySize < longHeader && valueSize <= math.MaxUint8 {
		return append(dst, byte(keySize), byte(valueSize))
	}
	dst = binary.LittleEndian.AppendUint32(append(dst, longHeader), uint32(keySize))
	return binary.LittleEndian.AppendUint32(dst, uint32(valueSize))
}

// set makes a record the only one.
func (r *Records) set(key, value []byte) *Records {
	r.Reset()
	r.Add(key, value)
	return r
}

// Len returns the number of records.
func (r *Records) Len() int { return r.count }

// Sorted returns the records in key order. They last until the list changes.
func (r *Records) Sorted() *Range {
	sorted := &Range{pieces: [][]byte{r.data}, count: r.count}
	sorted.arrange()
	return sorted
}

// Size returns the bytes that the records take.
func (r *Records) Size() int { return len(r.data) }

// Each visits the records in order.
func (r *Records) Each(visit func(key, value []byte) error) error {
	for data := r.data; len(data) > 0; {
		key, value, end := bounds(data)
		if err := visit(data[key:value], data[value:end]); err != nil {
			return err
		}
		data = data[end:]
	}
	return nil
}

// Reset empties the list, and keeps its memory.
func (r *Records) Reset() { r.data, r.count = r.data[:0], 0 }

// bounds returns where the key of the record at the start of data begins, where its value begins, and its end.
func bounds(data []byte) (key, value, end int) {
	key, keySize, valueSize := shortHeaderSize, int(data[0]), int(data[1])
	if keySize == longHeader {
		key = longHeaderSize
		keySize, valueSize = int(binary.LittleEndian.Uint32(data[1:])), int(binary.LittleEndian.Uint32(data[5:]))
	}
	return key, key + keySize, key + keySize + valueSize
}

func keyOf(data []byte) []byte {
	key, value, _ := bounds(data)
	return data[key:value]
}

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
	if len(c.window) > frameBytes { // the next frame's header, and where its last key is likely to be
		fetch.Bytes(c.window[:frameHeaderSize])
		fetch.Bytes(c.window[frameBytes-min(c.size/c.count, frameBytes/8) : frameBytes])
	}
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
