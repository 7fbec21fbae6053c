package json

import (
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/value"
)

// families sorts the rows of a batch by their nearest parent. The rows of one are neighbours.
type families struct {
	count int
	// of holds the family of each row, and starts the first row of each family, and then the number of rows.
	of     [format.BatchRows]uint8
	starts [format.BatchRows + 1]uint8
}

// find has no branch on the owners, since nothing foretells where a family ends.
func (f *families) find(owners []owner) {
	count, last := 0, owner{level: -1}
	for at, o := range owners {
		f.starts[count&lastPlace] = uint8(at)
		count += int(value.BoolToInt((o.level^last.level)|(o.parent^last.parent) != 0))
		f.of[at&lastPlace], last = uint8(count-1), o
	}
	f.count, f.starts[count] = count, uint8(len(owners))
}

// places returns a bit for each row of a family.
func (f *families) places(family int) uint64 { return 1<<f.starts[family+1] - 1<<f.starts[family] }

// standIns returns a bit for each row of the batch that stands for a parent, and one for each that is rejected.
func (c *cursor) standIns(rows int) (parents, rejected uint64) {
	t := c.chunk.tree
	if t == nil || !t.unusual {
		return 0, 0
	}
	for at, o := range c.owners[c.first:][:rows] {
		if int(o.level) < len(t.levels) {
			parents |= 1 << at
		}
		if o.flaw != 0 {
			rejected |= 1 << at
		}
	}
	return parents, rejected
}

// inherited returns a field of a parent, by the parent's index in its level.
func (col *column) inherited(index int) span {
	if index < 0 {
		return span{}
	}
	return col.level.values[index*len(col.level.parser.paths.ofField)+col.index]
}

// inherit reads a parent's field for every row of the batch. It converts each value once, into the place that has the
// number of its family, and then moves them to their rows.
func (c *cursor) inherit(col *column, into *format.Column, rows int) {
	t, f, text, owners := c.chunk.tree, &c.families, value.View(col.level.text), c.owners[c.first:]
	var nulls, pending uint64
	takesPlain := into.Kind == format.String && col.isDirect(plainString)
	for family := range f.count {
		switch v := col.inherited(t.ancestor(owners[f.starts[family]], col.depth)); {
		case v.kind == plainString && takesPlain:
			into.Texts[family] = text[v.start:v.end]
		case v.kind <= null:
			into.Clear(family)
			nulls |= f.places(family)
		case !c.readUsual(col, text, v, into, family):
			pending |= f.places(family)
		}
	}
	if col.Required || col.Default != nil {
		pending |= nulls
	}
	into.Nulls, into.Pending = nulls, pending
	switch of := f.of[:rows]; into.Kind {
	case format.String, format.Bytes:
		spread(&into.Texts, of)
	case format.Float:
		spread(&into.Floats, of)
	case format.Wide:
		spread(&into.Wides, of)
	case format.Bool:
		spread(&into.Bools, of)
	default:
		spread(&into.Ints, of)
	}
}

// spread goes backwards, since no family's number is greater than the place of its first row.
func spread[T any](values *[format.BatchRows]T, families []uint8) {
	for at := len(families) - 1; at > 0; at-- {
		values[at&lastPlace] = values[families[at]&lastPlace]
	}
}
