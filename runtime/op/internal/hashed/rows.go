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
	pages  [][]keyedRow
	// count is the number of the last row, plus one.
	count int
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

// keyedRow has the row first, so that reading past a short string in it stays within the cache line.
type keyedRow struct{ row, key Cell }

const (
	// A page fills one huge page of the system. Only the first starts smaller, and grows.
	pageShift     = 16
	pageRows      = 1 << pageShift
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

func (r *Rows) at(n int32) *keyedRow { return &r.pages[n>>pageShift][n&(pageRows-1)] }

// Add adds a row for each key, as long as there is room, and returns how many it has added. The rows lie back to back
// between the edges.
func (r *Rows) Add(keys *Keys, rows []byte, edges []int) (added int) {
	for added < len(keys.cells) {
		if !r.makeRoom() {
			return added
		}
		free := r.pages[r.count>>pageShift][r.count&(pageRows-1):]
		for i := 0; i < len(free) && added < len(keys.cells); {
			to, key := &free[i], &keys.cells[added]
			if r.SkipsRepeats && key[mostInline] == wordMark && *key == r.at(int32(r.count-1)).key {
				r.Skipped, added = r.Skipped+1, added+1
				continue
			}
			to.key = *key
			r.measure(key)
			if hash, _ := key.words(); key[mostInline] == longMark && !r.storeLong(&to.key, hash, key.bytes(keys.long)) {
				return added
			}
			if row := rows[edges[added]:edges[added+1]]; len(row) <= mostInline {
				to.row.set(value.ShortWords(value.View(row)))
			} else if !r.storeLong(&to.row, 0, row) {
				return added
			}
			r.count, added, i = r.count+1, added+1, i+1
		}
	}
	return added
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

// makeRoom sees to it that the next row has a place in a page.
func (r *Rows) makeRoom() bool {
	last := len(r.pages) - 1
	if r.count>>pageShift == last && r.count&(pageRows-1) < len(r.pages[last]) {
		return true
	}
	var old []keyedRow
	if last == 0 && len(r.pages[0]) < pageRows {
		old = r.pages[0]
	}
	size := pageRows
	if r.count < pageRows {
		size = max(min(4*len(old), pageRows), firstPageRows)
	}
	forIndex := int64(size-len(old)) * indexBytes
	if r.count+size > math.MaxInt32 || !r.space.Reserve(forIndex) {
		return false
	}
	r.booked += forIndex
	page, fits := spill.TryMake[keyedRow](r.space, size)
	switch {
	case !fits:
	case old != nil:
		copy(page, old)
		spill.Free(r.space, old)
		r.pages[0] = page
	default:
		r.pages = append(r.pages, page)
	}
	return fits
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
func (r *Rows) Row(n int32) []byte { return r.bytes(&r.at(n).row) }

// Remove makes a row nil. Its key is still found.
func (r *Rows) Remove(n int32) { r.at(n).row.SetNull() }

// Key returns the key of a row, and false if it is void.
func (r *Rows) Key(n int32) (Key, bool) {
	cell := &r.at(n).key
	return Key{r.bytes(cell), cell.Null()}, cell[mostInline] != voidMark
}
