package draft

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/value"
)

// heading is what stands above the rows of a grid.
type heading struct {
	// names is the header, and is nil if there is none. Other is a second row of it, above or below.
	names, other *record
	// titles are the records above the header or the first row, and below those between the two.
	titles, below []record
	// guessed says that nothing but its place tells the header from a row.
	guessed bool
}

// size is the number of records above the first row.
func (h *heading) size() int {
	if h.names == nil {
		return len(h.titles)
	}
	return len(h.titles) + 1 + len(h.below)
}

func (g *grid) findHeading() (h heading) {
	top := g.records[:min(len(g.records), topRecords)]
	at, first := g.findNames(top)
	if at < 0 {
		h.titles = top[:first]
		return h
	}
	h.titles, h.names = top[:at], &top[at]
	likeValues, _ := g.compare(*h.names)
	h.guessed = !g.isTyped() || likeValues > 0 || !slices.ContainsFunc(h.names.cells, isWord)
	const mostBelow = 3
	for _, r := range top[at+1 : min(at+1+mostBelow, len(top))] {
		like, unlike := g.compare(r)
		if !r.isRule() && (like > 0 || unlike == 0 || !g.fits(r) || slices.Equal(r.cells, h.names.cells)) {
			break
		}
		h.below = append(h.below, r)
	}
	for _, near := range []int{at - 1, at + 1} {
		if near >= 0 && near < h.size() && g.fits(top[near]) && g.nameScore(top[near]) > 2 {
			h.other = &top[near]
		}
	}
	return h
}

// findNames returns the index of the header, or -1 and that of the first row.
func (g *grid) findNames(top []record) (at, first int) {
	at, first = -1, -1
	for i, r := range top {
		filled, _ := r.filled()
		like, unlike := g.compare(r)
		if r.isRule() || !g.fits(r) {
			continue
		}
		if first < 0 && (2*filled > g.usual || like > 0) {
			first = i
		}
		switch {
		case !g.isTyped():
			if g.nameScore(r) > g.used {
				return i, 0
			}
		case like > unlike && filled >= g.usual:
			return g.orMisfit(top, at, first), first
		case like > unlike || unlike == 0 || 2*filled < g.used:
		case at < 0 || g.nameScore(r) > g.nameScore(top[at]):
			at = i
		case r.line <= top[i-1].line+1:
		case g.nameScore(r) == g.nameScore(top[at]) && !slices.Equal(r.cells, top[at].cells):
			at = i // a blank line parts a note from its table
		}
	}
	if at < 0 && !g.isTyped() {
		return first, 0
	}
	return g.orMisfit(top, at, first), max(first, 0)
}

// orMisfit takes the record above the first row for a missing header, if it is one but for its width.
func (g *grid) orMisfit(top []record, at, first int) int {
	if at >= 0 || first <= 0 {
		return at
	}
	above := top[first-1]
	like, _ := g.compare(above)
	if filled, _ := above.filled(); filled > 1 && 2*filled >= g.used && like == 0 && !above.isRule() {
		return first - 1
	}
	return -1
}

var notAName = regexp.MustCompile(`^([\[(].*[\])]|%|[$€£¥]|°.|[kmc]?[gm]|ml|EUR|USD|GBP|CHF)$|:( |$)`)

// nameScore gives two points for each cell that reads like a name, and one for each that is wordy for one.
func (g *grid) nameScore(r record) (score int) {
	for i, cell := range r.cells {
		c := classOf(cell)
		switch {
		case cell == "", notAName.MatchString(cell), c > word && i < g.width && g.columns[i].class == word:
		case strings.Count(cell, " ") >= 2:
			score++
		default:
			score += 2
		}
	}
	return score
}

// labels returns what to name each column after. Where the header has two rows and a name is missing or repeated,
// it is joined from both. A name in the upper row stands for the empty cells to its right.
func (h *heading) labels(width int) []string {
	labels, counts := make([]string, width), map[string]int{}
	if h.names == nil {
		return labels
	}
	for i := range labels {
		labels[i] = h.names.cell(i)
		counts[labels[i]]++
	}
	if h.other == nil {
		return labels
	}
	upper, lower, group := h.other, h.names, ""
	if upper.line > lower.line {
		upper, lower = lower, upper
	}
	for i, name := range labels {
		if upper.cell(i) != "" {
			group = upper.cell(i)
		}
		spans := upper == h.names && h.names.cell(i+1) == "" && lower.cell(i+1) != ""
		if (name == "" || counts[name] > 1 || spans) && upper.cell(i)+lower.cell(i) != "" {
			labels[i] = strings.TrimSpace(group + " " + lower.cell(i))
		}
	}
	return labels
}

// maxFooter is the most records that are taken for a footer.
const maxFooter = 25

const totalWords = `(grand |sub-?)?totals?|sum|summe|gesamt\pL*|totaal|totale|totaux|somme|suma|` +
	`(closing|ending|opening) balance|(end|anfangs|schluss)saldo|kontostand|solde`

var (
	totalLabel  = regexp.MustCompile(`(?i)^(` + totalWords + `) ?:?$`)
	startsTotal = regexp.MustCompile(`(?i)^((` + totalWords + `)(\PL|$)|\*+$|\(\d+ rows?( affected)?\)$)`)
	// endsTotal matches a spreadsheet's subtotal, such as North Total.
	endsTotal = regexp.MustCompile(`(?i) (` + totalWords + `|ergebnis)$`)
)

// isTotal reports whether a record is labelled as a total. A firm may be called Total too, so it must also lack
// something that the rows have, unless the label is all that stands before its numbers.
func (g *grid) isTotal(r record) bool {
	at := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })
	if at < 0 {
		return false
	}
	if !startsTotal.MatchString(r.cells[at]) {
		return endsTotal.MatchString(r.cells[at]) && g.isSparse(r)
	}
	_, unlike := g.compare(r)
	hasWords := slices.ContainsFunc(r.cells[at+1:], isWord)
	return unlike > 0 || g.isSparse(r) || totalLabel.MatchString(r.cells[at]) && !hasWords && g.width > 1
}

// isSparse reports whether a record leaves a column empty that nearly every other fills.
func (g *grid) isSparse(r record) bool {
	filled, _ := r.filled()
	return filled < g.usual
}

// addsUp reports whether a record has the sum of a column of the rows above it.
func (g *grid) addsUp(r record, above []record) bool {
	digitsOf := func(text string) float64 {
		for _, mark := range []string{".", ","} {
			if v, fault := value.ParseFloat(text, &value.Notation{Decimal: mark}); fault == value.OK {
				return v
			}
		}
		return 0
	}
	for i, p := range g.columns {
		total, sum, terms := digitsOf(r.cell(i)), 0.0, 0
		if p.class != number || total == 0 {
			continue
		}
		for _, row := range above {
			if v := digitsOf(row.cell(i)); v != 0 {
				sum, terms = sum+v, terms+1
			}
		}
		// That 1 and 2 come before 3 is no sign.
		if terms > 1 && math.Abs(sum-total) < 0.005 && (terms > 2 || g.isSparse(r)) {
			return true
		}
	}
	return false
}

// footer is the records at the end of a file that are no rows.
type footer struct {
	records []record
	// suspect is the one above those, if it may be no row either.
	suspect *record
}

// findFooter takes the records below the heading.
func (g *grid) findFooter(body []record) (f footer) {
	end := g.end
	if g.whole {
		end = body
	}
	for at := len(end) - 1; at >= 1 && len(f.records) < maxFooter; at-- {
		r := end[at]
		like, unlike := g.compare(r)
		filled, _ := r.filled()
		// A row that is merely broken must stay a reject, or the footer would hide the last row of every file.
		isNote := r.cells != nil && like == 0 && (filled == 1 && g.width > 1 || unlike > 0) &&
			(!g.fits(r) || filled == 1 && g.usual > 2)
		isSum := g.whole && g.addsUp(r, end[:at])
		isSureSum := isSum && g.fits(r) && classOf(r.cell(0)) <= word && (unlike > 0 || g.isSparse(r))
		if !r.totals && !r.isRule() && !g.isTotal(r) && !isNote && !isSureSum {
			if isSum || !g.fits(r) || unlike > 0 && g.isSparse(r) {
				f.suspect = &end[at]
			}
			break
		}
		f.records = end[at:]
	}
	return f
}

// lines returns the value of the option. A reader needs none for the totals that a workbook marks.
func (f footer) lines() (lines int) {
	if !slices.ContainsFunc(f.records, func(r record) bool { return !r.totals }) {
		return 0
	}
	for _, r := range f.records {
		lines += r.lines()
	}
	return lines
}

// lines counts those of a record that are not blank. A row of a sheet is one.
func (r record) lines() int {
	if r.isText != nil {
		return 1
	}
	return len(strings.FieldsFunc(r.text, func(c rune) bool { return c == '\r' || c == '\n' }))
}
