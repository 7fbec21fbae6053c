package parquet

import (
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
)

// unnester turns the slots of a stretch into rows. No value is copied: a parent's column gets a code for each row, and
// the others only lose the bits of the empty parents.
type unnester struct {
	stretch
	// parents holds, for each level, the slot of it that each row lies in. It is empty until a column needs it.
	parents [][]int32
	// table holds the code of each slot of one column, or -1 for a null.
	table []int32
	// texts holds the values of each field that has an assembly.
	texts     []assembled
	assembler assembler
}

// dropsEmpty reports whether a slot without an element is no row.
func (r *Reader) dropsEmpty() bool { return len(r.path) > 0 && !r.keepsEmpty }

// bindStretch is bind for a nested source. If a slot cannot be read, the block ends before it.
func (c *cursor) bindStretch() {
	for c.slots > 0 {
		good, err := c.bindSlots()
		if err == nil {
			c.block.Rows = c.rows
			return
		}
		c.slots = good
		c.block.FailAfter(err)
	}
	c.rows, c.block.Rows = 0, 0
}

func (c *cursor) bindSlots() (good int, err error) {
	from, holds := c.span.source, c.holds
	if c.rows = c.slots; c.reader.dropsEmpty() {
		c.rows = c.filled()
	}
	c.parents = resize(c.parents, len(from.lists))
	for level := range c.parents {
		c.parents[level] = c.parents[level][:0]
	}
	for k, tracks := range c.span.group.ofField {
		col, b, own := &c.columns[k], &from.bindings[k], holds[:len(tracks)]
		if holds = holds[len(tracks):]; tracks == nil {
			*col = column{}
			continue
		}
		count := c.touches(b.level)
		if len(tracks) > 0 && b.assembly == nil {
			p := own[0].pages[0]
			holder, _ := c.holderOf(p, own[0].dictionary) // the cut has checked it
			col.point(p, holder, own[0].first, count)
		} else {
			texts := &c.texts[k]
			if done, err := c.assembler.assemble(texts, b, own, count); err != nil {
				good = c.within(b.level, done)
				return good, from.failureAt(c.lineOf(good), b, err)
			}
			col.point(&texts.page, &texts.page, 0, count)
		}
		switch {
		case b.level < len(from.lists):
			c.spread(col, count, c.parentsAt(b.level))
		case c.rows < c.slots:
			lost := col.shaped.Keep(col.present, col.first, &c.lead.filled, c.stretch.first, c.slots)
			if lost < c.slots {
				return lost, from.failure(b, errDisagree)
			}
			if col.present, col.first = &col.shaped, 0; !col.shaped.Sparse {
				col.first = col.from
			}
		}
		col.setPace(c.rows)
	}
	return c.slots, nil
}

func (c *cursor) parentsAt(level int) []int32 {
	if len(c.parents[level]) == c.rows {
		return c.parents[level]
	}
	parents := resize(c.parents[level], c.slots+1)
	parent, row := int32(-c.startsAt(level, 1)), 0
	for slot := 0; slot < c.slots; slot += 64 {
		count := min(c.slots-slot, 64)
		starts, filled := c.lead.starts[level].At(c.stretch.first+slot, count), vector.Low(count)
		if c.rows < c.slots {
			filled = c.lead.filled.At(c.stretch.first+slot, count)
		}
		for range count {
			parent += int32(starts & 1)
			parents[row] = parent
			row, starts, filled = row+int(filled&1), starts>>1, filled>>1
		}
	}
	c.parents[level] = parents[:c.rows]
	return c.parents[level]
}

// spread gives each row the value of its parent, in a column that has so many parents.
func (c *cursor) spread(col *column, count int, parents []int32) {
	table, codes := c.codesOf(col, count), pages.ResizeCodes(col.spreadCodes, len(parents))
	present := len(parents)
	if col.to-col.from == count {
		for row, parent := range parents {
			codes[row] = table[parent]
		}
		col.shaped.Sparse = false
	} else {
		col.shaped.Reset(len(parents))
		present = 0
		for first := 0; first < len(parents); first += 64 {
			some, word := parents[first:min(first+64, len(parents))], uint64(0)
			for i, parent := range some {
				code := table[parent]
				has := uint64(uint32(^code) >> 31)
				codes[present] = code
				present, word = present+int(has), word|has<<(i&63)
			}
			col.shaped.Append(word, len(some))
		}
		col.shaped.Finish()
	}
	col.present, col.first, col.from, col.to = &col.shaped, 0, 0, present
	col.coded, col.codes, col.spreadCodes, col.packed = true, codes[:present], codes, nil
}

// codesOf returns the index among the holder's values of each of a column's rows, or -1 for a null.
func (c *cursor) codesOf(col *column, rows int) []int32 {
	if col.coded && col.to-col.from == rows {
		return col.codesFrom(col.from)
	}
	c.table = resize(c.table, rows)
	for i := range c.table {
		c.table[i] = -1
	}
	var codes []int32
	if col.coded {
		codes = col.codesFrom(col.from)
	}
	for row, nth := 0, 0; row < rows; row += 64 {
		for word := col.present.Window(col.first+row, min(rows-row, 64)); word != 0; word, nth = word&(word-1), nth+1 {
			code := int32(col.from + nth)
			if col.coded {
				code = codes[nth]
			}
			c.table[row+bits.TrailingZeros64(word)] = code
		}
	}
	return c.table
}

// slotsUpTo returns the number of slots up to and with that of a row.
func (c *cursor) slotsUpTo(row int) int {
	if c.rows == c.slots {
		return row + 1
	}
	return c.upToElement(row)
}

// countEmpty counts the parents without elements, up to the last row that the run took.
func (c *cursor) countEmpty() error {
	empty := c.slots - c.rows
	if taken := c.block.Rows; empty > 0 && taken < c.rows {
		empty = 0
		if taken > 0 {
			empty = c.slotsUpTo(taken-1) - taken
		}
	}
	if empty > 0 {
		c.reader.run.Ledger.CountEmptyParents(c.reader.step, int64(empty))
	}
	return nil
}
