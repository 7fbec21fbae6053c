package join

import (
	"encoding/binary"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
)

// Occurrences counts, for each row of one phase, the earlier rows with the same key.
type Occurrences struct {
	step   int
	scheme *hashed.Scheme
	// The space of the tables leaves room for the directories and filters of what is on disk.
	tables, disk *spill.Space
	segments     []countSegment
	seen         *seen
	// known is set from beside, when the first rows come.
	beside *Right
	known  *known
}

// countSegment moves its table to disk whenever it is full. A key's count is in the table, or else in the latest
// level that has it.
type countSegment struct {
	turnstile engine.Turnstile
	table     hashed.Table[int64]
	levels    []*runs.Dictionary
	// asked counts the rows that have come, and flushed those of them whose count is on disk and not in the table.
	asked, flushed int64
}

// NewOccurrences returns the counts of a step.
func NewOccurrences(run *engine.Run, step int) *Occurrences {
	limit := run.Pool.Limit()
	o := &Occurrences{step: step, scheme: hashed.NewScheme(run)}
	o.tables, o.disk = spill.New(run, limit/8*5), spill.New(run, limit)
	o.makeTables()
	return o
}

func (o *Occurrences) makeTables() {
	o.segments = make([]countSegment, o.scheme.Segments)
	for i := range o.segments {
		o.segments[i].table = hashed.NewTable[int64](o.scheme, o.tables)
	}
}

// Counter is a worker's handle on [Occurrences]. One loop adds a key to Keys for each row, and after Resolve the
// next loop asks At.
type Counter struct {
	Keys Keys

	shared    *Occurrences
	block     *engine.Block
	earlier   []int64
	ids       []int32
	key, page []byte
}

// Attach returns a worker's handle.
func (o *Occurrences) Attach(b *engine.Block) *Counter {
	o.borrow()
	c := &Counter{Keys: o.scheme.NewKeys(), shared: o, block: b}
	b.OnReset(c.Keys.Reset)
	b.OnEnd(func() {
		o.audit(b)
		o.segments, o.seen, o.known = nil, nil, nil
		o.tables.Close()
		o.disk.Close()
	})
	return c
}

// audit checks that the counts add up to the keys that have come.
func (o *Occurrences) audit(b *engine.Block) {
	var asked, counted int64
	for i := range o.segments {
		s := &o.segments[i]
		asked, counted = asked+s.asked, counted+s.flushed+s.total()
	}
	if o.seen != nil {
		asked, counted = asked+o.seen.asked, counted+o.seen.counted()
	}
	b.Balance(o.step, "table of keys", asked, counted)
}

func (s *countSegment) total() (total int64) {
	for i := range s.table.Entries {
		total += s.table.Entries[i].Value
	}
	return total
}

// At returns the number of earlier rows that had the ith key.
func (c *Counter) At(i int) int64 { return c.earlier[i] }

// Resolve counts the block's keys, after those of the blocks before it.
func (c *Counter) Resolve() {
	o, b := c.shared, c.block
	if b.Replaying() {
		return
	}
	c.earlier = slices.Grow(c.earlier[:0], c.Keys.Len())[:c.Keys.Len()]
	if o.seen != nil {
		b.Enter(&o.seen.turnstile)
		o.seen.answer(&c.Keys, c.earlier)
		b.Leave(&o.seen.turnstile)
	}
	if k := o.known; k != nil {
		c.ids = k.rows.Find(c.ids, &c.Keys)
		b.Enter(&k.turnstile)
		k.answer(&c.Keys, c.ids, c.earlier)
		b.Leave(&k.turnstile)
	}
	for i, refs := range c.Keys.Route() {
		s := &o.segments[i]
		b.Enter(&s.turnstile)
		s.asked += int64(len(refs))
		for refs = c.count(s, refs); len(refs) > 0; refs = c.count(s, refs) {
			if err := o.flush(s); err != nil {
				b.Abandon(o.step, err)
			}
		}
		b.Leave(&s.turnstile)
	}
}

// count answers for the keys that fit the table, and returns the others.
func (c *Counter) count(s *countSegment, refs []hashed.Ref) (left []hashed.Ref) {
	c.ids = s.table.Insert(c.ids[:0], &c.Keys, refs)
	left = refs[:0]
	for i, id := range c.ids {
		if id == hashed.Absent {
			left = append(left, refs[i])
			continue
		}
		row, count := refs[i].Row(), &s.table.Entries[id].Value
		if s.levels != nil && *count == 0 {
			*count = c.countOnDisk(s, row)
			s.flushed -= *count
		}
		c.earlier[row] = *count
		*count++
	}
	return left
}

func (c *Counter) countOnDisk(s *countSegment, row int) int64 {
	hash := c.Keys.Hash(row)
	for _, level := range slices.Backward(s.levels) {
		if !level.MayHave(hash) {
			continue
		}
		c.key = c.Keys.AppendStored(c.key[:0], row)
		stored, found, err := level.Find(c.key, &c.page)
		if err != nil {
			c.block.Abandon(c.shared.step, err)
		}
		if found {
			count, _ := binary.Varint(stored)
			return count
		}
	}
	return 0
}

// flush makes a level of the table. It then combines the latest levels until each is over twice the next, which
// keeps them few.
func (o *Occurrences) flush(s *countSegment) error {
	memory := o.disk.Run.Pool.Limit() / int64(4*len(o.segments))
	level, err := o.store(&s.table, memory)
	if err != nil {
		return err
	}
	s.flushed += s.total()
	s.table.Free()
	s.levels = append(s.levels, level)
	first, records := len(s.levels)-1, level.Len()
	for first > 0 && s.levels[first-1].Len() <= 2*records {
		first--
		records += s.levels[first].Len()
	}
	if first < len(s.levels)-1 {
		level, err = runs.Combine(s.levels[first:], memory)
		s.levels = append(s.levels[:first], level)
	}
	return err
}

func (o *Occurrences) store(table *hashed.Table[int64], memory int64) (*runs.Dictionary, error) {
	level := runs.NewDictionary(o.disk, int64(len(table.Entries)), table.Bytes(), memory)
	var key, count []byte
	for id := range table.Sorted() {
		key = table.AppendStored(key[:0], id)
		count = binary.AppendVarint(count[:0], table.Entries[id].Value)
		if err := level.Add(key, count); err != nil {
			return nil, err
		}
	}
	return level, level.Finish()
}
