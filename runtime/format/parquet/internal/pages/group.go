package pages

import (
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Group is a row group on its way to a file. Its columns may be encoded at the same time. It may be used again.
type Group struct {
	schema *Schema
	parts  []byte
	rows   int
	// strips has the offset of each.
	strips []int
	// Order lists the columns from the largest. Threads that take them so are done at about the same time.
	Order []int

	// The offsets of each chunk count from the start of its own pages, until it is written.
	chunks []format.ColumnChunk
	pages  [][]byte
}

// Open makes the group one of some parts, which are end to end.
func (g *Group) Open(schema *Schema, parts []byte, rows int) {
	g.schema, g.parts, g.rows, g.strips, g.Order = schema, parts, rows, g.strips[:0], g.Order[:0]
	for at := PartHeader; at < len(parts); at += Strip(parts[at:]).Len() + PartHeader {
		g.strips = append(g.strips, at)
	}
	for k := range schema.elements[1:] {
		g.Order = append(g.Order, k)
	}
	size := func(k int) int {
		start, end := Strip(parts[g.strips[len(g.strips)/2]:]).extent(k)
		return end - start
	}
	slices.SortFunc(g.Order, func(a, b int) int { return size(b) - size(a) })
	g.chunks, g.pages = resize(g.chunks, len(g.Order)), resize(g.pages, len(g.Order))
}

// vectors takes a column of a row group out of its parts.
type vectors struct {
	present vector.Mask
	// The values that are not null are in one of these. A float is held as its bits, so that 0 and -0 stay apart.
	ints  []int64
	runs  []run
	wides []value.Int128
}

// take adds the mask of a column in the ith part. Its values lie between two offsets of the group, which takes so many
// after skipping some. It has up to so many bytes of a later part loaded.
func (v *vectors) take(g *Group, i, k, mostAhead int) (start, end, skipped, count int) {
	// A column is in many short stretches, which the processor would not foresee.
	const ahead = 8
	if i+2*ahead < len(g.strips) {
		vector.Prefetch(g.parts[g.strips[i+2*ahead]-PartHeader:][:PartHeader+stripHeader+4*k+8])
		s := Strip(g.parts[g.strips[i+ahead]:])
		start, end := s.extent(k)
		vector.Prefetch(s[start:min(end, start+mostAhead)])
	}
	at := g.strips[i]
	from, rows := int(g.parts[at-2]), int(g.parts[at-1]-g.parts[at-2])
	present, start, end := Strip(g.parts[at:]).column(k)
	taken := present >> from & vector.Low(rows)
	v.present.Append(taken, rows)
	return at + start, at + end, bits.OnesCount64(present & vector.Low(from)), bits.OnesCount64(taken)
}

func takeNumbers[T number](v *vectors, g *Group, k int, into []T) []T {
	v.present.Reset(g.rows)
	into = resize(into, g.rows)
	memory, size, total := memoryOf(into), len(memoryOf(into[:1])), 0
	for i := range g.strips {
		start, _, skipped, count := v.take(g, i, k, 1<<10)
		copy(memory[total*size:], g.parts[start+skipped*size:][:count*size])
		total += count
	}
	return into[:total]
}

func (v *vectors) takeTexts(g *Group, k int) *textColumn {
	v.present.Reset(g.rows)
	c := &textColumn{group: g.parts, runs: v.runs[:0]}
	for i, at := range g.strips {
		start, end, skipped, count := v.take(g, i, k, 8)
		start = skipTexts(g.parts, start, skipped)
		if g.parts[at-1] < g.parts[at] { // the part ends before its strip does
			end = skipTexts(g.parts, start, count)
		}
		c.runs, c.count = append(c.runs, run{start, end, c.count}), c.count+count
	}
	v.runs = c.runs
	return c
}

func skipTexts(group []byte, at, count int) int {
	for range count {
		_, at = textAt(group, at)
	}
	return at
}
