package diag

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/internal/lists"
)

// Foreign lists names that other tools use, with spaces between them. Ours is the name that means the same here, or
// else advice of several words.
type Foreign struct{ Names, Ours string }

// Meant is for an unknown step or function, where a wrong guess would compile and do something else. It returns the
// fix, and the candidate if it names one. Both are empty unless the name is foreign, or a slip for just one candidate.
func Meant(name string, candidates []string, foreign []Foreign) (fix, meant string) {
	typed := fold(name)
	isTyped := func(other string) bool { return slices.Equal(fold(other), typed) }
	near := lists.Filter(candidates, isTyped)
	for _, f := range foreign {
		if len(near) == 0 && slices.ContainsFunc(strings.Fields(f.Names), isTyped) {
			if strings.Contains(f.Ours, " ") {
				return f.Ours, ""
			}
			near = []string{f.Ours}
		}
	}
	if len(near) == 0 {
		near = lists.Filter(candidates, func(candidate string) bool { return isSlip(string(typed), candidate) })
	}
	if len(near) != 1 {
		return "", ""
	}
	return fmt.Sprintf("did you mean %q?", near[0]), near[0]
}

// isSlip reports whether a folded name differs from another by one slip of the hand, in one of its words.
func isSlip(typed, meant string) bool {
	words := strings.Split(meant, "_")
	for i, word := range words {
		rest, starts := strings.CutPrefix(typed, string(fold(strings.Join(words[:i], ""))))
		rest, ends := strings.CutSuffix(rest, string(fold(strings.Join(words[i+1:], ""))))
		if starts && ends && isSlipInWord([]rune(rest), fold(word)) {
			return true
		}
	}
	return false
}

// isSlipInWord takes two letters swapped, one too many or too few, and in a long word a wrong one. Another first letter
// or another digit more likely makes another word, as in near for year, or sha224 for sha256.
func isSlipInWord(typed, meant []rune) bool {
	const shortestWithWrongLetter = 5
	size, same := len(meant), 0
	for same < min(len(typed), len(meant)) && typed[same] == meant[same] {
		same++
	}
	typed, meant = typed[same:], meant[same:]
	for len(typed) > 0 && len(meant) > 0 && typed[len(typed)-1] == meant[len(meant)-1] {
		typed, meant = typed[:len(typed)-1], meant[:len(meant)-1]
	}
	switch {
	case slices.ContainsFunc(slices.Concat(typed, meant), unicode.IsDigit):
		return false
	case len(typed) == 2 && len(meant) == 2:
		return typed[0] == meant[1] && typed[1] == meant[0]
	case len(typed) == 1 && len(meant) == 1:
		return same > 0 && size >= shortestWithWrongLetter
	}
	return same > 0 && size > 2 && len(typed)+len(meant) == 1
}
