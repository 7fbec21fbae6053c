package pattern

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/value"
)

// A template is a parsed replacement, in which $1, $name and ${name} are groups, and $$ is a dollar sign.
type template struct {
	source []byte
	pieces []piece
	groups []int  // the pieces' lists, end to end
	slots  uint64 // of all those groups
}

// A piece is a text and then the first that took part in the match of some groups, which have one name.
type piece struct {
	text   string
	groups []int
}

// parse reuses the template for a replacement, given the name of each group.
func (t *template) parse(replacement string, names []string) {
	*t = template{source: append(t.source[:0], replacement...), pieces: t.pieces[:0], groups: t.groups[:0]}
	for rest := value.View(t.source); rest != ""; {
		var text, name string
		text, name, rest = cutPiece(rest)
		first, number := len(t.groups), numberOf(name, names)
		for group := range names {
			if group == number || number < 0 && name != "" && names[group] == name {
				t.groups = append(t.groups, group)
				t.slots |= slotsOf(group)
			}
		}
		t.pieces = append(t.pieces, piece{text, t.groups[first:]})
	}
}

// expand appends the replacement of a match in s.
func (t *template) expand(dst []byte, s string, edges []int) []byte {
	for _, p := range t.pieces {
		dst = append(dst, p.text...)
		for _, group := range p.groups {
			if edges[2*group] >= 0 {
				dst = append(dst, s[edges[2*group]:edges[2*group+1]]...)
				break
			}
		}
	}
	return dst
}

// cutPiece takes plain text from a replacement, and the group that follows it, if any: digits, a word, or anything in
// braces. Package regexp would read $1_ as the group "1_".
func cutPiece(replacement string) (text, name, rest string) {
	text, rest, found := strings.Cut(replacement, "$")
	if !found {
		return text, "", ""
	}
	if name, rest, closed := strings.Cut(rest, "}"); closed && len(name) > 1 && name[0] == '{' {
		return text, name[1:], rest
	}
	end := 0
	for end < len(rest) && (isDigit(rest[end]) || !isDigit(rest[0]) && isLetter(rest[end])) {
		end++
	}
	if end == 0 {
		return replacement[:len(text)+1], "", strings.TrimPrefix(rest, "$")
	}
	return text, rest[:end], rest[end:]
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c == '_' }

// numberOf returns the group that has a name as its number, or -1.
func numberOf(name string, names []string) int {
	if !value.IsDigits(name) { // Atoi would allocate an error
		return -1
	}
	number, err := strconv.Atoi(name)
	if err != nil || number >= len(names) {
		return -1
	}
	return number
}

// UnknownGroup returns the first group of a replacement that a pattern lacks, if any, given the name of each group.
func UnknownGroup(replacement string, names []string) string {
	for replacement != "" {
		var name string
		_, name, replacement = cutPiece(replacement)
		if name != "" && numberOf(name, names) < 0 && !slices.Contains(names, name) {
			return name
		}
	}
	return ""
}

// CheckReplacement returns a replacement that is not known before the run, unless it has an unknown group.
func CheckReplacement(f *Finder, replacement string) (string, value.Fault) {
	if UnknownGroup(replacement, f.names) != "" {
		return "", value.NoSuchGroup
	}
	return replacement, value.OK
}
