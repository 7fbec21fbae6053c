package draft

import (
	"slices"
	"strings"
)

// layout is a grid, parted into its heading, its rows and its footer.
type layout struct {
	*grid
	heading
	footer footer
	rows   []record
	// unbound says why fields go by position, if they do.
	unbound remark
}

// readerReach is how many titles a reader surely passes on its way to the header.
const readerReach = 40

func layOut(g *grid) *layout {
	g.measure()
	l := &layout{grid: g, heading: g.findHeading()}
	if g.width == 1 && g.separator != "" && !g.isTyped() && isProse(g.records) {
		l.heading, l.rows = heading{}, g.records
		l.unbound = doubt("this seems to be no table, so each line is one field; " +
			"if something parts its columns, draft again with --separator")
		return l
	}
	body := g.records[l.size():]
	l.footer = g.findFooter(body)
	if g.whole {
		body = body[:len(body)-len(l.footer.records)]
	}
	l.rows = slices.DeleteFunc(slices.Clone(body), func(r record) bool { return r.totals || l.repeatsTop(r) })

	switch {
	case l.names == nil:
		l.unbound = doubt("the first row looks like data, so fields go by position; if it holds names, set skip: %d",
			body[0].line+int64(body[0].lines())-1)
	case len(l.rows) > 0 && l.rowExtent() > len(l.names.cells):
		l.unbound = doubt("the rows have more columns than line %d has names, so fields go by position; "+
			"the last are taken to be the unnamed", l.names.line)
	case len(l.names.cells) > g.width && !l.fits(*l.names):
		g.width, g.extent = len(l.names.cells), len(l.names.cells)
	}
	return l
}

// rowExtent is the number of columns up to the last that has a value.
func (l *layout) rowExtent() (most int) {
	for _, r := range l.rows {
		if _, extent := r.filled(); l.fits(r) {
			most = max(most, extent)
		}
	}
	return most
}

// repeatsTop reports whether a record is the heading again, as where exports were joined.
func (l *layout) repeatsTop(r record) bool {
	if l.names == nil || len(l.names.cells) < 2 {
		return false
	}
	return slices.ContainsFunc(l.records[:l.size()], func(top record) bool {
		return top.text == strings.TrimPrefix(r.text, "\uFEFF")
	})
}

// table returns up to a number of the rows, by column.
func (l *layout) table(most int) *table {
	rows := slices.DeleteFunc(slices.Clone(l.rows), func(r record) bool { return !l.fits(r) })
	t := &table{rows: min(len(rows), most), partial: !l.whole || len(rows) > most, semicolons: l.separator == ";"}
	width, counts := l.rowExtent(), map[string]int{}
	if l.names != nil {
		_, named := l.names.filled()
		width = max(width, named)
		for _, name := range l.names.cells {
			counts[name]++
		}
	}
	if l.unbound.doubt && l.separator != "" && l.width-width > 1 {
		width = l.width // only one empty cell at the end is taken for a trailing separator
	}
	for i, label := range l.labels(width) {
		c := column{label: label}
		if !l.unbound.doubt {
			c.name = l.names.cell(i)
		}
		if keyOf(c.name, true) == "" || counts[c.name] > 1 {
			c.position = i + 1
		}
		for _, r := range rows[:t.rows] {
			c.cells, c.origin = append(c.cells, r.cell(i)), max(c.origin, r.originOf(i))
		}
		t.columns = append(t.columns, c)
	}
	return t
}

func (r record) originOf(i int) origin {
	switch cell := r.cell(i); {
	case r.isText != nil && (cell == "" || !r.isText[i] || isNullText(cell)):
		return native
	case cell != "" && strings.Contains(r.text, `="`) && strings.Contains(r.text, `="`+cell+`"`):
		return quotedText // the export has kept it from being taken for a number
	}
	return anyText
}
