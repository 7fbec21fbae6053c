package value

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// EscapeInvalid returns text with each byte that is not UTF-8 as \xE9. Only a reject can have such bytes.
func EscapeInvalid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var escaped strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&escaped, `\x%02X`, text[0])
		} else {
			escaped.WriteString(text[:size])
		}
		text = text[size:]
	}
	return escaped.String()
}
