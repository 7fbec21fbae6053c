package parquet

import (
	"slices"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// takeCare makes the getters read what settleRow leaves for them.
func (col *column) takeCare() {
	if col.ownSlots == nil {
		col.own = direct{make([]int64, 1), make([]string, 1), make([]float64, 1), make([]value.Int128, 1)}
	}
	col.ownSlots = slices.Grow(col.ownSlots[:0], len(col.slots))[:len(col.slots)]
	col.slots, col.direct = col.ownSlots, col.own
}

func (c *Cursor) settleRow() {
	c.block.At(c.row)
	for _, col := range c.careful {
		var null bool
		switch t, from := &col.field.Type, &col.holder.direct; {
		case t.Kind == spec.String:
			col.texts[0], null = settle(c, col, from.texts, (*cells.Field).String)
		case t.Kind == spec.Bytes:
			col.texts[0], null = settle(c, col, from.texts, (*cells.Field).Bytes)
		case t.Kind == spec.Int:
			col.ints[0], null = settle(c, col, from.ints, (*cells.Field).Int)
		case t.Kind == spec.Float:
			col.floats[0], null = settle(c, col, from.floats, (*cells.Field).Float)
		case t.Kind == spec.Bool:
			col.ints[0], null = settle(c, col, from.ints, readBool)
		case t.Kind == spec.Date:
			col.ints[0], null = settle(c, col, from.ints, (*cells.Field).Date)
		case t.Kind == spec.Timestamp:
			col.ints[0], null = settle(c, col, from.ints, (*cells.Field).Timestamp)
		case t.Wide():
			col.wides[0], null = settle(c, col, from.wides, (*cells.Field).Wide)
		default:
			col.ints[0], null = settle(c, col, from.ints, (*cells.Field).Decimal)
		}
		if col.slots[c.row] = 0; null {
			col.slots[c.row] = pages.Null
		}
	}
}

func readBool(f *cells.Field, b *engine.Block, cell cells.Cell) (int64, bool) {
	v, null := f.Bool(b, cell)
	return value.BoolToInt(v), null
}

// settle returns the value of the current row. Unless it is direct, it is read as a reader of text would.
func settle[T any](c *Cursor, col *column, direct []T, read func(*cells.Field, *engine.Block, cells.Cell) (T, bool)) (v T, null bool) {
	switch slot := col.storedSlots[c.row]; {
	case slot == pages.Null:
		return read(col.field, c.block, cells.Cell{})
	case int(slot) < len(direct):
		return direct[slot], false
	}
	switch text := c.text(col); {
	case col.Meaning == pages.Text && !utf8.ValidString(text):
		c.block.Fault(col.field.Name, "BAD_ENCODING", text, "is not UTF-8 text; declare the field as bytes")
		return v, true
	case slices.Contains(col.field.NullIf, text):
		return read(col.field, c.block, cells.Cell{})
	default:
		return read(&col.spelled, c.block, cells.Exact(text))
	}
}

// text spells the stored value of the current row, which is not null.
func (c *Cursor) text(col *column) string {
	slot := uint(col.storedSlots[c.row])
	if col.Meaning == pages.Text && !col.holdsBytes() {
		return col.holder.Texts[slot]
	}
	c.scratch = col.spell(c.scratch[:0], &col.holder.Values, slot)
	return c.block.Text.Copy(c.scratch)
}
