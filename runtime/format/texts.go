package format

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
)

// CollectTexts is the Attach of a [Writer] whose columns are all strings, and which keeps its rows in memory. Take
// gets copies of each block's rows, in which a null is nil, behind a turnstile.
func CollectTexts(b *engine.Block, step, columns int, t *engine.Turnstile, take func([][]*string) error) *Output {
	collected := new(textRows)
	out := NewOutput(b, step, nil, columns, collected)
	b.OnReset(func() { *collected = nil })
	b.OnCommit(step, func() error {
		b.Enter(t)
		defer b.Leave(t)
		return take(*collected)
	})
	return out
}

type textRows [][]*string

func (rows *textRows) Encode(batch *Batch) {
	for at := range batch.Rows {
		row := make([]*string, len(batch.Columns))
		for k := range row {
			if column := &batch.Columns[k]; !column.Null(at) {
				row[k] = new(strings.Clone(column.Texts[at]))
			}
		}
		*rows = append(*rows, row)
	}
}
