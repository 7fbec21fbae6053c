package diag

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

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
	return d.OneOf(candidates)
}

// OneOf sets the fix to a list of what may be written.
func (d *Diagnostic) OneOf(candidates []string) *Diagnostic {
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

var invisibleNames = map[rune]string{
	'\u00A0': "a no-break space", '\u202F': "a narrow no-break space", '\u3000': "a full-width space",
	'\u200B': "a zero-width space", '\u00AD': "a soft hyphen",
}

// Invisible names a character that shows as a space or as nothing, and says which. For any other the name is empty.
func Invisible(c rune) (name string, isSpace bool) {
	switch {
	case c < utf8.RuneSelf:
		return "", false
	case unicode.Is(unicode.Zs, c):
		return fmt.Sprintf("%s (%U)", cmp.Or(invisibleNames[c], "a special space"), c), true
	case unicode.Is(unicode.Cf, c) && c <= 0xFFFF: // those above spell the flags among emoji
		return fmt.Sprintf("%s (%U)", cmp.Or(invisibleNames[c], "an invisible character"), c), false
	}
	return "", false
}

// lookAlikes holds, by what one types, the characters that word processors and other keyboards put in its place.
var lookAlikes = map[string]string{
	`"`: "“”„″", "'": "‘’‚′´", "-": "‐‑‒–—−", ":": "：", ",": "，", ";": "；", "(": "（", ")": "）",
	"*": "×", "<=": "≤", ">=": "≥", "!=": "≠",
}

// mixedScripts matches a Cyrillic or Greek letter that touches a Latin one.
var mixedScripts = regexp.MustCompile(`[A-Za-z]([\p{Cyrillic}\p{Greek}])|([\p{Cyrillic}\p{Greek}])[A-Za-z]`)

// lookAlikeHint says what to do about the first character of a line that is not what it seems, if there is one.
func lookAlikeHint(line string) string {
	column := 0
	for _, c := range line {
		column++
		if c < utf8.RuneSelf {
			continue
		}
		switch name, isSpace := Invisible(c); {
		case isSpace:
			return fmt.Sprintf("column %d has %s; if that is not meant, type a plain space", column, name)
		case name != "":
			return fmt.Sprintf("column %d has %s; if that is not meant, delete it", column, name)
		}
		for plain, others := range lookAlikes {
			if strings.ContainsRune(others, c) {
				return fmt.Sprintf("column %d has %c (%U); if that is not meant, type %s", column, c, c, plain)
			}
		}
	}
	match := mixedScripts.FindStringSubmatchIndex(line)
	if match == nil {
		return ""
	}
	at := max(match[2], match[4])
	c, _ := utf8.DecodeRuneInString(line[at:])
	return fmt.Sprintf("column %d has %c (%U), which is no Latin letter; if that is not meant, type the word again",
		utf8.RuneCountInString(line[:at])+1, c, c)
}

// addLookAlikeHints adds to the fix of each error any character on its line that is not what it
// seems, since the message would make no sense without that.
func addLookAlikeHints(all []Diagnostic) {
	const longestLine = 2000
	lines := lineCache{}
	for i, d := range all {
		if d.Severity != Error || strings.Contains(d.Message, "U+") { // that one is about the character itself
			continue
		}
		line, _ := lines.at(d.Pos)
		if hint := lookAlikeHint(line[:min(len(line), longestLine)]); hint != "" {
			all[i].Fix = strings.TrimSpace(d.Fix + "\n" + hint)
		}
	}
}
