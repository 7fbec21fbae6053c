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

// topRowOf takes the first row of a batch.
func topRowOf(b *batch) topRow {
	top := topRow{texts: b.texts(0)}
	for _, c := range b.cellsOf(0) {
		if b.isVisible(c) {
			top.keys = append(top.keys, strings.Clone(keyOf(b, c)))
		}
	}
	return top
}

// keyOf returns what a cell has in common with any other spelling of its name.
func keyOf(b *batch, c cell) string { return inputs.Fold(b.saved(c)) }

// repeats knows the top of a sheet when it comes again.
type repeats struct {
	header *inputs.Header
	names  []string
	others []topRow
	// starts holds the keys that such a row may start with, so that nearly every row passes at a glance.
	starts map[string]bool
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

func (x *repeats) judge(b *batch, row int) inputs.Verdict {
	cells := b.cellsOf(row)
	if x == nil || !x.starts[keyOf(b, cells[slices.IndexFunc(cells, b.isVisible)])] {
		return inputs.IsRow
	}
	texts := b.texts(row)
	isCopy := func(other topRow) bool {
		return slices.Equal(other.texts, texts) || other.texts[0] == texts[0] && x.header.IsLabel(texts[0])
	}
	if slices.ContainsFunc(x.others, isCopy) {
		return x.header.JudgeCopy(texts)
	}
	return x.header.Judge(texts, slices.Equal(texts, x.names))
}
