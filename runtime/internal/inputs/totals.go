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

// TableEnd is the last records of a table that has no declared footer.
type TableEnd struct {
	// Last is the last record that has the width of a row, and Below counts the lines under it that are not blank.
	Last  []string
	Below int
	// Above yields the records above Last, from the bottom up. Whole says that they reach the top of the table.
	Above iter.Seq[[]string]
	Whole bool
}

// Problem says why the table cannot be read, if its last record looks like a total that the fields would take for a
// row. A firm may be called Total too, so a label alone is not enough.
func (e TableEnd) Problem(fields []spec.Field, columns []int) string {
	label := slices.IndexFunc(e.Last, mentionsTotal)
	if label < 0 && cellAt(e.Last, 0) != "" || !MightRead(fields, columns, e.Last) {
		return ""
	}
	t := total{cells: e.Last, label: label, above: slices.Collect(e.Above), whole: e.Whole}
	if len(t.above) == 0 || !t.isLikely() {
		return ""
	}
	problem := fmt.Sprintf("this line looks like a total of the rows above it; "+
		"set footer: %d to drop it, or footer: 0 to read it as a row", e.Below+1)
	if slices.ContainsFunc(t.above, t.isSubtotal) {
		problem += "; there are totals among those rows too, which a filter step can drop"
	}
	return problem
}

// total is a record that may be one.
type total struct {
	cells []string
	// label is the column of the cell that says so, or -1.
	label int
	above [][]string
	whole bool
}

func (t total) isLikely() bool {
	// Bare says that the record has nothing of its own but its label and amounts, and sparse that it lacks something.
	bare, sparse, hasAmount := true, false, false
	for column, cell := range t.cells {
		switch {
		case cell == "":
			sparse = sparse || t.othersFill(column)
		case isAmount(cell):
			hasAmount = true
		case column != t.label && cell != cellAt(t.above[0], column):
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
	case bare && onlySaysTotal(t.cells[t.label]):
		return sparse || t.hasSum(sum.isPossible)
	}
	return t.hasSum(sum.isSure)
}

func (t total) isSubtotal(record []string) bool { return mentionsTotal(cellAt(record, t.label)) }

// othersFill reports whether the rows above all have something in a column.
func (t total) othersFill(column int) bool {
	lacks := func(record []string) bool { return cellAt(record, column) == "" && !t.isSubtotal(record) }
	return len(t.above) > 1 && !slices.ContainsFunc(t.above, lacks)
}

// labelIsValue reports whether the label also stands between rows, as Total does beside Men and Women in statistics.
func (t total) labelIsValue() bool {
	for i, record := range t.above[1:] {
		if cellAt(record, t.label) == t.cells[t.label] && slices.ContainsFunc(t.above[i], isAmount) {
			return true
		}
	}
	return false
}

// hasSum reports whether any amount to the right of the label passes for the sum of its column.
func (t total) hasSum(passes func(sum) bool) bool {
	for column := t.label + 1; column < len(t.cells); column++ {
		for _, mark := range []string{".", ","} {
			stated, ok := parseAmount(t.cells[column], mark)
			if ok && t.addUp(column, mark, sum{stated: stated}, passes) {
				return true
			}
		}
	}
	return false
}

// addUp goes up a column. The rows of a total may begin at the top, below a subtotal, or below a later header.
func (t total) addUp(column int, mark string, s sum, passes func(sum) bool) bool {
	for _, record := range t.above {
		cell := cellAt(record, column)
		v, ok := parseAmount(cell, mark)
		switch {
		case t.isSubtotal(record), !ok && cell != "":
			if passes(s) {
				return true
			}
		case v != 0:
			s.found, s.size, s.terms = s.found+v, s.size+math.Abs(v), s.terms+1
		}
	}
	s.partial = !t.whole
	return passes(s)
}

// sum compares an amount with the terms above it.
type sum struct {
	// size is what the terms add up to without their signs.
	stated, found, size float64
	terms               int
	// partial says that there are more terms, which have not been seen.
	partial bool
}

// isPossible reports whether nothing speaks against the sum.
func (s sum) isPossible() bool {
	if s.partial {
		mixedSigns := math.Abs(s.found) < s.size
		return s.terms > 0 && (mixedSigns || math.Abs(s.stated) >= s.size)
	}
	// A report may round its terms to cents, and not their sum.
	return s.terms > 0 && math.Abs(s.stated-s.found) <= min(float64(s.terms), s.size)/200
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
	isAffix := func(c rune) bool {
		return unicode.Is(unicode.Sc, c) || unicode.IsSpace(c) || strings.ContainsRune("+-−()", c)
	}
	v, fault := value.ParseFloat(strings.TrimFunc(cell, isAffix), &value.Notation{Decimal: mark})
	if strings.ContainsAny(cell, "-−(") {
		v = -v
	}
	return v, fault == value.OK
}

var (
	totalWords = []string{
		"total", "totals", "subtotal", "sum", "balance", "summe", "zwischensumme", "gesamt", "gesamtsumme",
		"gesamtbetrag", "gesamtergebnis", "saldo", "endsaldo", "kontostand", "totaux", "somme", "solde", "totaal",
		"eindtotaal", "totale", "totales", "suma", "soma", "summa", "totalt", "yhteensä", "razem", "celkem", "összesen",
		"toplam", "итого", "всего", "合計", "合计", "总计", "總計", "합계",
	}
	// qualifiers may stand beside those in a label.
	qualifiers = []string{"grand", "sub", "general", "général", "generale", "geral", "closing", "ending", "final"}
)

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return !unicode.IsLetter(c) })
}

func isTotalWord(word string) bool { return slices.Contains(totalWords, word) }

// mentionsTotal also knows the stars with which SAP marks one.
func mentionsTotal(cell string) bool {
	return cell != "" && strings.Trim(cell, "*") == "" || slices.ContainsFunc(wordsOf(cell), isTotalWord)
}

func onlySaysTotal(cell string) bool {
	isOther := func(word string) bool { return !isTotalWord(word) && !slices.Contains(qualifiers, word) }
	words := wordsOf(cell)
	return len(words) > 0 && !slices.ContainsFunc(words, isOther)
}

// cellAt returns "" for a column that a record lacks.
func cellAt(cells []string, column int) string {
	if column < 0 || column >= len(cells) {
		return ""
	}
	return cells[column]
}
