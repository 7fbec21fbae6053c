package parquet

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// leastBacklog is the memory that a writer's waiting rows may always have, so that no spill is tiny. More than
// mostBacklog would gain little over the system's cache of the disk.
const leastBacklog, mostBacklog = 1 << 20, 256 << 20

// backlog keeps the rows of a writer's open row groups: in memory while the pool has room, and otherwise on disk.
// So where a row group ends need not depend on the memory.
type backlog struct {
	space     *spill.Space
	manyFiles bool
	// held is the memory of the groups, and reserved how much of it the pool has granted.
	held, reserved int
	// holding has each group with memory, and some that had.
	holding []*openGroup
	// spare holds chunks that no group has. They count as held.
	spare [][]byte
}

// chunkBytes is the memory by which a group grows if it is one of many. To move its rows into ever larger buffers would
// touch three times as much, and leave none that the next group could use.
const chunkBytes = 64 << 10

// openGroup is the rows of a row group that has not ended, as [pages.AppendPart] gives them.
type openGroup struct {
	rows, size int
	// weight is that of the rows, by which the row group is ended.
	weight int
	// The parts are those that are spilled, then those of the full chunks, and then those of the tail.
	spilled []extent
	full    [][]byte
	tail    []byte
	listed  bool
}

type extent struct {
	offset int64
	size   int
}

func newBacklog(run *engine.Run, manyFiles bool) *backlog {
	return &backlog{space: spill.New(run, min(run.Pool.Limit()/2, mostBacklog)), manyFiles: manyFiles}
}

// add gives a group some rows of a strip. Likely is the size that the group will come to, or 0 if that is not known.
func (b *backlog) add(g *openGroup, s pages.Strip, from, to, likely int) error {
	if !g.listed {
		g.listed, b.holding = true, append(b.holding, g)
	}
	if needed := len(g.tail) + pages.PartHeader + len(s); needed > cap(g.tail) {
		var grown bool
		if b.manyFiles && needed > chunkBytes/4 {
			grown = b.addChunk(g, pages.PartHeader+len(s))
		} else {
			grown = likely > needed+needed/2 && b.grow(g, likely) || b.grow(g, needed+needed/2)
		}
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

// addChunk starts a new tail, with room for at least some bytes.
func (b *backlog) addChunk(g *openGroup, least int) bool {
	var chunk []byte
	switch last, size := len(b.spare)-1, max(least, chunkBytes); {
	case last >= 0 && size == chunkBytes:
		chunk, b.spare = b.spare[last], b.spare[:last]
	case b.reserve(size):
		chunk, b.held = make([]byte, 0, size), b.held+size
	default:
		return false
	}
	g.full, g.tail = append(g.full, g.tail), chunk
	return true
}

// recycle takes back the full chunks of a group.
func (b *backlog) recycle(g *openGroup) {
	for _, chunk := range g.full {
		if cap(chunk) == chunkBytes {
			b.spare = append(b.spare, chunk[:0])
		} else {
			b.held -= cap(chunk)
		}
	}
	g.full = nil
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
		for _, chunk := range append(g.full, g.tail) {
			if len(chunk) == 0 {
				continue
			}
			offset, err := b.space.Write(chunk)
			if err != nil {
				return err
			}
			g.spill(offset, len(chunk))
		}
		g.full = nil
		if g != filling {
			g.tail, g.listed = nil, false
		}
	}
	filling.tail = filling.tail[:0]
	b.holding, b.spare, b.held = append(b.holding[:0], filling), nil, cap(filling.tail)
	freed := max(b.reserved-b.held, 0)
	b.space.Force(-int64(freed))
	b.reserved -= freed
	return nil
}

// spill notes where the next of its parts are. Those that follow each other on disk are read in one piece.
func (g *openGroup) spill(offset int64, size int) {
	if last := len(g.spilled) - 1; last >= 0 && g.spilled[last].offset+int64(g.spilled[last].size) == offset {
		g.spilled[last].size += size
	} else {
		g.spilled = append(g.spilled, extent{offset, size})
	}
}

// take empties a group, and returns its parts. They may be put into a spare buffer. The only file's group is left a
// buffer for its next rows. One among many may never get another.
func (b *backlog) take(g *openGroup, spare []byte) (parts []byte, err error) {
	parts, unused := g.tail, spare
	if g.spilled != nil || g.full != nil {
		parts, err = b.gather(g, spare)
		if err != nil {
			return nil, err
		}
		unused = g.tail
		if b.manyFiles {
			g.full, g.tail = append(g.full, g.tail), nil
		}
		b.recycle(g)
	}
	if b.manyFiles {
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
	into = into[:at]
	for _, chunk := range g.full {
		into = append(into, chunk...)
	}
	return append(into, g.tail...), nil
}

func (b *backlog) close() {
	b.space.Close()
	b.holding, b.spare, b.held, b.reserved = nil, nil, 0, 0
}
