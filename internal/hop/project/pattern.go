package project

import (
	"regexp"
	"strings"
)

// posixClasses are Java's names for the classes that RE2 spells otherwise.
var posixClasses = regexp.MustCompile(`\\\\|\\\[|\\\]|\[|\]|\\p\{(Alpha|Alnum|Digit|Lower|Upper|Punct|Space|Blank|Cntrl|Graph|Print|XDigit|ASCII)\}|\\u[0-9A-Fa-f]{4}`)

// Pattern returns one of Java's regular expressions in RE2's syntax, and refuses one that RE2 cannot express.
func (e *Element) Pattern(java string) string {
	inClass := false
	pattern := posixClasses.ReplaceAllStringFunc(java, func(part string) string {
		name, isPOSIX := strings.CutPrefix(strings.TrimSuffix(part, "}"), `\p{`)
		switch {
		case part == "[" && inClass:
			e.Refusef("the pattern %s nests character classes, which RE2 does not", java)
		case part == "[" || part == "]":
			inClass = part == "["
		case isPOSIX && inClass:
			return "[:" + strings.ToLower(name) + ":]"
		case isPOSIX:
			return "[[:" + strings.ToLower(name) + ":]]"
		case strings.HasPrefix(part, `\u`):
			return `\x{` + part[2:] + "}"
		}
		return part
	})
	if _, err := regexp.Compile(pattern); err != nil {
		e.Refusef("the pattern %s is beyond RE2, which has no look-around or back-references: %v", java, err)
	}
	return pattern
}
