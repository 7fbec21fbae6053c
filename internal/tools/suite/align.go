package suite

import (
	"slices"
	"strconv"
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
