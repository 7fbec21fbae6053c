package xlsx

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/value"
)

// takeUsualCell passes over the next cell if it is spelled as nearly all are, which is several times as fast as going
// tag by tag. It sets the attributes, and returns the content. That needs no decoding.
//
//	<c r="B7" s="1" t="n"><v>5</v></c>
//	<c r="C7" t="inlineStr"><is><t>text</t></is></c>
func (s *scanner) takeUsualCell() (content string, taken bool) {
	rest, found := strings.CutPrefix(value.View(s.buffer[s.at:]), `<c r="`)
	if !found {
		return "", false
	}
	var style, kind string
	reference, rest := cutAttribute(rest)
	if strings.HasPrefix(rest, ` s="`) {
		style, rest = cutAttribute(rest[len(` s="`):])
	}
	switch {
	case strings.HasPrefix(rest, ` t="inlineStr"><is><t>`):
		kind = inlineType
		content, rest = cutPlain(rest[len(` t="inlineStr"><is><t>`):])
		rest, taken = strings.CutPrefix(rest, "</t></is></c>")
	case strings.HasPrefix(rest, ` t="`):
		kind, rest = cutAttribute(rest[len(` t="`):])
		fallthrough
	default:
		if rest, taken = strings.CutPrefix(rest, "><v>"); taken {
			content, rest = cutPlain(rest)
			rest, taken = strings.CutPrefix(rest, "</v></c>")
		}
	}
	if !taken {
		return "", false
	}
	s.r, s.s, s.t, s.at = reference, style, kind, len(s.buffer)-len(rest)
	return content, true
}

// cutAttribute cuts a text around the quote that ends a value. Without one, nothing is left.
func cutAttribute(text string) (attribute, rest string) {
	for i := range len(text) {
		if text[i] == '"' {
			return text[:i], text[i+1:]
		}
	}
	return "", ""
}

// endsPlain holds the characters that may start a tag, an entity or a code, and the CR, which is read as a line feed.
var endsPlain = [256]bool{'<': true, '&': true, '\r': true, '_': true}

// cutPlain cuts a text before the first thing that does not stand for itself, such as a code like _x000D_.
func cutPlain(text string) (plain, rest string) {
	for i := range len(text) {
		if c := text[i]; endsPlain[c] && (c != '_' || strings.HasPrefix(text[i:], "_x")) {
			return text[:i], text[i:]
		}
	}
	return text, ""
}
