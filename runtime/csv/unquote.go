package csv

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/csv/internal/scan"
	"github.com/sluice-etl/sluice/runtime/value"
)

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// cutQuotes returns what is between the quotes of a well-formed cell, or the whole of a bare one.
func cutQuotes(raw string, quote byte) (text string, quoted bool) {
	start := 0
	for start < len(raw) && isBlank(raw[start]) {
		start++
	}
	if start == len(raw) || raw[start] != quote || quote == 0 {
		return raw, false
	}
	return raw[start+1 : strings.LastIndexByte(raw, quote)], true
}

// needsUnescaping reports whether text from cutQuotes holds a doubled quote or an escape.
func needsUnescaping(text string, quoted bool, d scan.Dialect) bool {
	return quoted && strings.IndexByte(text, d.Quote) >= 0 || d.Escape != 0 && strings.IndexByte(text, d.Escape) >= 0
}

func appendUnescaped(dst []byte, text string, quoted bool, d scan.Dialect) []byte {
	for d.Escape == 0 && quoted { // copy whole stretches, up to the first quote of each pair
		end := strings.IndexByte(text, d.Quote) + 1
		if end == 0 || end == len(text) {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:end]...), text[end+1:]
	}
	for i := 0; i < len(text); i++ {
		if c := text[i]; (c == d.Quote && quoted || c == d.Escape && c != 0) && i+1 < len(text) {
			i++
		}
		dst = append(dst, text[i])
	}
	return dst
}

// plainText returns a copy of a well-formed cell's content, trimmed if it is bare.
func plainText(raw string, d scan.Dialect) string {
	text, quoted := cutQuotes(raw, d.Quote)
	if text = string(appendUnescaped(nil, text, quoted, d)); quoted {
		return text
	}
	return value.Trim(text)
}

// isBlankRecord reports whether a record has nothing but separators and blanks.
func isBlankRecord(record []byte, separator byte) bool {
	for _, c := range record {
		if c != separator && !isBlank(c) {
			return false
		}
	}
	return true
}
