package suite

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// mostEdits is the number of differing rows that a table shows.
const mostEdits = 20

// render draws differing rows with a row of context. Where a row replaces another, carets mark the cells that differ.
func render(fields []string, edits []edit, tolerance float64) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	line := func(margin string, cells []string) { fmt.Fprintf(w, "%s\t%s\n", margin, strings.Join(cells, "\t")) }
	titles := make([]string, len(fields))
	for i, field := range fields {
		titles[i] = show(datum{text: field})
	}
	line("  row", titles)

	edits = interleave(edits)
	differs := func(i int) bool { return i >= 0 && i < len(edits) && edits[i].sign != same }
	count := 0
	for i, e := range edits {
		if differs(i) {
			count++
		}
		if count > mostEdits || !differs(i-1) && !differs(i) && !differs(i+1) {
			continue
		}
		cells, carets := make([]string, len(fields)), make([]string, len(fields))
		replaces := e.sign == unexpected && i > 0 && edits[i-1].sign == missing
		for k, d := range e.values {
			cells[k] = show(d)
			if replaces && !edits[i-1].values[k].matches(d, tolerance) {
				carets[k] = "^"
			}
		}
		line(fmt.Sprintf("%c %3d", e.sign, e.number), cells)
		if replaces && slices.Contains(carets, "") && slices.Contains(carets, "^") {
			line("", carets)
		}
	}
	_ = w.Flush() // a builder takes anything

	var lines []string
	for text := range strings.Lines(out.String()) {
		lines = append(lines, strings.TrimRight(text, " \n"))
	}
	if count > mostEdits {
		lines = append(lines, fmt.Sprintf("and %d more", count-mostEdits))
	}
	return strings.Join(lines, "\n")
}

// interleave puts each missing row above the unexpected one that has its place.
func interleave(edits []edit) (paired []edit) {
	run := func(sign byte) (taken []edit) {
		for len(edits) > 0 && edits[0].sign == sign {
			taken, edits = append(taken, edits[0]), edits[1:]
		}
		return taken
	}
	for len(edits) > 0 {
		paired = append(paired, run(same)...)
		gone, come := run(missing), run(unexpected)
		pairs := min(len(gone), len(come))
		for i := range pairs {
			paired = append(paired, gone[i], come[i])
		}
		paired = append(append(paired, gone[pairs:]...), come[pairs:]...)
	}
	return paired
}

// show quotes a value wherever it could be mistaken for another.
func show(d datum) string {
	isUnprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	switch {
	case d.null:
		return "null"
	case d.malformed:
		return strconv.Quote(d.text) + "?"
	case d.text == "", d.text == "null", d.text != strings.TrimSpace(d.text), strings.Contains(d.text, "  "),
		strings.ContainsFunc(d.text, isUnprintable):
		return strconv.Quote(d.text)
	}
	return d.text
}
