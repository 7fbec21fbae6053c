package inputs

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// A total is looked for among the last endLines lines of a table, of which up to endRows may be like rows.
const endLines, endRows = 26, 5

// TableEnd is the end of a table that has no declared footer.
type TableEnd struct {
	// Last yields the last lines that are not blank, from the bottom up. One that lacks the width of a row is nil.
	Last iter.Seq[[]string]
	// Tail yields the last records that have that width, from the top down. Whole says that there are no others.
	Tail  iter.Seq[[]string]
	Whole bool
	// All yields every such record, by reading the file again. It is nil for a pipe.
	All iter.Seq[[]string]
}

// Problem says why the table cannot be read, if one of its last lines looks like a total that the fields would take
// for a row, and how many lines are below it. A firm may be called Total too, so a label alone is not enough.
func (e TableEnd) Problem(fields []spec.Field, columns []int) (problem string, below int) {
	var tail [][]string
	rows, below := 0, -1
	for cells := range e.Last {
		below++
		if rows == endRows || below == endLines {
			break
		}
		// A note under the table has one cell, even if a spreadsheet has padded it.
		if len(WithoutEmptyEnd(cells)) <= 1 {
			continue
		}
		rows++
		if word := grandResult(cells); word != "" && rows == 1 && MightRead(fields, columns, cells) {
			return fmt.Sprintf("this line is no row, and nor are those above it whose labels end in %s; "+
				"set subtotals: keep, and drop them all with a filter step", word), below
		}
		t := total{end: e, cells: cells, label: slices.IndexFunc(cells, mentionsTotal), isLast: rows == 1}
		if t.label < 0 && !IsGap(cells[0]) || !MightRead(fields, columns, cells) {
			continue
		}
		if tail == nil {
			tail = slices.Collect(e.Tail)
		}
		for at, record := range tail {
			if slices.Equal(record, cells) {
				t.above, t.tail = tail[:at], tail
			}
		}
		if len(t.above) > 0 && t.isLikely() {
			return t.problem(below + 1), below
		}
	}
	return "", 0
}

// grandResult returns the function of the line with which Excel's Subtotal command ends a table, if that is no sum.
// The lines of the groups above it cannot be tested, as those of sums can.
func grandResult(cells []string) string {
	for _, cell := range cells {
		word, found := strings.CutPrefix(cell, "Grand ")
		if found && slices.Contains([]string{"Average", "Count", "Max", "Min", "Product", "StdDev", "Var"}, word) {
			return word
		}
	}
	return ""
}

// ShowsTotal reports whether a record has a label that marks a total, or a line that goes with one.
func ShowsTotal(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool {
		return mentionsTotal(cell) || slices.Contains(companionWords, strings.Join(wordsOf(cell), ""))
	})
}

// total is a record that may be one.
type total struct {
	end   TableEnd
	cells []string
	// label is the column of the cell that says so, or -1.
	label int
	// isLast says that nothing like a row follows, such as a count or an average.
	isLast bool
	// above is the start of tail, down to the record.
	tail, above [][]string
}

func (t total) problem(lines int) string {
	remedy := "; set footer: %d to drop it, or footer: 0 to read it as a row"
	switch {
	case !t.isLast:
		remedy = "; set footer: %d to drop it and the lines below it, or footer: 0 to read them as rows"
	case t.end.All == nil && !t.end.Whole:
		remedy = ", whose sum cannot be tested in a pipe; set footer: 0 to read it as a row, or footer: %d to drop it"
	}
	switch {
	case !slices.ContainsFunc(t.above, t.isLabelled):
	case t.label >= 0:
		remedy += "; there are totals among those rows too, which subtotals: skip drops"
	default:
		remedy += "; rows that lack a key may be totals too, which subtotals: skip drops"
	}
	return "this line looks like a total of the rows above it" + fmt.Sprintf(remedy, lines)
}

func (t total) isLikely() bool {
	// Bare says that the record has nothing of its own but its label and amounts, and sparse that it lacks something.
	bare, sparse, hasAmount := true, false, false
	for column, cell := range t.cells {
		switch {
		case IsGap(cell):
			sparse = sparse || t.othersFill(column)
		case isAmount(cell):
			hasAmount = true
		case column != t.label && cell != cellAt(t.above[len(t.above)-1], column):
			bare = false
		}
	}
	switch {
	case !hasAmount:
		return false
	case t.label < 0:
		return bare && sparse && t.hasSum(sum.isSure)
	case !sparse && t.labelIsValue():
		return false
	case bare && t.isLast && onlySaysTotal(t.cells[t.label]):
		return sparse || t.hasSum(sum.isPossible)
	case bare && onlySaysTotal(t.cells[t.label]):
		return t.hasSum(func(s sum) bool { return s.isSure() || !s.partial && s.terms > 1 && s.isPossible() })
	}
	return t.hasSum(sum.isSure)
}

// isLabelled reports whether a record is marked as the total is: by a word, or by the lack of one of the same keys.
func (t total) isLabelled(record []string) bool {
	if t.label >= 0 {
		return mentionsTotal(cellAt(record, t.label))
	}
	for column := 0; column < min(len(t.cells), GapColumns) && IsGap(t.cells[column]); column++ {
		if IsGap(cellAt(record, column)) {
			return true
		}
	}
	return false
}

// othersFill reports whether the rows above all have something in a column.
func (t total) othersFill(column int) bool {
	lacks := func(record []string) bool {
		return IsGap(cellAt(record, column)) && !mentionsTotal(cellAt(record, t.label))
	}
	return len(t.above) > 1 && !slices.ContainsFunc(t.above, lacks)
}

// labelIsValue reports whether the label comes again under the same label, as Total does under Women in statistics.
func (t total) labelIsValue() bool {
	labels := func(at int) [2]string { return [2]string{cellAt(t.tail[at-1], t.label), cellAt(t.tail[at], t.label)} }
	for at := 1; at < len(t.tail); at++ {
		if at != len(t.above) && labels(at) == labels(len(t.above)) {
			return true
		}
	}
	return false
}

// hasSum reports whether any amount to the right of the label passes for the sum of its column. It reads the file
// again only if the tail leaves that open.
func (t total) hasSum(passes func(sum) bool) bool {
	tail := slices.Values(t.tail)
	if t.end.Whole || t.end.All == nil {
		return t.addUp(tail, !t.end.Whole, passes)
	}
	return t.addUp(tail, true, sum.isPossible) && t.addUp(t.end.All, false, passes)
}

// addUp goes down some records, and tests the sums where it last meets the total.
func (t total) addUp(records iter.Seq[[]string], partial bool, passes func(sum) bool) (passed bool) {
	var columns []columnSums
	for column := t.label + 1; column < len(t.cells); column++ {
		for _, mark := range []string{".", ","} {
			if stated, ok := parseAmount(t.cells[column], mark); ok {
				s := sum{stated: stated, partial: partial}
				columns = append(columns, columnSums{column, mark, s, s, s})
			}
		}
	}
	for record := range records {
		if slices.Equal(record, t.cells) {
			passed = slices.ContainsFunc(columns, func(c columnSums) bool {
				return passes(c.unlabelled) || passes(c.export) || passes(c.group)
			})
		}
		labelled := t.isLabelled(record)
		for i := range columns {
			columns[i].add(record, labelled, labelled && onlySaysTotal(cellAt(record, t.label)))
		}
	}
	return passed
}

// columnSums holds the sums that an amount may state, under one decimal mark.
type columnSums struct {
	column int
	mark   string
	// unlabelled has every row that lacks a total's label. The others also have firms such as Total Wine, but begin
	// below the last header, and group below the last subtotal too.
	unlabelled, export, group sum
}

func (c *columnSums) add(record []string, labelled, saysTotal bool) {
	cell := cellAt(record, c.column)
	v, ok := parseAmount(cell, c.mark)
	empty, subtotal := sum{stated: c.group.stated}, c.group
	subtotal.stated = v
	switch {
	case !ok && cell != "":
		c.export, c.group = empty, empty
	case saysTotal, labelled && !subtotal.partial && subtotal.isPossible():
		c.group = empty
	case v != 0:
		c.export.add(v)
		c.group.add(v)
		if !labelled {
			c.unlabelled.add(v)
		}
	}
}

// sum compares an amount with the terms above it.
type sum struct {
	// size is what the terms add up to without their signs.
	stated, found, size float64
	terms               int
	// partial says that there are more terms, which have not been seen.
	partial bool
}

func (s *sum) add(v float64) { s.found, s.size, s.terms = s.found+v, s.size+math.Abs(v), s.terms+1 }

// isPossible reports whether nothing speaks against the sum.
func (s sum) isPossible() bool {
	if s.partial {
		mixedSigns := math.Abs(s.found) < s.size
		return s.terms > 0 && (mixedSigns || math.Abs(s.stated) >= s.size)
	}
	// A report may round its terms to cents, and not their sum. Among many terms, those errors mostly cancel out.
	terms := float64(s.terms)
	return s.terms > 0 && math.Abs(s.stated-s.found) <= min(terms, 4*math.Sqrt(terms), s.size)/200
}

// isSure reports whether the sum is beyond chance. That 1 and 2 come before 3 is not.
func (s sum) isSure() bool {
	if s.partial {
		return s.terms >= 10 && math.Abs(s.stated) >= s.size
	}
	return s.isPossible() && (s.terms > 2 || s.terms == 2 && s.stated != math.Trunc(s.stated))
}

func isAmount(cell string) bool {
	_, withPoint := parseAmount(cell, ".")
	_, withComma := parseAmount(cell, ",")
	return withPoint || withComma
}

// parseAmount reads a number, whatever its currency and wherever its sign.
func parseAmount(cell, mark string) (float64, bool) {
	if v, ok := value.FastFloat(cell, mark[0]); ok {
		return v, true
	}
	isAffix := func(c rune) bool {
		return unicode.Is(unicode.Sc, c) || unicode.IsSpace(c) || strings.ContainsRune("+-−()", c)
	}
	v, fault := value.ParseFloat(strings.TrimFunc(cell, isAffix), &value.Notation{Decimal: mark})
	if strings.ContainsAny(cell, "-−(") {
		v = -v
	}
	return v, fault == value.OK
}

// cellAt returns "" for a column that a record lacks.
func cellAt(cells []string, column int) string {
	if column < 0 || column >= len(cells) {
		return ""
	}
	return cells[column]
}
