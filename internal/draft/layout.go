package draft

import (
	"fmt"
	"slices"
	"strconv"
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

// readGrids drafts from the files of CSV or a workbook. The first decides where the rows are.
func (p *Pipeline) readGrids(grids []*grid) error {
	var layouts []*layout
	var tables []*table
	for i, g := range grids {
		if !slices.ContainsFunc(g.records, func(r record) bool { return r.cells != nil && !r.isRule() }) {
			if i == 0 {
				return fmt.Errorf("%s: there is no table in it", p.source.files[0].name())
			}
			tables = append(tables, nil)
			continue
		}
		l := layOut(g)
		layouts, tables = append(layouts, l), append(tables, l.table(p.source.rowsPerFile()))
	}
	first := layouts[0]
	p.setHeading(first)
	p.setFooter(layouts)
	p.setEnds(first)
	if at := slices.IndexFunc(first.rows, first.isTotal); at >= 0 {
		p.check("line %d looks like a total, but is read as a row: %s; a filter step can drop such rows",
			first.rows[at].line, excerpt(first.rows[at].text))
	}
	p.readTables(tables, first.unbound.doubt)
	return nil
}

func (p *Pipeline) setHeading(l *layout) {
	if l.unbound.doubt {
		p.set("header", "false", l.unbound)
		if l.size() > 0 {
			last := l.records[l.size()-1]
			r := doubt("passes over what stands above the rows, down to %s", excerpt(last.text))
			p.set("skip", strconv.FormatInt(last.line+int64(last.lines())-1, 10), r)
		}
		return
	}
	if len(l.titles) > readerReach {
		p.set("skip", strconv.FormatInt(l.names.line-1, 10), remark{})
	}
	if l.guessed && len(l.rows) > 0 {
		p.set("header", "true", doubt("line %d is taken for the names; if it is a row, write false", l.names.line))
	}
	for _, title := range slices.Backward(l.titles) {
		if filled, _ := title.filled(); filled != 1 && !title.isRule() {
			p.check("the names are taken from line %d, and lines above it such as %s are passed over; "+
				"if the rows start elsewhere, set header: false, and skip to the lines above them",
				l.names.line, excerpt(title.text))
			break
		}
	}
	if l.below != nil {
		r := note("a rule of dashes")
		if at := slices.IndexFunc(l.below, func(r record) bool { return !r.isRule() }); at >= 0 {
			r = doubt("%s is taken for part of the header; if it is a row, remove this", excerpt(l.below[at].text))
		}
		p.set("skip_after_header", strconv.Itoa(len(l.below)), r)
	}
}

// setFooter drops only as many lines as every file has in its footer.
func (p *Pipeline) setFooter(layouts []*layout) {
	byLines := func(a, b *layout) int { return a.footer.lines() - b.footer.lines() }
	least, most := slices.MinFunc(layouts, byLines).footer, slices.MaxFunc(layouts, byLines).footer
	if least.lines() > 0 {
		p.set("footer", strconv.Itoa(least.lines()), doubt("drops the last lines of every file, here from %s on; "+
			"if they are rows, or a file may lack them, remove this", excerpt(least.records[0].text)))
	}
	switch first := layouts[0]; {
	case most.lines() > least.lines():
		p.check("only some files end in lines such as %s, which are read as rows; read those files in a step with footer: %d",
			excerpt(most.records[0].text), most.lines())
	case first.footer.suspect != nil:
		suspect := first.footer.suspect
		p.check("%s, at the end, may be no row; to drop it, set footer: %d",
			excerpt(suspect.text), least.lines()+suspect.lines())
	case !first.whole && first.end == nil:
		p.check("the end of the file was too far to look at; if its last lines are no rows, set footer to their number")
	}
}

// setEnds permits rows that end in different numbers of separators, if too many do for that to be a fault.
func (p *Pipeline) setEnds(l *layout) {
	if l.separator == "" || l.unbound.doubt {
		return
	}
	counts, all := widths{}, 0
	for _, r := range l.rows {
		if _, unlike := l.compare(r); l.fits(r) && unlike == 0 {
			counts[len(r.cells)]++
			all++
		}
	}
	width, count := counts.commonest()
	if odd := all - count; odd > 1 && odd > all/20 || all == 1 && width > len(l.names.cells) {
		p.set("trailing_separator", "true",
			doubt("rows end in extra separators; to reject those that do, as shifted rows may, remove this"))
	}
}
