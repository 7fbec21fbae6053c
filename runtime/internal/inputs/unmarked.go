package inputs

import (
	"math"
	"slices"
	"strings"
)

// mayBeUnmarked reports whether a last row with neither a label nor an empty key is worth adding up for. It looks at
// a few lines, since every file pays for it. So many lines are below the row.
func (t total) mayBeUnmarked(below int) bool {
	type amount struct {
		sum
		column int
	}
	open := make([]amount, 0, len(t.cells))
	for column, cell := range t.cells {
		if v, ok := anyAmount(cell); ok && v != 0 {
			open = append(open, amount{sum{stated: v}, column})
		}
	}
	if len(open) == 0 {
		return false
	}
	var above [][]string
	for cells := range t.end.Last {
		if below--; below >= -1 || cells == nil {
			continue
		}
		for i := range open {
			if v, ok := anyAmount(cellAt(cells, open[i].column)); ok && v != 0 {
				open[i].add(v)
			}
		}
		above, open = append(above, cells), slices.DeleteFunc(open, func(a amount) bool { return !a.towers() })
		if len(open) == 0 && !hasOddKey(t.cells, above[0], above[1:]) {
			return false
		}
		if len(above) == endLines {
			break
		}
	}
	hasTerms := slices.ContainsFunc(open, func(a amount) bool { return a.terms > 1 })
	return len(above) > 1 && (hasTerms || hasOddKey(t.cells, above[0], above[1:]))
}

// anyAmount takes the last of a point and a comma for the decimal mark.
func anyAmount(cell string) (float64, bool) {
	// A date would take the parser's slow path.
	if !hasDigit(cell) || strings.Count(cell, "-") > 1 {
		return 0, false
	}
	marks := []string{".", ","}
	if strings.LastIndexByte(cell, ',') > strings.LastIndexByte(cell, '.') {
		marks = []string{",", "."}
	}
	if v, ok := parseAmount(cell, marks[0]); ok {
		return v, true
	}
	return parseAmount(cell, marks[1])
}

// towers reports whether an amount is large enough to be the sum of the terms and more, of which a few may cancel.
func (s sum) towers() bool { return s.size <= 1.5*math.Abs(s.stated) }

// hasOddKey reports whether the first cell of a record only fills the place of a key, as 0, 9999 and a dash do, or
// repeats that of the row just above. The earlier rows must do no such thing.
func hasOddKey(cells, previous []string, earlier [][]string) bool {
	key, repeats := cells[0], cells[0] == previous[0]
	isFiller := strings.Trim(key, "0-./ ") == "" || strings.Trim(key, "9") == "" && len(key) > 2 ||
		key == "-1" || key == "9999-12-31" || strings.EqualFold(key, "all")
	if !repeats && !isFiller || len(cells) == 1 {
		return false
	}
	seen := map[string]bool{}
	for _, record := range earlier {
		if record[0] == key || repeats && seen[record[0]] {
			return false
		}
		seen[record[0]] = true
	}
	return true
}

// isUnmarked reports whether the sums of such a row are beyond chance. It takes fewer if its key is odd too.
func (t total) isUnmarked() bool {
	const longSum, severalRows = 10, 3
	last := len(t.above) - 1
	isOdd := hasOddKey(t.cells, t.above[last], t.above[:last])
	return t.addsUp(func(columns []columnSums, isSample bool) bool {
		// terms holds the number of rows that each amount is the sum of, or 0.
		terms, allRound := map[int]int{}, true
		for _, c := range columns {
			s := c.export
			if s.stated == 0 || isOdd && c.column == 0 {
				continue
			}
			found := 0
			if s.isPossible() && (!isSample || isOdd || s.towers()) {
				found, allRound = s.terms, allRound && isRound(s.stated)
			}
			if !isOdd && !s.towers() && isRound(s.stated) { // small terms of both signs often come back to such a sum
				found = min(found, severalRows)
			}
			terms[c.column] = max(terms[c.column], found)
		}
		ofAtLeast := func(rows int) (amounts int) {
			for _, n := range terms {
				if n >= rows {
					amounts++
				}
			}
			return amounts
		}
		switch {
		case ofAtLeast(longSum) > 0:
			return true
		case isSample:
			return false
		case isOdd && ofAtLeast(2) == len(terms):
			return len(terms) > 1 || ofAtLeast(severalRows) > 0
		}
		return ofAtLeast(severalRows) > 1 && !allRound
	})
}
