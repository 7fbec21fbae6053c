package cli

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/logs"
)

// table lines up cells in columns.
type table struct {
	indent string
	// figures lists the columns that are aligned on the right.
	figures []int
	rows    [][]string
	widths  []int
}

func (t *table) add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		row[i] = logs.Printable(cell)
		t.widths[i] = max(t.widths[i], utf8.RuneCountInString(row[i]))
	}
	t.rows = append(t.rows, row)
}

func (t *table) String() string {
	var text strings.Builder
	for _, row := range t.rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			padding := strings.Repeat(" ", t.widths[i]-utf8.RuneCountInString(cell))
			if slices.Contains(t.figures, i) {
				cells[i] = padding + cell
			} else {
				cells[i] = cell + padding
			}
		}
		text.WriteString(strings.TrimRight(t.indent+strings.Join(cells, "  "), " ") + "\n")
	}
	return text.String()
}
