package diag

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/runtime/typo"
)

// maxListed is how many names a message lists.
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
	return d.Fixf("use one of: %s", listSome(candidates))
}

func listSome(names []string) string {
	listed := strings.Join(names[:min(len(names), maxListed)], ", ")
	if more := len(names) - maxListed; more > 0 {
		listed += fmt.Sprintf(" and %d more", more)
	}
	return listed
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
		if edits := typo.Distance(typed, meant); edits <= allowed {
			best, fewest = i, edits
		}
	}
	if best < 0 {
		return "", false
	}
	return candidates[best], true
}

// fold keeps the first letters and digits of a name, in lower case. The cap
// bounds the quadratic cost of comparing two.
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
