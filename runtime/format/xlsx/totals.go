package xlsx

import (
	"path"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/report"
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

// endRows is how many rows are looked at, to tell whether the last is a total that the workbook does not mark.
const endRows = 100

// keepEnd takes the first rows of each buffer in turn. It keeps one more than is looked at, to know that
// there were more.
func (t *table) keepEnd(b *rowBuffer, rows int) {
	fresh, old := min(rows, endRows+1), len(t.end.rows)
	t.spare.reset(b.calendar)
	t.spare.adopt(&t.end, max(old+fresh-endRows-1, 0), old)
	t.spare.adopt(b, rows-fresh, rows)
	t.end, t.spare = t.spare, t.end
}

// refuseTotal returns an error if the sheet, which has been read, seems to end in such a total.
func (r *Reader) refuseTotal() error {
	if r.table == nil {
		return nil
	}
	var records [][]string
	var lines []int64
	for i, x := range slices.Backward(r.table.end.rows) {
		if r.table.totals[x.line] && records == nil {
			return nil
		}
		if x.line > int64(r.options.Skip) {
			texts := r.table.end.texts(i)
			records = append(records, append(texts, make([]string, max(r.table.width-len(texts), 0))...))
			lines = append(lines, x.line)
		}
	}
	// A note under the table has one cell.
	last := slices.IndexFunc(records, func(cells []string) bool { return len(inputs.WithoutEmptyEnd(cells)) > 1 })
	if last < 0 {
		return nil
	}
	end := inputs.TableEnd{
		Last: records[last], Below: last, Above: slices.Values(records[last+1:]), Whole: len(records) <= endRows,
	}
	if problem := end.Problem(r.options.Fields, r.table.columns); problem != "" {
		return r.sheet.errorf(lines[last], "%s", report.Safe(problem))
	}
	return nil
}
