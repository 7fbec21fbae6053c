// Package runs keeps records in key order, in memory or on disk: it sorts them, merges them and looks them up.
//
// A [Sorter] sorts a buffer of records at a time into a run, a [Merger] reads runs as one, and a [Feed] makes blocks
// of that. A [Spool] is one run in order of arrival, and a [Dictionary] one that can be searched.
//
// A record is a key and a value. Keys compare bytewise, and none may be a proper prefix of another. Records with
// equal keys always keep the order in which they came.
package runs

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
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
	if len(key) < longHeader && len(value) <= math.MaxUint8 {
		r.data = append(r.data, byte(len(key)), byte(len(value)))
	} else {
		r.data = binary.LittleEndian.AppendUint32(append(r.data, longHeader), uint32(len(key)))
		r.data = binary.LittleEndian.AppendUint32(r.data, uint32(len(value)))
	}
	r.data = append(r.data, key...)
	r.data = append(r.data, value...)
	r.count++
}

// set makes a record the only one.
func (r *Records) set(key, value []byte) *Records {
	r.Reset()
	r.Add(key, value)
	return r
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
