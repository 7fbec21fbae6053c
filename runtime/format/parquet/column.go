package parquet

import (
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
)

// column holds a field's values in a block.
type column struct {
	*binding
	// The rows of the block, or of its selection, are those of present from first on. Those that have a value have the
	// ranks from and to. A rank leads to a value of the holder, straight or through a code.
	present  *pages.Presence
	first    int
	from, to int
	holder   *page
	coded    bool
	// The codes are those of the ranks, and index the holder's values from base on. While packed is set, they are there.
	codes  []int32
	base   int
	packed *pages.Codes
	// slow is set if the values must be converted or checked one by one, which Read does.
	slow bool

	// These are memory.
	unpacked, keptCodes, spreadCodes []int32
	keptPresent, shaped              pages.Presence
}

// point gives the column some rows of a page.
func (col *column) point(p, holder *page, first, rows int) {
	col.binding, col.holder, col.present, col.first = holder.binding, holder, &p.Present, first
	col.from, col.to = col.present.Rank(first), col.present.Rank(first+rows)
	if col.coded, col.base, col.packed = p.Codes.Any(), 0, nil; col.coded {
		col.packed = &p.Codes
	}
}

// setPace sets slow, for a block of so many rows.
func (col *column) setPace(rows int) {
	nullsMatter := col.field.Required || col.field.Default != nil
	col.slow = col.holder.direct.len() < col.holder.Len() || nullsMatter && col.to-col.from < rows
	if col.constant != nil {
		col.slow = col.constant.Value == nil
	}
}

// codesFrom returns the codes from a rank on.
func (col *column) codesFrom(rank int) []int32 {
	if col.packed != nil {
		col.unpack(&col.unpacked)
	}
	return col.codes[rank-col.from:]
}

func (col *column) unpack(memory *[]int32) {
	col.codes, col.packed = col.packed.Unpack(memory, col.from, col.to), nil
}

// window returns a bit for each of some rows that has a value, and the rank of the first.
func (col *column) window(row, rows int) (present uint64, rank int) {
	return col.present.Window(col.first+row, rows), col.present.Rank(col.first + row)
}

// index returns that of a row's value among those of the holder, or false for a null.
func (col *column) index(row int) (int, bool) {
	present, rank := col.window(row, 1)
	if present == 0 || !col.coded {
		return rank, present != 0
	}
	return col.base + int(col.codesFrom(rank)[0]), true
}
