package runs

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"sort"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// Dictionary finds records on disk by key. Each key starts with an eight-byte hash of the rest of it.
//
// In memory it has only a directory of its frames, and a Bloom filter that spares most reads for absent keys.
type Dictionary struct {
	writer    *writer
	directory []page
	filter    []uint64
}

// page is the directory's entry for one frame.
type page struct {
	lastHash     uint64
	offset, size int64
}

const (
	pageBytes  = 1 << 10
	leastPages = 256
	// A filter has a word for every few keys. With too many in each, it says yes to everything.
	keysPerWord     = 5
	mostKeysPerWord = 40
)

// NewDictionary returns an empty dictionary for about so many records and bytes. To stay near the given memory,
// it makes its frames larger and its filter coarser.
func NewDictionary(space *spill.Space, records, size, memory int64) *Dictionary {
	d := &Dictionary{writer: newWriter(space, 0)}
	pages := max(memory/4/spill.SizeOf[page](1), leastPages)
	d.writer.frameBytes = int(min(max(max(size, records*leastRecordBytes)/pages, pageBytes), mostExtentBytes))
	d.writer.spilled = d.list
	for words := min(records/keysPerWord+1, memory/8); d.filter == nil && words > records/mostKeysPerWord; words /= 2 {
		d.filter, _ = spill.TryMake[uint64](space, int(words))
	}
	return d
}

// Add adds a record, whose key must be greater than the one before.
func (d *Dictionary) Add(key, value []byte) error {
	if d.filter != nil {
		word, marks := d.marks(hashOf(key))
		*word |= marks
	}
	return d.writer.addPair(key, value)
}

// Finish ends the adding. From then on, any number of goroutines may search.
func (d *Dictionary) Finish() error {
	run, err := d.writer.finish()
	run.space.Force(spill.SizeOf[page](cap(d.directory)))
	return err
}

func (d *Dictionary) list(data []byte, offset int64) {
	for len(data) > 0 {
		f := frame(data)
		size := int64(f.size())
		d.directory = append(d.directory, page{hashOf(f.lastKey()), offset, size})
		data, offset = data[size:], offset+size
	}
}

func hashOf(key []byte) uint64 { return binary.BigEndian.Uint64(key) }

// marks returns the word of the filter for a hash, and its bits there. They avoid the lowest bits of the hash,
// which choose its segment.
func (d *Dictionary) marks(hash uint64) (word *uint64, marks uint64) {
	i, _ := bits.Mul64(hash, uint64(len(d.filter)))
	return &d.filter[i], 1<<(hash>>8&63) | 1<<(hash>>14&63) | 1<<(hash>>20&63) | 1<<(hash>>26&63)
}

// MayHave reports false for most hashes that no key starts with.
func (d *Dictionary) MayHave(hash uint64) bool {
	if d.filter == nil {
		return true
	}
	word, marks := d.marks(hash)
	return *word&marks == marks
}

// Find returns the value of a key. It lies in the buffer, which Find grows as needed.
func (d *Dictionary) Find(key []byte, buffer *[]byte) (value []byte, found bool, err error) {
	hash := hashOf(key)
	first := sort.Search(len(d.directory), func(i int) bool { return d.directory[i].lastHash >= hash })
	for _, p := range d.directory[first:] {
		*buffer = resized(*buffer, int(p.size))
		if err := d.writer.run.space.Read(*buffer, p.offset); err != nil {
			return nil, false, err
		}
		for data := frame(*buffer).records(); len(data) > 0; {
			keyAt, valueAt, end := bounds(data)
			if hashOf(data[keyAt:]) == hash && bytes.Equal(data[keyAt:valueAt], key) {
				return data[valueAt:end], true, nil
			}
			data = data[end:]
		}
		if p.lastHash > hash {
			break
		}
	}
	return nil, false, nil
}

// Len returns the number of records of a finished dictionary.
func (d *Dictionary) Len() int64 { return d.writer.run.records }

// Combine makes one dictionary of several, which it frees. Of records with the same key, the last one stays.
func Combine(all []*Dictionary, memory int64) (*Dictionary, error) {
	space := all[0].writer.run.space
	runs := make([]*sortedRun, len(all))
	for i, old := range all {
		runs[i] = &old.writer.run
		spill.Free(space, old.filter)
		space.Force(-spill.SizeOf[page](cap(old.directory)))
		old.filter, old.directory = nil, nil
	}
	m := newMerger(space.Run, runs)
	d := NewDictionary(space, m.Records, m.Bytes, memory)
	var heldKey, heldValue []byte
	err := m.Each(func(key, value []byte) (err error) {
		if heldKey != nil && !bytes.Equal(key, heldKey) {
			err = d.Add(heldKey, heldValue)
		}
		heldKey, heldValue = append(heldKey[:0], key...), append(heldValue[:0], value...)
		return err
	})
	if err == nil && heldKey != nil {
		err = d.Add(heldKey, heldValue)
	}
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		run.free()
	}
	return d, d.Finish()
}
