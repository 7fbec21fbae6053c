package hashed

import (
	"encoding/binary"
	"math"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Rows holds rows with their keys, in the order in which they came. Once it has them all, [Rows.Index] lets them be
// found. Unlike a [Table] it never moves or hashes a row twice, and it can choose its index by the keys that it has.
//
// Rows are numbered from 1, so that 0 is none.
type Rows struct {
	scheme *Scheme
	space  *spill.Space
	// Each row has a cell in pages, and then one for its key. So reading past a short string stays within a cache line.
	pages [][]Cell
	slim
	// count is the number of the last row, plus one. The pages have places for room.
	count, room int
	// long holds the keys and rows that do not fit their cells, which have the index of a piece and an offset in it.
	long [][]byte

	// If all the keys are words, they lie between these two.
	lowest, highest int64
	onlyWords       bool
	// ascend says that each key is a word, and above the one before.
	ascend bool
	// SkipsRepeats leaves out a row whose key is a word, and that of the row before. Skipped counts those.
	SkipsRepeats bool
	Skipped      int64
	// booked is the memory that is set aside for the index.
	booked int64
	index
}

const (
	// A page fills one huge page of the system. Only the first starts smaller, and grows.
	pageRows      = 1 << 16
	firstPageRows = 64
	// mostPieceBytes is the size to which the pieces of long grow.
	mostPieceBytes = 8 << 20
	// indexBytes is the most that either kind of index takes for a row.
	indexBytes = 32
)

// NewRows returns an empty list.
func NewRows(scheme *Scheme, space *spill.Space) *Rows {
	return &Rows{
		scheme: scheme, space: space, count: 1,
		lowest: math.MaxInt64, highest: math.MinInt64, onlyWords: true, ascend: true,
	}
}

// Len returns the number of rows.
func (r *Rows) Len() int { return r.count - 1 }

func (r *Rows) cell(i uint) *Cell { return &r.pages[i/(2*pageRows)][i%(2*pageRows)] }

func (r *Rows) rowAt(n int32) *Cell { return r.cell(uint(n) << (r.keyed & 1)) }

// keyAt is not for rows that are slim.
func (r *Rows) keyAt(n int32) *Cell { return r.cell(2*uint(n) + 1) }

// Add adds a row for each key, as long as there is room, and returns how many it has added. The rows lie back to back
// between the edges.
func (r *Rows) Add(keys *Keys, rows []byte, edges []int) (added int) {
	for added < len(keys.cells) && (r.count < r.room || r.makeRoom()) {
		if r.keyed == 0 {
			if added = r.addSlim(keys.cells, rows, edges, added); added < len(keys.cells) && r.count < r.room {
				r.storeKeys()
			}
			continue
		}
		key := &keys.cells[added]
		word, kind := key.words()
		isWord := kind>>56 == wordMark
		if r.SkipsRepeats && isWord && r.lastIsWord && word == r.last {
			r.Skipped, added = r.Skipped+1, added+1
			continue
		}
		r.measure(key)
		to := r.pages[r.count/pageRows][2*(r.count%pageRows):][:2]
		if to[1] = *key; kind>>56 == longMark && !r.storeLong(&to[1], word, key.bytes(keys.long)) {
			break
		}
		if !r.setRow(&to[0], rows[edges[added]:edges[added+1]]) {
			break
		}
		r.count, r.last, r.lastIsWord, added = r.count+1, word, isWord, added+1
	}
	return added
}

func (r *Rows) setRow(to *Cell, row []byte) (fits bool) {
	if len(row) > mostInline {
		return r.storeLong(to, 0, row)
	}
	to.set(value.ShortWords(value.View(row)))
	return true
}

func (r *Rows) measure(key *Cell) {
	word, kind := key.words()
	if kind>>56 != wordMark {
		r.ascend, r.onlyWords = false, r.onlyWords && kind>>56 == voidMark
		return
	}
	r.ascend = r.ascend && int64(word) > r.highest
	r.lowest, r.highest = min(r.lowest, int64(word)), max(r.highest, int64(word))
}

// NoteLeftOut lets a key that there was no room for count toward [Rows.IsDense].
func (r *Rows) NoteLeftOut(keys *Keys, i int) { r.measure(&keys.cells[i]) }

// makeRoom adds to the places in the pages.
func (r *Rows) makeRoom() bool {
	var old []Cell
	if 0 < r.room && r.room < pageRows {
		old = r.pages[0]
	}
	size := pageRows
	if r.count < pageRows {
		size = max(min(4*r.room, pageRows), firstPageRows)
	}
	forIndex := int64(size-len(old)/2) * indexBytes
	if r.count+size > math.MaxInt32 || !r.space.Reserve(forIndex) {
		return false
	}
	r.booked += forIndex
	page, fits := spill.TryMake[Cell](r.space, 2*size)
	switch {
	case !fits:
		return false
	case old != nil:
		copy(page, old)
		spill.Free(r.space, old)
		r.pages[0] = page
	default:
		r.pages = append(r.pages, page)
	}
	r.room += size - len(old)/2
	return true
}

func (r *Rows) storeLong(cell *Cell, hash uint64, data []byte) bool {
	const sizeBytes = 4
	last, need := len(r.long)-1, sizeBytes+len(data)
	if last < 0 || cap(r.long[last])-len(r.long[last]) < need {
		size := 1 << 10
		if last >= 0 {
			size = min(2*cap(r.long[last]), mostPieceBytes, int(r.space.Minimum()))
		}
		piece, fits := spill.TryMake[byte](r.space, max(size, need))
		if !fits {
			return false
		}
		spill.Warm(piece)
		r.long, last = append(r.long, piece[:0]), last+1
	}
	piece := r.long[last]
	cell.set(hash, longMark<<56|uint64(last)<<32|uint64(len(piece)))
	r.long[last] = append(binary.LittleEndian.AppendUint32(piece, uint32(len(data))), data...)
	return true
}

func (r *Rows) bytes(cell *Cell) []byte {
	if size := int(cell[mostInline]); size <= mostInline {
		return cell[:size]
	}
	return r.longBytes(cell)
}

func (r *Rows) longBytes(cell *Cell) []byte {
	if cell[mostInline] != longMark {
		return nil
	}
	_, place := cell.words()
	data := r.long[place<<8>>40][uint32(place):]
	return data[4:][:binary.LittleEndian.Uint32(data)]
}

// Row returns a row, or nil if it has been removed.
func (r *Rows) Row(n int32) []byte { return r.bytes(r.rowAt(n)) }

// Remove makes a row nil. Its key is still found.
func (r *Rows) Remove(n int32) { r.rowAt(n).SetNull() }

// Key returns the key of a row, and false if it is void. Nothing else may be using the rows.
func (r *Rows) Key(n int32) (Key, bool) {
	r.storeKeys()
	cell := r.keyAt(n)
	return Key{r.bytes(cell), cell.Null()}, cell[mostInline] != voidMark
}
