package xlsx

import (
	"path"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/value"
)

// totals is a row that the workbook marks as the totals of a table, from its first column to its last.
type totals struct {
	line        int64
	first, last int
}

// tablePart is what matters of the definition of a table.
type tablePart struct {
	Range      string `xml:"ref,attr"`
	TotalsRows int    `xml:"totalsRowCount,attr"`
}

// totalsOf returns the totals rows of the tables on a sheet.
func (a archive) totalsOf(sheet string) (rows []totals, err error) {
	if a[partKey(linksPart(sheet))] == nil {
		return nil, nil
	}
	ls, err := a.linksOf(sheet)
	if err != nil {
		return nil, err
	}
	for _, l := range ls {
		if !l.is("table") {
			continue
		}
		table, err := decodePart[tablePart](a, l.Target)
		if err != nil {
			return nil, err
		}
		from, to, _ := strings.Cut(table.Range, ":")
		line, valid := value.FastInt(strings.TrimLeft(to, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
		if valid && table.TotalsRows > 0 {
			rows = append(rows, totals{line, columnOf(from), columnOf(to)})
		}
	}
	return rows, nil
}

// linksPart returns the name of the part that holds the links of another.
func linksPart(name string) string {
	folder, base := path.Split(name)
	return path.Join(folder, "_rels", base+".rels")
}

// totalsLines returns the lines that hold a total in any of some columns. A table beside those has no say.
func (s *sheet) totalsLines(columns []int) map[int64]bool {
	lines := map[int64]bool{}
	for _, t := range s.totals {
		if slices.ContainsFunc(columns, func(column int) bool { return t.first <= column && column <= t.last }) {
			lines[t.line] = true
		}
	}
	return lines
}
