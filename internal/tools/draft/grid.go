package draft

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/runtime/value"
)

// record is a record of a CSV file or a row of a sheet, which may be a title, a header, a row or a footer.
type record struct {
	line int64
	text string
	// cells is nil if the record is malformed.
	cells []string
	// Of a sheet, isText marks the cells that hold text, and totals a row that the workbook marks as those.
	isText []bool
	totals bool
}

// filled returns the number of cells with something in them, and extent the number up to the last of those.
func (r record) filled() (filled, extent int) {
	for i, cell := range r.cells {
		if cell != "" {
			filled, extent = filled+1, i+1
		}
	}
	return filled, extent
}

func (r record) cell(i int) string {
	if i >= len(r.cells) {
		return ""
	}
	return r.cells[i]
}

var rule = regexp.MustCompile(`^[-=+|_,;\s]*(---|===)[-=+|_,;\s]*$`)

// isRule reports whether the record is a line of dashes.
func (r record) isRule() bool { return rule.MatchString(r.text) }

// grid is the records at the two ends of a file.
type grid struct {
	file string
	// separator, and the text of the records, are empty for a sheet.
	separator, text string
	// whole says that records are all that there is. Otherwise end holds the last, if they are known.
	whole        bool
	records, end []record

	// A row has width cells. Used columns have a value in any, the last being at extent, and usual in a typical one.
	width, used, extent, usual int
	columns                    []profile
}

// class is what a cell looks like, before any format is known.
type class uint8

const (
	blank class = iota
	word
	number
	moment
	truth
)

var (
	momentShape = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d|\d{4}-\d\d$|\d\d?[-/.]\d\d?[-/.]\d\d|\d\d?:\d\d|` +
		`\d\d?[-/. ]+\pL{3,}[-/. ]+\d\d|\pL{3,}\.? \d\d?,? \d{4})`)
	exponent = regexp.MustCompile(`^[-+]?[\d.,]+[eE][-+]?\d+$`)
	year     = regexp.MustCompile(`^(19|20)\d\d$`)
)

func classOf(text string) class {
	text = value.Trim(text)
	switch {
	case text == "" || isNullText(text):
		return blank
	case strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
		return truth
	case !strings.ContainsAny(text, "0123456789"):
		return word
	case momentShape.MatchString(text):
		return moment
	case !strings.ContainsFunc(text, unicode.IsLetter) || exponent.MatchString(text):
		return number
	}
	return word
}

func isWord(text string) bool { return classOf(text) == word }

// profile is what the cells of a column look like.
type profile struct {
	class
	// years says that most of its numbers could be years, and gaps that some rows leave it empty.
	years bool
	gaps  int
}

// measure finds the shape of the rows.
func (g *grid) measure() {
	counts := widths{}
	for _, r := range g.records {
		if !r.isRule() {
			counts[len(r.cells)]++
		}
		g.width = max(g.width, len(r.cells))
	}
	if g.separator != "" {
		g.width, _ = counts.commonest()
	}
	top := slices.DeleteFunc(slices.Clone(g.records[:min(len(g.records), 5*topRecords)]), func(r record) bool {
		return r.isRule() || g.separator != "" && len(r.cells) != g.width
	})
	fills := []int{0}
	for _, r := range top {
		filled, extent := r.filled()
		fills, g.extent = append(fills, filled), max(g.extent, extent)
	}
	slices.Sort(fills)
	g.usual = fills[len(fills)/2]
	for i := range g.width {
		g.columns = append(g.columns, profileOf(top, i))
		if g.columns[i].gaps < len(top) {
			g.used++
		}
	}
}

// profileOf ignores the words above the first value, which may be titles and names.
func profileOf(records []record, column int) profile {
	p := profile{class: word}
	var counts [truth + 1]int
	var years, values int
	for _, r := range records {
		cell := r.cell(column)
		if cell == "" {
			p.gaps++
		}
		switch c := classOf(cell); {
		case c == word && values > 0:
			counts[word]++
		case c > word:
			counts[c]++
			values++
			if counts[c] >= counts[p.class] || p.class == word {
				p.class = c
			}
			if year.MatchString(cell) {
				years++
			}
		}
	}
	if counts[word] > values {
		p.class = word
	}
	p.years = 2*years > counts[number]
	return p
}

// fits reports whether a record has the cells of a row, but for empty ones at its end.
func (g *grid) fits(r record) bool {
	_, extent := r.filled()
	return extent <= g.width && (g.separator == "" || r.cells != nil && len(r.cells) >= g.extent)
}

// compare counts the cells of a record that look like the values of their column, and those that do not. Columns of
// words have no say.
func (g *grid) compare(r record) (like, unlike int) {
	for i, p := range g.columns {
		switch c := classOf(r.cell(i)); {
		case c == blank || p.class == word:
		case c == p.class && (p.years || !year.MatchString(r.cell(i))):
			like++
		default:
			unlike++
		}
	}
	return like, unlike
}

func (g *grid) isTyped() bool {
	return slices.ContainsFunc(g.columns, func(p profile) bool { return p.class != word })
}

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
