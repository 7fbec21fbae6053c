package runs

import (
	"bytes"
	"sort"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// Ordered finds the records on disk between which a key falls. In memory it has only the first key of each frame.
type Ordered struct {
	writer *writer
	frames []orderedFrame
	keys   []byte
}

// orderedFrame has its first key in [Ordered.keys], from the end of the one before.
type orderedFrame struct{ keyEnd, offset, size int64 }

// NewOrdered returns an empty list for about so many records and bytes. To stay near the given memory, it makes its
// frames larger.
func NewOrdered(space *spill.Space, records, size, memory int64) *Ordered {
	o := &Ordered{writer: newWriter(space, 0)}
	frames := max(memory/(spill.SizeOf[orderedFrame](1)+size/max(records, 1)), leastPages)
	o.writer.frameBytes = int(min(max(max(size, records*leastRecordBytes)/frames, pageBytes), mostExtentBytes))
	o.writer.spilled = o.list
	return o
}

// Add adds a record, whose key must be greater than the one before.
func (o *Ordered) Add(key, value []byte) error { return o.writer.addPair(key, value) }

// Finish ends the adding. From then on, any number of goroutines may search.
func (o *Ordered) Finish() error {
	run, err := o.writer.finish()
	run.space.Force(spill.SizeOf[orderedFrame](cap(o.frames)) + int64(cap(o.keys)))
	return err
}

// Len returns the number of records of a finished list.
func (o *Ordered) Len() int64 { return o.writer.run.records }

func (o *Ordered) list(data []byte, offset int64) {
	for len(data) > 0 {
		f := frame(data)
		keyAt, valueAt, _ := bounds(f.records())
		size := int64(f.size())
		o.keys = append(o.keys, f.records()[keyAt:valueAt]...)
		o.frames = append(o.frames, orderedFrame{int64(len(o.keys)), offset, size})
		data, offset = data[size:], offset+size
	}
}

func (o *Ordered) firstKey(frame int) []byte {
	switch frame {
	case len(o.frames):
		return nil
	case 0:
		return o.keys[:o.frames[0].keyEnd]
	}
	return o.keys[o.frames[frame-1].keyEnd:o.frames[frame].keyEnd]
}

// Neighbours is the last record whose key is at most a given one, and the key of the record after it. A key is nil if
// there is no such record.
type Neighbours struct{ Key, Value, NextKey []byte }

// Around returns the neighbours of a key. They may lie in the buffer, which it grows as needed.
func (o *Ordered) Around(key []byte, buffer *[]byte) (Neighbours, error) {
	next := sort.Search(len(o.frames), func(i int) bool { return bytes.Compare(o.firstKey(i), key) > 0 })
	found := Neighbours{NextKey: o.firstKey(next)}
	if next == 0 {
		return found, nil
	}
	f := o.frames[next-1]
	*buffer = resized(*buffer, int(f.size))
	if err := o.writer.run.space.Read(*buffer, f.offset); err != nil {
		return Neighbours{}, err
	}
	for data := frame(*buffer).records(); len(data) > 0; {
		keyAt, valueAt, end := bounds(data)
		if bytes.Compare(data[keyAt:valueAt], key) > 0 {
			found.NextKey = data[keyAt:valueAt]
			break
		}
		found.Key, found.Value, data = data[keyAt:valueAt], data[valueAt:end], data[end:]
	}
	return found, nil
}
