package hashed

import (
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/value"
)

// Key is a view of one key.
type Key struct {
	Bytes []byte
	Null  bool
}

// Text returns a key that was given as a string.
func (k Key) Text() (v string, null bool) { return value.View(k.Bytes), k.Null }

// Int returns a key that was given as an int64.
func (k Key) Int() (v int64, null bool) {
	if k.Null {
		return 0, true
	}
	return int64(binary.LittleEndian.Uint64(k.Bytes)), false
}

// Append appends the key in a form that gives its own length.
func (k Key) Append(dst []byte) []byte {
	if k.Null {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(k.Bytes))+1), k.Bytes...)
}

// CutKey reads what [Key.Append] wrote.
func CutKey(data []byte) (key Key, rest []byte) {
	size, at := binary.Uvarint(data)
	if size == 0 {
		return Key{Null: true}, data[at:]
	}
	end := at + int(size) - 1
	return Key{Bytes: data[at:end]}, data[end:]
}

// HashBytes is the size of the hash that starts a stored key.
const HashBytes = 8

// AppendStored appends the form in which keys are spilled and sorted: the hash, and then the key.
func (k Key) AppendStored(dst []byte, hash uint64) []byte {
	return k.Append(binary.BigEndian.AppendUint64(dst, hash))
}

// Add adds a key that was read back.
func (k *Keys) Add(key Key) { k.String(key.Text()) }

// AppendStored appends the stored form of a row's key.
func (k *Keys) AppendStored(dst []byte, row int) []byte {
	return k.At(row).AppendStored(dst, k.Hash(row))
}
