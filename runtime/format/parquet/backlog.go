package parquet

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// leastBacklog is the memory that a writer's waiting rows may always have, so that no spill is tiny.
const leastBacklog = 1 << 20

// backlog keeps the rows of a writer's open row groups: in memory while the pool has room, and otherwise on disk.
// So where a row group ends need not depend on the memory.
type backlog struct {
	space *spill.Space
	// held is the memory of the groups, and reserved how much of it the pool has granted.
	held, reserved int
	// holding has each group with memory, and some that had.
	holding []*openGroup
}

// openGroup is the rows of a row group that has not ended, as [pages.AppendPart] gives them.
type openGroup struct {
	rows, size int
	// weight is that of the rows, by which the row group is ended.
	weight int
	// The parts are those that are spilled, and then those of the tail.
	spilled []extent
	tail    []byte
	listed  bool
}

type extent struct {
	offset int64
	size   int
}

func newBacklog(run *engine.Run) *backlog { return &backlog{space: spill.New(run, run.Pool.Limit()/2)} }

// add gives a group some rows of a strip. Likely is the size that the group will come to, or 0 if that is not known.
func (b *backlog) add(g *openGroup, s pages.Strip, from, to, likely int) error {
	if !g.listed {
		g.listed, b.holding = true, append(b.holding, g)
	}
	if needed := len(g.tail) + pages.PartHeader + len(s); needed > cap(g.tail) {
		grown := likely > needed+needed/2 && b.grow(g, likely) || b.grow(g, needed+needed/2)
		if !grown {
			if err := b.spill(g); err != nil {
				return err
			}
		}
	}
	b.setTail(g, pages.AppendPart(g.tail, s, from, to))
	g.rows, g.size = g.rows+to-from, g.size+pages.PartHeader+len(s)
	return nil
}

func (b *backlog) grow(g *openGroup, size int) bool {
	granted := b.reserve(size - cap(g.tail))
	if granted {
		tail := make([]byte, 0, size)
		spill.PreferHugePages(tail)
		b.setTail(g, append(tail, g.tail...))
	}
	return granted
}

// reserve reports whether the groups may hold more bytes.
func (b *backlog) reserve(more int) bool {
	lacking := max(b.held+more-b.reserved-leastBacklog, 0)
	if lacking > 0 && !b.space.Reserve(int64(lacking)) {
		return false
	}
	b.reserved += lacking
	return true
}

func (b *backlog) setTail(g *openGroup, tail []byte) {
	b.held += cap(tail) - cap(g.tail)
	g.tail = tail
}

// spill moves every tail to disk. Only the group that is being filled keeps its buffer.
func (b *backlog) spill(filling *openGroup) error {
	for _, g := range b.holding {
		if len(g.tail) > 0 {
			offset, err := b.space.Write(g.tail)
			if err != nil {
				return err
			}
			g.spilled = append(g.spilled, extent{offset, len(g.tail)})
		}
		if g != filling {
			g.tail, g.listed = nil, false
		}
	}
	filling.tail = filling.tail[:0]
	b.holding, b.held = append(b.holding[:0], filling), cap(filling.tail)
	freed := max(b.reserved-b.held, 0)
	b.space.Force(-int64(freed))
	b.reserved -= freed
	return nil
}

// take empties a group, and returns its parts. They may be put into a spare buffer. With keep, the group is left
// a buffer for its next rows.
func (b *backlog) take(g *openGroup, spare []byte, keep bool) (parts []byte, err error) {
	parts, unused := g.tail, spare
	if g.spilled != nil {
		parts, err = b.gather(g, spare)
		if err != nil {
			return nil, err
		}
		unused = g.tail
	}
	if !keep {
		unused = nil
	}
	b.setTail(g, unused[:0])
	g.rows, g.size, g.weight, g.spilled = 0, 0, 0, nil
	return parts, nil
}

func (b *backlog) gather(g *openGroup, into []byte) ([]byte, error) {
	if cap(into) < g.size {
		into = make([]byte, g.size, g.size+g.size/16) // the next group is likely to differ by a row
	}
	at := 0
	for _, e := range g.spilled {
		if err := b.space.Read(into[at:at+e.size], e.offset); err != nil {
			return nil, err
		}
		b.space.Discard(e.offset, int64(e.size))
		at += e.size
	}
	return append(into[:at], g.tail...), nil
}

func (b *backlog) close() {
	b.space.Close()
	b.holding, b.held, b.reserved = nil, 0, 0
}
