package hashed

import (
	"math"
	"slices"

	"github.com/sluice-etl/sluice/runtime/value"
)

// slim is the state of [Rows] that take half their pages, since their keys have no cells. That lasts while each key is
// a word a little above the one before, as in most tables that are in the order of their ids. The other half is set
// aside, but not touched.
type slim struct {
	// keyed is 0 while they are slim, and then 1.
	keyed uint
	// steps has the distance of each key from the one before, page by page, and last the key of the last row.
	steps      [][]uint16
	last       uint64
	lastIsWord bool
}

// storeKeys gives the keys their cells, unless they have them.
func (r *Rows) storeKeys() {
	if r.keyed != 0 {
		return
	}
	n := uint(r.Len())
	for word := range r.keysBackward {
		*r.cell(2 * n) = *r.cell(n)
		r.cell(2*n+1).set(word, wordMark<<56)
		n--
	}
	if r.pages != nil {
		*r.cell(1) = Cell{}
	}
	r.keyed, r.steps = 1, nil
}

func (r *Rows) keysBackward(yield func(word uint64) bool) {
	word := r.last
	for _, page := range slices.Backward(r.steps) {
		for _, step := range slices.Backward(page) {
			if !yield(word) {
				return
			}
			word -= uint64(step)
		}
	}
}

// addSlim adds rows from the first on for as long as they can be slim, up to the end of a page. It returns the next.
func (r *Rows) addSlim(keys []Cell, rows []byte, edges []int, first int) (next int) {
	if r.count%pageRows == 0 || r.steps == nil {
		r.steps = append(r.steps, make([]uint16, 0, min(r.count, pageRows)))
	}
	steps, last, skips := r.steps[len(r.steps)-1], r.last, r.SkipsRepeats
	free := r.pages[r.count/(2*pageRows)][r.count%(2*pageRows):][:r.room-r.count]
	added := 0
	if next = first; skips && r.count > 1 && edges[first] == edges[len(keys)] {
		before := len(steps)
		steps, last, next = appendSteps(steps, last, keys[:min(len(keys), first+len(free))], first)
		added = len(steps) - before // their cells are empty as they are, and stay untouched
		r.Skipped += int64(next - first - added)
	}
	for ; next < len(keys) && added < len(free); next++ {
		word, kind := keys[next].words()
		step, isFirst := word-last, r.count+added == 1
		follows := step <= math.MaxUint16 && (int64(word) > int64(last) || step == 0 && skips)
		if kind>>56 != wordMark || !isFirst && !follows {
			break
		}
		if isFirst {
			r.lowest = int64(word)
		} else if step == 0 {
			r.Skipped++
			continue
		}
		if row := value.View(rows[edges[next]:edges[next+1]]); value.IsLoadable(row) {
			free[added].set(value.LoadWords(row))
		} else if !r.setRow(&free[added], rows[edges[next]:edges[next+1]]) {
			break
		}
		steps, last, added = append(steps, uint16(step)), word, added+1
	}
	if added > 0 {
		r.steps[len(r.steps)-1], r.count = steps, r.count+added
		r.last, r.lastIsWord, r.highest = last, true, int64(last)
	}
	return next
}

// appendSteps appends those of the keys from next on that are not 0, as long as the keys follow each other. Repeats
// come at random, so there is no branch on them.
func appendSteps(steps []uint16, last uint64, keys []Cell, next int) (_ []uint16, newLast uint64, end int) {
	count := len(steps)
	steps = slices.Grow(steps, len(keys)-next)[:count+len(keys)-next]
	for ; next < len(keys); next++ {
		word, kind := keys[next].words()
		step := word - last
		if kind>>56 != wordMark || step > math.MaxUint16 || int64(word) < int64(last) {
			break
		}
		steps[count], last = uint16(step), word
		count += int(-step >> 63)
	}
	return steps[:count], last, next
}

// markSteps is for rows that are slim.
func (r *Rows) markSteps(marks []mark) {
	if r.Len() == 0 {
		return
	}
	at, bits := -uint64(r.steps[0][0]), uint32(0) // the first key has no step
	for _, page := range r.steps {
		for _, step := range page {
			before := at / 32
			if at += uint64(step); at/32 != before {
				bits = 0
			}
			bits |= 1 << (at % 32)
			marks[at/32].bits = bits
		}
	}
}
