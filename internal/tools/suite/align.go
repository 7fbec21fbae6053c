package suite

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/sluice-etl/sluice/internal/lists"
)

// edit is a row that is missing (-), unexpected (+) or as it should be.
type edit struct {
	sign byte
	// number counts the rows of its side from 1.
	number int
	record
}

const (
	missing    = '-'
	unexpected = '+'
	same       = ' '
)

// maxAlignment is the most pairs of rows that are tried in search of the shortest list of edits.
const maxAlignment = 4_000_000

// align lists the rows of both sides in order, with as many as possible the same.
func align(want, got []record, tolerance float64) (edits []edit) {
	equal := func(w, g int) bool { return want[w].matches(got[g], tolerance) }
	start, wantEnd, gotEnd := 0, len(want), len(got)
	for start < min(wantEnd, gotEnd) && equal(start, start) {
		start++
	}
	for start < min(wantEnd, gotEnd) && equal(wantEnd-1, gotEnd-1) {
		wantEnd, gotEnd = wantEnd-1, gotEnd-1
	}

	// Past the limit, rows are simply paired by their numbers.
	skipWanted := func(w, g int) bool { return w <= g }
	if (wantEnd-start)*(gotEnd-start) <= maxAlignment {
		width := gotEnd - start + 1
		common := make([]int32, (wantEnd-start+1)*width)
		after := func(w, g int) *int32 { return &common[(w-start)*width+g-start] }
		for w := wantEnd - 1; w >= start; w-- {
			for g := gotEnd - 1; g >= start; g-- {
				*after(w, g) = max(*after(w+1, g), *after(w, g+1))
				if equal(w, g) {
					*after(w, g) = *after(w+1, g+1) + 1
				}
			}
		}
		skipWanted = func(w, g int) bool { return *after(w+1, g) >= *after(w, g+1) }
	}

	for w, g := 0, 0; w < len(want) || g < len(got); {
		switch {
		case w < start || w >= wantEnd && g >= gotEnd || w < wantEnd && g < gotEnd && equal(w, g):
			edits, w, g = append(edits, edit{same, g + 1, got[g]}), w+1, g+1
		case g == gotEnd || w < wantEnd && skipWanted(w, g):
			edits, w = append(edits, edit{missing, w + 1, want[w]}), w+1
		default:
			edits, g = append(edits, edit{unexpected, g + 1, got[g]}), g+1
		}
	}
	return edits
}

// alignUnordered lists the rows that have no counterpart on the other side, in any order.
func alignUnordered(want, got []record, tolerance float64) []edit {
	if tolerance > 0 {
		return unmatched(want, got, tolerance)
	}
	var edits []edit
	sweep := func(sign byte, rows, others []record) {
		spare := map[string]int{}
		for _, row := range others {
			spare[row.key()]++
		}
		for i, row := range rows {
			spare[row.key()]--
			if spare[row.key()] < 0 {
				edits = append(edits, edit{sign, i + 1, row})
			}
		}
	}
	sweep(missing, want, got)
	sweep(unexpected, got, want)
	return edits
}

func (r record) key() string {
	var key []byte
	for _, d := range r.values {
		key = strconv.AppendQuote(strconv.AppendBool(key, d.null || d.malformed), d.text)
	}
	return string(key)
}

// unmatched pairs as many rows as can be paired, and lists the rest. If each took the first row that is near enough, a
// later one could lose its only partner.
func unmatched(want, got []record, tolerance float64) (edits []edit) {
	partners := slices.Repeat([]int{-1}, len(got))
	var place func(w int, tried []bool) bool
	place = func(w int, tried []bool) bool {
		for _, displace := range []bool{false, true} {
			for g, partner := range partners {
				if tried[g] || partner >= 0 != displace || !want[w].matches(got[g], tolerance) {
					continue
				}
				tried[g] = true
				if !displace || place(partner, tried) {
					partners[g] = w
					return true
				}
			}
		}
		return false
	}
	for w := range want {
		if !place(w, make([]bool, len(got))) {
			edits = append(edits, edit{missing, w + 1, want[w]})
		}
	}
	for g, partner := range partners {
		if partner < 0 {
			edits = append(edits, edit{unexpected, g + 1, got[g]})
		}
	}
	return edits
}

// mostEdits is the number of differing rows that a table shows.
const mostEdits = 20

// render draws differing rows with a row of context. Where a row replaces another, carets mark the cells that differ.
func render(fields []string, edits []edit, tolerance float64) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	line := func(margin string, cells []string) { fmt.Fprintf(w, "%s\t%s\n", margin, strings.Join(cells, "\t")) }
	line("  row", lists.Map(fields, func(field string) string { return show(datum{text: field}) }))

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
