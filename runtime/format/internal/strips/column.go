package strips

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Column is a field, and what the loops of one worker may take for granted.
type Column struct {
	*cells.Field
	// Direct says that what the fast parser reads is the value.
	Direct bool
	Point  byte
	// Unseen is that of [cells.Field.Unseen].
	Unseen value.Convention
	short  shortNumber
}

// NewColumn returns the column of a field, for the worker that has a block.
func NewColumn(f *cells.Field, b *engine.Block) Column {
	col := Column{Field: f, Direct: f.Direct()}
	if f.IsNumber() {
		col.Point, col.Unseen, col.Direct = f.Point(), f.Unseen(b), col.Direct && f.Plain()
		col.short = newShortNumber(&col)
	}
	return col
}

// Parser runs the loops for one worker.
type Parser struct {
	// Portable keeps it from using vectors.
	Portable bool
	months   monthCache
}

// Read runs the loop for any type but a string. It takes only the usual spelling, and returns a bit for each other row
// that is wanted. It may spoil the places of the rest.
func (p *Parser) Read(s Strip, rows []Row, wanted uint64, col *Column, into *format.Column) (odd uint64) {
	odd = wanted
	switch kind := into.Kind; {
	case !col.Direct:
	case kind == format.Date && col.Mask == nil:
		odd = p.months.readDates(s, rows, wanted, &into.Ints)
	case kind == format.Float && !col.Notation.DoubtPoint:
		odd = readFloats(s, rows, wanted, col.Point, &into.Floats)
	case kind == format.Timestamp || kind == format.Date:
		odd = readTimes(s, rows, wanted, col, &into.Ints)
	case col.Type.Kind == spec.Bool && col.Plain() && len(col.NullIf) == 0:
		odd = readBools(s, rows, wanted, &into.Bools)
	case col.short.longest > 0 && !p.Portable:
		odd &^= readShortNumbers(s, rows, &col.short, &into.Ints)
		if odd != 0 {
			odd &^= readTwoWords(s, rows, odd, &col.short, &into.Ints)
		}
		if kind == format.Wide {
			for at := range rows {
				into.Wides[at] = value.Widen(into.Ints[at])
			}
		}
	}
	if col.Unseen != 0 && odd != wanted {
		odd |= wanted & showUnseen(s, rows, col.Unseen)
	}
	return odd
}

// showUnseen returns a bit for each row whose number shows one of some conventions.
func showUnseen(s Strip, rows []Row, unseen value.Convention) (odd uint64) {
	for i, r := range rows {
		if cells.ShowsAny(s.Text(r.First), unseen) {
			odd |= 1 << (i & 63)
		}
	}
	return odd
}

// Pairs holds the bounds of one column of a batch, for cells that are not the file's as they stand.
type Pairs [2 * format.BatchRows]uint32

// Set gives a place the cell from one offset up to another.
func (p *Pairs) Set(at int, start, end uint32) { p[2*(at&63)], p[2*(at&63)+1] = start, end+1 }

// PairRows lead to the bounds of [Pairs].
var PairRows = func() (rows [format.BatchRows]Row) {
	for i := range rows {
		rows[i].First = uint32(2 * i)
	}
	return rows
}()
