package diag

import (
	"fmt"
	"strings"
	"unicode"
)

// maxListed is how many candidates a fix spells out.
const maxListed = 16

// Suggest sets the fix to the candidate that name is a likely misspelling of,
// or else to a list of the candidates, and returns d. With no candidates it
// leaves the fix as it is.
func (d *Diagnostic) Suggest(name string, candidates []string) *Diagnostic {
	if near, ok := Nearest(name, candidates); ok {
		return d.Fixf("did you mean %q?", near)
	}
	switch len(candidates) {
	case 0:
		return d
	case 1:
		return d.Fixf("the only choice is %q", candidates[0])
	}
	listed := strings.Join(candidates[:min(len(candidates), maxListed)], ", ")
	if more := len(candidates) - maxListed; more > 0 {
		listed += fmt.Sprintf(" and %d more", more)
	}
	return d.Fixf("use one of: %s", listed)
}

// Nearest returns the candidate that name is a likely misspelling of, ignoring
// case and separators. Of equally near candidates it takes the first.
func Nearest(name string, candidates []string) (string, bool) {
	const maxEdits = 3
	typed := fold(name)
	best, fewest := -1, maxEdits+1
	for i, candidate := range candidates {
		meant := fold(candidate)
		longer, shorter := max(len(typed), len(meant)), min(len(typed), len(meant))
		// One edit in three letters: any two short names are close, yet unrelated.
		allowed := min(longer/3, fewest-1)
		if candidate == name || longer-shorter > allowed {
			continue
		}
		if edits := distance(typed, meant); edits <= allowed {
			best, fewest = i, edits
		}
	}
	if best < 0 {
		return "", false
	}
	return candidates[best], true
}

// fold keeps the first letters and digits of a name, in lower case. The cap
// bounds the quadratic cost of distance.
func fold(name string) []rune {
	const maxLetters = 128
	var folded []rune
	for _, r := range name {
		if len(folded) == maxLetters {
			break
		}
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			folded = append(folded, unicode.ToLower(r))
		}
	}
	return folded
}

// distance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
