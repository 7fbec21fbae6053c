package xlsx

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// topRow is the header, a title above it, or a row that was passed over below it.
type topRow struct {
	texts []string
	// keys holds the key of each cell that is visible.
	keys []string
}

// topRowOf takes the first row of a buffer.
func topRowOf(b *rowBuffer) topRow {
	top := topRow{texts: b.texts(0)}
	for _, c := range b.cellsOf(0) {
		if b.isVisible(c) {
			top.keys = append(top.keys, strings.Clone(keyOf(b, c)))
		}
	}
	return top
}

// keyOf returns what a cell has in common with any other spelling of its name.
func keyOf(b *rowBuffer, c cell) string { return inputs.Fold(b.saved(c)) }

// repeats knows the top of a sheet when it comes again.
type repeats struct {
	header *inputs.Header
	names  []string
	others []topRow
	// starts holds the keys that such a row may start with, which tells nearly every row from them.
	starts map[string]bool
	// titles holds the rows above the header, if the fields could take any of them for a row.
	titles []topRow
}

func newRepeats(header *inputs.Header, names topRow, others []topRow) *repeats {
	x := &repeats{header: header, names: names.texts, starts: map[string]bool{}}
	for _, key := range names.keys {
		x.starts[key] = true
	}
	if len(header.Names) > 1 { // under a lone name, the others are taken for rows
		x.others = others
	}
	for _, other := range x.others {
		x.starts[other.keys[0]] = true
	}
	return x
}

func (x *repeats) expectTitles(titles []topRow) {
	if slices.ContainsFunc(titles, func(title topRow) bool { return x.header.MayHideAmongRows(title.texts) }) {
		x.titles = titles
	}
}

// lookahead is the number of rows that must follow one before its kind is known.
func (x *repeats) lookahead() int {
	if x == nil {
		return 0
	}
	return len(x.titles)
}

// classify returns the kind of a row. It looks at those below, where a header shows that the row may be a title.
func (t *table) classify(b *rowBuffer, row int) inputs.RecordKind {
	x := t.repeats
	if x == nil {
		return inputs.IsRow
	}
	if kind := x.classify(b, row); kind != inputs.IsRow {
		return kind
	}
	if b.rows[row].line == t.last+1 {
		kind := x.header.ClassifyBelowHeader(b.texts(row))
		if kind == inputs.IsSkipped || kind == inputs.MayBeRule && t.last == t.line {
			return kind
		}
	}
	for distance := 1; distance <= len(x.titles) && row+distance < len(b.rows); distance++ {
		if x.classify(b, row+distance) == inputs.IsSkipped && x.header.Matches(b.texts(row+distance)) {
			return x.header.ClassifyAboveHeader(b.texts(row), x.titles[len(x.titles)-distance].texts)
		}
	}
	return inputs.IsRow
}

func (x *repeats) classify(b *rowBuffer, row int) inputs.RecordKind {
	cells := b.cellsOf(row)
	if !x.starts[keyOf(b, cells[slices.IndexFunc(cells, b.isVisible)])] {
		return inputs.IsRow
	}
	texts := b.texts(row)
	isCopy := func(other topRow) bool {
		return slices.Equal(other.texts, texts) || other.texts[0] == texts[0] && x.header.IsLabel(texts[0])
	}
	if slices.ContainsFunc(x.others, isCopy) {
		return x.header.ClassifyCopy(texts)
	}
	return x.header.Classify(texts, slices.Equal(texts, x.names))
}
