package csv

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/format/csv/internal/scan"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// nullEscape is the cell that is null where the escape character is a backslash.
const nullEscape = `\N`

func isNullEscape(text string, d scan.Dialect) bool {
	return d.Escape == '\\' && value.Trim(text) == nullEscape
}

// withoutNullEscape keeps a null_if that lists [nullEscape] from also taking the text that is spelled \\N.
func withoutNullEscape(fields []spec.Field) []spec.Field {
	isEscape := func(text string) bool { return text == nullEscape }
	fields = slices.Clone(fields)
	for i, f := range fields {
		fields[i].NullIf = slices.DeleteFunc(slices.Clone(f.NullIf), isEscape)
	}
	return fields
}

// isDump reports whether the files are as psql and MySQL write them. With no quotes, and [nullEscape] for a null, an
// empty cell can only be an empty string.
func (r *Reader) isDump() bool { return r.options.Escape == '\\' && r.options.Quote == 0 }

// mayBeDump reports whether the options leave that open. Spark has backslashes too, but an empty cell for a null.
func (r *Reader) mayBeDump() bool {
	return r.options.Escape == '\\' && r.options.Quote != 0 && !r.options.QuoteDeclared
}

// nullsColumn is the column under which a block is shown how nulls are written: one past those of the fields.
func (r *Reader) nullsColumn() int { return len(r.fields) }

// awaitsEmptyNull reports whether the block must be shown the next string that is null because its cell is empty.
func (c *cursor) awaitsEmptyNull() bool {
	return c.reader.mayBeDump() && c.block.Shown(c.reader.nullsColumn())&value.EmptyNull == 0
}

// showNull lets the run fail if the files have both kinds of null, since the empty cells may then be empty strings.
func (c *cursor) showNull(col *column, raw string) {
	switch {
	case raw == nullEscape:
		c.block.Show(c.reader.nullsColumn(), "a null", value.EscapedNull)
	case raw == "" && col.Type.Kind == spec.String:
		c.block.Show(c.reader.nullsColumn(), "a null", value.EmptyNull)
		fresh := c.newColumn(col.Field, col.index)
		col.readsEmpty, col.leastBare = fresh.readsEmpty, fresh.leastBare
	}
}
