package runs

import (
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// The sizes of extents: those in memory double between the first two, and those on disk take the third.
const (
	firstExtentBytes = 16 << 10
	mostExtentBytes  = 4 << 20
	writeBytes       = 256 << 10
)

// writer builds a run from records that come in order. It keeps them in memory for as long as its space allows.
type writer struct {
	run                    sortedRun
	frameBytes, writeBytes int
	// extentBytes is the size of the next extent in memory, or 0 once the writer has gone to disk.
	extentBytes int
	// spilled, if set, is shown each extent that goes to disk.
	spilled func(data []byte, offset int64)

	buf []byte
	// The open frame, if count is not 0: its start and its last record in buf, and its weight.
	start, last, count, weight int
}

func newWriter(space *spill.Space, extentBytes int) *writer {
	return &writer{
		run: sortedRun{space: space}, frameBytes: frameBytes, writeBytes: writeBytes, extentBytes: extentBytes,
	}
}

// framedSize returns a size that is enough for some records once they are in frames.
func framedSize(bytes, count int) int {
	frames := (bytes+count*leastRecordBytes)/frameBytes + 1
	return bytes + (frames+1)*frameHeaderSize
}

func (w *writer) addAll(records *Records) error {
	if len(records.data) > mostBytes {
		return errTooLarge
	}
	for data := records.data; len(data) > 0; {
		_, _, end := bounds(data)
		if err := w.open(end); err != nil {
			return err
		}
		// All that the frame and buf have room for go in one move.
		last, room := 0, min(len(data), cap(w.buf)-len(w.buf))
		count, weight := w.count, w.weight
		for end < room && weight+max(end-last, leastRecordBytes) < w.frameBytes {
			_, _, size := bounds(data[end:])
			if end+size > room {
				break
			}
			count, weight, last, end = count+1, weight+max(end-last, leastRecordBytes), end, end+size
		}
		w.count, w.weight, w.last = count, weight, w.last+last
		w.buf, data = append(w.buf, data[:end]...), data[end:]
		w.added()
	}
	return nil
}

func (w *writer) addPair(key, value []byte) error {
	if len(key)+len(value) > mostBytes-longHeaderSize {
		return errTooLarge
	}
	if err := w.open(longHeaderSize + len(key) + len(value)); err != nil {
		return err
	}
	w.buf = appendRecord(w.buf, key, value)
	w.added()
	return nil
}

func (w *writer) add(record []byte) error {
	if err := w.open(len(record)); err != nil {
		return err
	}
	w.buf = append(w.buf, record...)
	w.added()
	return nil
}

// open readies buf for a record of at most some size.
func (w *writer) open(size int) error {
	if need := frameHeaderSize + size; cap(w.buf)-len(w.buf) < need {
		if err := w.makeRoom(need); err != nil {
			return err
		}
	}
	if w.count == 0 {
		w.start = len(w.buf)
		w.buf = w.buf[:w.start+frameHeaderSize]
	}
	w.last = len(w.buf)
	return nil
}

func (w *writer) added() {
	w.count++
	w.weight += max(len(w.buf)-w.last, leastRecordBytes)
	if w.weight >= w.frameBytes {
		w.closeFrame()
	}
}

func (w *writer) closeFrame() {
	if w.count == 0 {
		return
	}
	f := w.buf[w.start:]
	binary.LittleEndian.PutUint32(f, uint32(len(f)))
	binary.LittleEndian.PutUint32(f[4:], uint32(w.count))
	binary.LittleEndian.PutUint32(f[8:], uint32(w.last-w.start))
	w.run.records += int64(w.count)
	w.run.largestFrame = max(w.run.largestFrame, len(f))
	w.count, w.weight = 0, 0
}

func (w *writer) makeRoom(need int) error {
	if err := w.flush(); err != nil {
		return err
	}
	space := w.run.space
	if w.extentBytes > 0 {
		if buf, ok := spill.TryMake[byte](space, max(w.extentBytes, need)); ok {
			spill.Warm(buf)
			w.buf, w.extentBytes = buf[:0], min(2*w.extentBytes, mostExtentBytes)
			return nil
		}
		w.extentBytes = 0
	}
	if cap(w.buf) < need {
		spill.Free(space, w.buf)
		w.buf = spill.Make[byte](space, max(min(w.writeBytes, int(space.Minimum())), w.frameBytes, need))[:0]
	}
	return nil
}

// flush makes an extent of buf.
func (w *writer) flush() error {
	w.closeFrame()
	size := int64(len(w.buf))
	if size == 0 {
		return nil
	}
	r := &w.run
	r.bytes += size
	if w.extentBytes > 0 {
		r.extents, w.buf = append(r.extents, extent{data: w.buf, size: size}), nil
		return nil
	}
	offset, err := r.space.Write(w.buf)
	if err != nil {
		return err
	}
	if w.spilled != nil {
		w.spilled(w.buf, offset)
	}
	if last := len(r.extents) - 1; last >= 0 && r.extents[last].data == nil &&
		r.extents[last].offset+r.extents[last].size == offset {
		r.extents[last].size += size
	} else {
		r.extents = append(r.extents, extent{offset: offset, size: size})
	}
	w.buf = w.buf[:0]
	return nil
}

func (w *writer) finish() (*sortedRun, error) {
	err := w.flush()
	spill.Free(w.run.space, w.buf)
	w.buf = nil
	return &w.run, err
}
