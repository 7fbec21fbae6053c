package join

import (
	"math"
	"math/bits"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

// Some left rows may make any number of pairs. The worker that has them cuts those into blocks, and carries each.

// boundary is where a block of pairs starts.
type boundary struct {
	visit int
	// match counts those of the left row that earlier blocks have had.
	match int
	// passed counts the left rows that earlier blocks have passed over.
	passed int
}

// takeAhead is the commit of a block of left rows whose pairs go straight on.
func (r *Reader[L]) takeAhead(leader *engine.Block, w *LeftWriter[L]) error {
	j, b := r.join, r.block
	w.findGaps()
	r.lefts, r.gaps = w.rows, w.gaps
	r.match(&w.Keys)
	blocks := r.start()
	leader.Enter(&j.aheadTurnstile)
	first := r.claim(blocks)
	leader.Leave(&j.aheadTurnstile)
	leader.Later(func() error {
		for n := range blocks {
			if n > 0 {
				r.fill()
			}
			if b.Number = first + n; !j.ahead.Carry(leader, b) {
				break
			}
		}
		return nil
	})
	return nil
}

// next fills the block from the left rows that have waited, and after those with the right rows that are alone.
func (r *Reader[L]) next() bool {
	j, b := r.join, r.block
	if r.rest.visit < len(r.visits) {
		b.Number++
		r.fill()
		return true
	}
	j.mu.Lock()
	turn := j.turns
	j.turns++
	records, more, err := r.takeWaiting()
	j.mu.Unlock()
	if err != nil {
		b.Abandon(j.step, err)
	}
	var blocks int64
	if more {
		b.Bytes = r.matchWaited(records)
		blocks = r.start()
	}
	b.EnterAs(&j.turnstile, turn)
	defer b.Leave(&j.turnstile)
	if !more {
		blocks = r.fillUnmatched()
	}
	b.Number = r.claim(blocks)
	return blocks > 0
}

// takeWaiting takes about as many left rows as make one block of pairs. A worker that had many blocks to make would
// keep the others waiting behind them.
func (r *Reader[L]) takeWaiting() (records exchange.Records, more bool, err error) {
	const leastRough = 256 // which is a few times what a batch can be off by
	j := r.join
	rows := max(r.mostRows/j.right.rows.MeanMatches()*3/4, 1)
	if rows >= leastRough && !j.left.mayHaveGaps() {
		more, err = j.waiting.Take(&r.batch, rows)
		return r.batch.Each, more, err
	}
	more, err = j.copyWaiting(&r.waited, rows)
	return r.waited.Each, more, err
}

// copyWaiting takes at most so many records, one by one.
func (j *Join[L]) copyWaiting(into *runs.Records, rows int) (more bool, err error) {
	into.Reset()
	if j.taken == j.waited.Len() {
		if more, err = j.waiting.Next(&j.waited); !more {
			j.taken = j.waited.Len()
			return false, err
		}
		j.taken = 0
	}
	end := min(j.taken+rows, j.waited.Len())
	const mostLeftOut = 1 << 24 // which leaves the rows of a block their positions
	for leftOut := 0; j.taken < end && leftOut < mostLeftOut; j.taken++ {
		key, row := j.waited.At(j.taken)
		into.Add(key, row)
		leftOut += gapIn(key, row)
	}
	return true, nil
}

// gapIn returns the number of rows that a record leaves out, or 0 if it is a row.
func gapIn(key, value []byte) int {
	if string(key) != gapKey {
		return 0
	}
	rows, _ := cutNumber(value)
	return int(rows)
}

// matchWaited decodes only the rows that make pairs. It returns the number of records.
func (r *Reader[L]) matchWaited(records exchange.Records) (count int64) {
	r.keys.Reset()
	r.encoded, r.gaps = r.encoded[:0], r.gaps[:0]
	leftOut := 0
	_ = records(func(key, row []byte) error { // which has no error of its own
		count++
		if gap := gapIn(key, row); gap > 0 {
			leftOut += gap
			return nil
		}
		addKey(&r.keys, key)
		r.encoded, r.gaps = append(r.encoded, row), append(r.gaps, leftOut)
		return nil
	})
	r.gaps, r.lefts = append(r.gaps, leftOut), slices.Grow(r.lefts[:0], len(r.encoded))[:len(r.encoded)]
	r.match(&r.keys)
	for _, left := range r.visits {
		r.decoder.Reset(r.encoded[left])
		r.join.def.Decode(&r.decoder, &r.lefts[left])
	}
	return count
}

// match finds the matches of the left rows.
func (r *Reader[L]) match(keys *Keys) {
	lefts := r.lefts
	if r.visits, r.rest = r.visits[:0], (boundary{}); len(lefts) == 0 {
		return
	}
	r.firsts = r.join.right.rows.Find(r.firsts, keys)
	visits, count := slices.Grow(r.visits, len(lefts))[:len(lefts)], 0
	var always int32
	if r.leftCounters == nil {
		always = 1
	}
	for i, first := range r.firsts { // matches come at random, so there is no branch on them
		visits[count] = int32(i)
		count += int(uint32(-(first | always)) >> 31)
	}
	r.visits = visits[:count]
	r.join.right.rows.FetchMatches(r.firsts)
}

// start fills the first block of the left rows, and returns how many they make.
func (r *Reader[L]) start() (blocks int64) {
	if len(r.lefts)+r.gaps.before(len(r.lefts)) == 0 {
		return 0
	}
	r.fill()
	blocks = 1
	for rest := r.rest; rest.visit < len(r.visits); blocks++ {
		rest, _ = r.cut(rest, false)
	}
	return blocks
}

// claim follows match, in the order of the left rows. It marks their matches, and returns the number of their first
// block.
func (r *Reader[L]) claim(blocks int64) (first int64) {
	j, table := r.join, r.join.right.rows
	r.fresh = slices.Grow(r.fresh[:0], len(r.lefts))[:len(r.lefts)]
	matched, firsts, fresh, repeats := j.matched, r.firsts, r.fresh, table.HasRepeats()
	for _, left := range r.visits {
		n := firsts[left]
		isFresh := matched[n>>6]>>(n&63)&1 == 0
		fresh[left] = isFresh
		matched[n>>6] |= 1 << (n & 63)
		if repeats && isFresh {
			for _, n := range table.Matches(firsts, int(left)) {
				matched[n>>6] |= 1 << (n & 63)
			}
		}
	}
	j.blocks += blocks
	return j.blocks - blocks
}

func (r *Reader[L]) fill() {
	r.pairs, r.rows = r.pairs[:0], r.rows[:0]
	before := r.rest.passed
	r.rest, r.block.Rows = r.cut(r.rest, true)
	r.passed = r.rest.passed - before
}

// cut finds the end of the block that starts at a boundary, and its number of rows. With keep, it lists its pairs.
//
// A left row counts toward the size of the block from its second pair on, since the first adds nothing to what the
// worker held. So joins in a row do not multiply the size.
func (r *Reader[L]) cut(at boundary, keep bool) (end boundary, rows int) {
	table, room, longRows := r.join.right.rows, r.join.run.BlockBytes(), r.hasLongRows()
	pairs, passed, size := 0, at.passed, 0
	if !table.HasRepeats() && !longRows && at.visit < len(r.visits) { // each visit is one pair
		visits := r.visits[at.visit:min(len(r.visits), at.visit+r.mostRows)]
		if keep {
			r.listSingles(visits, at.visit+at.passed)
		}
		last := int(visits[len(visits)-1])
		pairs, at.visit = len(visits), at.visit+len(visits)
		passed = last - (at.visit - 1) + r.gaps.before(last)
	}
	for at.visit < len(r.visits) && pairs < r.mostRows && size < room {
		left := r.visits[at.visit]
		matches := table.Matches(r.firsts, int(left))
		taken := matches[at.match:min(len(matches), at.match+r.mostRows-pairs)]
		if len(taken) > 1 || longRows {
			taken, size = r.fitting(taken, left, size, longRows)
		}
		passed = int(left) - at.visit + r.gaps.before(int(left))
		for i := 0; keep && i < len(taken); i++ {
			p := pair{left: left, right: taken[i]}
			if at.match+i == 0 && p.right != 0 {
				p.matches = int32(len(matches))
			}
			r.pairs, r.rows = append(r.pairs, p), append(r.rows, pairs+i+passed-at.passed)
		}
		if pairs, at.match = pairs+len(taken), at.match+len(taken); at.match == len(matches) {
			at.visit, at.match = at.visit+1, 0
		}
	}
	if at.visit == len(r.visits) {
		passed = len(r.lefts) - len(r.visits) + r.gaps.before(len(r.lefts))
	}
	rows, at.passed = pairs+passed-at.passed, passed
	return at, rows
}

// listSingles lists the one pair of each of some left rows. Earlier blocks have had so many rows.
func (r *Reader[L]) listSingles(visits []int32, before int) {
	pairs, rows := slices.Grow(r.pairs[:0], len(visits)), slices.Grow(r.rows[:0], len(visits))
	firsts, gaps := r.firsts, r.gaps
	for _, left := range visits {
		right, row := firsts[left], int(left)+gaps.before(int(left))-before
		pairs, rows = append(pairs, pair{left, right, min(right, 1)}), append(rows, row)
	}
	r.pairs, r.rows = pairs, rows
}

// fitting returns as many of a left row's matches as a block of some size has room for, and its size with them.
func (r *Reader[L]) fitting(matches []int32, left int32, size int, longRows bool) (taken []int32, newSize int) {
	room, leftBytes := r.join.run.BlockBytes(), r.sizeOf(left)
	if all := size + (len(matches)-1)*leftBytes; !longRows && all < room {
		return matches, all
	}
	for i, n := range matches {
		if size += min(i, 1) * leftBytes; longRows && n != 0 {
			size += len(r.join.right.rows.Row(n))
		}
		if size >= room {
			return matches[:i+1], size
		}
	}
	return matches, size
}

// hasLongRows reports whether a block of right rows can be too large.
func (r *Reader[L]) hasLongRows() bool {
	return r.join.right.longest*int64(r.mostRows) > int64(r.join.run.BlockBytes())
}

func (r *Reader[L]) sizeOf(left int32) int {
	j := r.join
	if j.def.TextBytes == nil {
		return j.leftBytes
	}
	return j.leftBytes + j.def.TextBytes(&r.lefts[left])
}

// fillUnmatched fills the block with the next right rows that have no match. It returns 1, or 0 if there are none.
func (r *Reader[L]) fillUnmatched() (blocks int64) {
	j, table, room := r.join, r.join.right.rows, r.join.run.BlockBytes()
	r.pairs, r.rows, r.visits, r.rest, r.passed = r.pairs[:0], r.rows[:0], r.visits[:0], boundary{}, 0
	if r.passesOverRight {
		return r.passOverUnmatched()
	}
	for size := 0; int(j.checked) < table.Len() && len(r.pairs) < r.mostRows && size < room; {
		j.checked++
		if n := j.checked; j.matched[n>>6]>>(n&63)&1 == 0 {
			r.pairs, r.rows = append(r.pairs, pair{left: absent, right: n}), append(r.rows, len(r.pairs))
			if r.hasLongRows() {
				size += len(table.Row(n))
			}
		}
	}
	r.block.Rows = len(r.pairs)
	return int64(min(len(r.pairs), 1))
}

func (r *Reader[L]) passOverUnmatched() (blocks int64) {
	j := r.join
	if all := j.right.rows.Len(); int(j.checked) < all {
		j.checked, j.matched[0] = int32(all), j.matched[0]&^1 // which stands for no row
		j.unreported += int64(all)
		for _, word := range j.matched {
			j.unreported -= int64(bits.OnesCount64(word))
		}
	}
	r.block.Rows = int(min(j.unreported, math.MaxInt32))
	j.unreported -= int64(r.block.Rows)
	r.block.PassOver()
	return int64(min(r.block.Rows, 1))
}
