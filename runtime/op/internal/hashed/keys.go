// Package hashed holds the keys of a block's rows, and the hash tables that they are looked up in.
//
// A step's keys are split by hash into segments, each with a table of its own, so that workers can be in different
// segments at once.
package hashed

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Cell holds a string of bytes in a fixed size. Its last byte is the length of a short string, which precedes it
// padded with zeros, or else one of the marks below.
type Cell [16]byte

const (
	mostInline = value.MostShort
	// wordMark ends a cell of eight bytes, such as those of an int64.
	wordMark = 8
	// voidMark ends a key that equals none, not even itself. A [Table] takes none.
	voidMark = 0xFD
	nullMark = 0xFE
	// longMark ends a cell that has a hash in its first word, and in its second the offset of a length and the
	// bytes in some other memory.
	longMark = 0xFF
)

func (c *Cell) words() (low, high uint64) {
	return binary.LittleEndian.Uint64(c[:]), binary.LittleEndian.Uint64(c[8:])
}

// hashedWords leaves out where a long string is.
func (c *Cell) hashedWords() (low, high uint64) {
	low, high = c.words()
	if high>>56 == longMark {
		high = 0
	}
	return low, high
}

func (c *Cell) is(low, high uint64) bool {
	ownLow, ownHigh := c.words()
	return (ownLow^low)|(ownHigh^high) == 0
}

func (c *Cell) set(low, high uint64) {
	binary.LittleEndian.PutUint64(c[:], low)
	binary.LittleEndian.PutUint64(c[8:], high)
}

func (c *Cell) setLong(hash uint64, offset int) { c.set(hash, longMark<<56|uint64(offset)) }

// Null reports whether the cell holds nothing, not even an empty string.
func (c *Cell) Null() bool { return c[mostInline] == nullMark }

// SetNull makes the cell null.
func (c *Cell) SetNull() { c.set(0, nullMark<<56) }

func (c *Cell) bytes(long []byte) []byte {
	switch mark := c[mostInline]; mark {
	case nullMark:
		return nil
	case longMark:
		at := binary.LittleEndian.Uint64(c[8:]) << 8 >> 8
		return long[at+8:][:binary.LittleEndian.Uint64(long[at:])]
	default:
		return c[:mark]
	}
}

// Scheme is how one step hashes its keys and divides them. Its seeds are random, so no input is slow in every run.
type Scheme struct {
	seeds [3]uint64
	long  maphash.Seed
	// Segments is a power of two, and at most the rows in a block.
	Segments int
}

const mostSegments = 32

// NewScheme returns a scheme with enough segments to keep the run's workers apart.
func NewScheme(run *engine.Run) *Scheme {
	seeds := [3]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64() | 1}
	s := &Scheme{seeds: seeds, long: maphash.MakeSeed(), Segments: 1}
	for run.Threads > 1 && s.Segments < 4*run.Threads && 2*s.Segments <= min(mostSegments, run.RowSetSize) {
		s.Segments *= 2
	}
	return s
}

// Hash returns the hash of a key.
func (s *Scheme) Hash(key *Cell) uint64 { return s.mix(key.hashedWords()) }

func (s *Scheme) mix(low, high uint64) uint64 {
	high, low = bits.Mul64(low^s.seeds[0], high^s.seeds[1])
	high, low = bits.Mul64(low^high, s.seeds[2])
	return high ^ low
}

// Fields builds a key of several fields. Unlike a row, it does not tell the two zeros of a float apart.
type Fields struct{ record.Encoder }

// Float adds a float.
func (p *Fields) Float(v float64, null bool) {
	if v == 0 {
		v = 0
	}
	p.Encoder.Float(v, null)
}

// Keys collects one key for each row of a block. A step gives all its keys in the same one of three ways:
//
//	keys.String(v, null)                 // a single string
//	keys.Int(v, null)                    // a single int64
//	keys.Fields.Int(v, null); keys.End() // any number of fields
//
// Null equals null, and nothing else.
type Keys struct {
	Fields Fields

	scheme   *Scheme
	cells    []Cell
	long     []byte
	segments [][]Ref
}

// Ref refers to a row's key. Its upper half is that of the key's hash, and its lower half the index of the row.
type Ref uint64

// Row returns the index of the key's row.
func (r Ref) Row() int { return int(uint32(r)) }

// NewKeys returns an empty list of keys.
func (s *Scheme) NewKeys() Keys { return Keys{scheme: s, segments: make([][]Ref, s.Segments)} }

// String adds a key that is a single string.
func (k *Keys) String(v string, null bool) {
	switch {
	case null:
		k.add(0, nullMark<<56)
	case value.IsLoadable(v):
		k.add(value.LoadWords(v))
	case len(v) <= mostInline:
		k.add(value.ShortWords(v))
	default:
		k.add(maphash.String(k.scheme.long, v), longMark<<56|uint64(len(k.long)))
		k.long = append(binary.LittleEndian.AppendUint64(k.long, uint64(len(v))), v...)
	}
}

// Int adds a key that is a single int64. It is held as its eight bytes, the lowest first.
func (k *Keys) Int(v int64, null bool) { k.add(intWords(v, null)) }

func intWords(v int64, null bool) (low, high uint64) {
	if null {
		return 0, nullMark << 56
	}
	return uint64(v), wordMark << 56
}

// End adds the key in Fields, which may have no fields.
func (k *Keys) End() {
	k.String(value.View(k.Fields.Bytes()), false)
	k.Fields.Reset()
}

func (k *Keys) add(low, high uint64) {
	k.cells = append(k.cells, Cell{})
	k.cells[len(k.cells)-1].set(low, high)
}

// Void makes the last key one that equals none.
func (k *Keys) Void() { k.VoidAt(len(k.cells) - 1) }

// VoidAt is Void for any row.
func (k *Keys) VoidAt(row int) { k.cells[row].set(0, voidMark<<56) }

// Word returns a row's key as a number, if it is of eight bytes.
func (k *Keys) Word(row int) (word uint64, isWord bool) {
	word, kind := k.cells[row].words()
	return word, kind>>56 == wordMark
}

// IsVoid reports whether a row's key is void. At must not be asked for such a key.
func (k *Keys) IsVoid(row int) bool { return k.cells[row][mostInline] == voidMark }

// Reset empties the list.
func (k *Keys) Reset() { k.cells, k.long = k.cells[:0], k.long[:0] }

// Len returns the number of keys.
func (k *Keys) Len() int { return len(k.cells) }

// At returns a row's key.
func (k *Keys) At(row int) Key {
	cell := &k.cells[row]
	return Key{cell.bytes(k.long), cell.Null()}
}

// Hash returns the hash of a row's key.
func (k *Keys) Hash(row int) uint64 { return k.scheme.Hash(&k.cells[row]) }

// Route returns the rows of each segment, in order, but for those with a void key.
func (k *Keys) Route() [][]Ref {
	k.clearRoutes()
	for row := range k.cells {
		if !k.IsVoid(row) {
			k.route(row, k.scheme.Hash(&k.cells[row]))
		}
	}
	return k.segments
}

func (k *Keys) clearRoutes() {
	for i := range k.segments {
		k.segments[i] = k.segments[i][:0]
	}
}

func (k *Keys) route(row int, hash uint64) {
	segment := &k.segments[hash&uint64(len(k.segments)-1)]
	*segment = append(*segment, Ref(hash>>32<<32|uint64(row)))
}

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
