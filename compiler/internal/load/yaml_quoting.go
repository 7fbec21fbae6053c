package load

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
)

// This file finds what the author meant as one value where YAML saw
// punctuation. It looks at one line at a time, and at no more of it than this.
const maxLine = 2000

var (
	linePrefix   = regexp.MustCompile(`^ *(- +)*`)
	keyPrefix    = regexp.MustCompile(`^("[^"]*"|'[^']*'|[^\s"'\[{][^:?]*):[ \t]+`)
	missingComma = regexp.MustCompile(`^[^?]*\s\w+: `)
)

// findUnquoted returns the extent of the value that caused a failure, if quotes would cure it.
func (y *yamlReader) findUnquoted(text []byte, failure *parseFailure) (start, end int, ok bool) {
	pos := y.place(failure.at.line, failure.at.column)
	at := y.file.offset(pos)
	start = y.file.starts[pos.Line-1]
	if at-start > maxLine || at == len(text) || text[at] == '\t' ||
		strings.Contains(failure.problem, "unknown anchor") {
		return 0, 0, false
	}
	inFlow := strings.Contains(failure.context, "flow") && failure.opened.line < pos.Line
	prefix := linePrefix.Find(firstLine(text[start:]))
	start += len(prefix)
	dashed := bytes.Contains(prefix, []byte("-"))
	if inFlow && dashed { // the bracket above was never closed
		return 0, 0, false
	}
	isValue := inFlow || dashed
	// Each turn takes off a key, or enters the item of a {...} or [...] that holds the failure.
	for range maxDepth {
		if inFlow {
			start = itemAt(text, start, at)
		}
		if key := keyPrefix.Find(firstLine(text[start:])); key != nil {
			start, isValue = start+len(key), true
		}
		value := leadingValue(text[start:], inFlow)
		if len(value) == 0 || at < start || at > start+len(value) {
			break
		}
		if value[0] != '{' && value[0] != '[' || hasTail(value) {
			unclosed := (value[0] == '"' || value[0] == '\'') && !hasTail(value)
			return start, start + len(value), isValue && !unclosed && (!inFlow || !missingComma.Match(value))
		}
		start, inFlow, isValue = start+1, true, true
	}
	return 0, 0, false
}

// itemAt returns the start of the item that holds the offset at, among the
// items separated by commas from start on.
func itemAt(text []byte, start, at int) int {
	for {
		start = len(text) - len(bytes.TrimLeft(text[start:], " \t"))
		end := start + len(leadingValue(text[start:], true))
		if end >= at || text[end] != ',' {
			return start
		}
		start = end + 1
	}
}

// leadingValue returns the value at the start of text as a person reads it: up
// to a comment or the line's end, or in a flow up to the comma or closing
// bracket that is not part of it.
func leadingValue(text []byte, inFlow bool) []byte {
	line := firstLine(text)
	end := 0
	for ; end < len(line); end += groupLength(line[end:]) {
		c := line[end]
		if c == '#' && (end == 0 || line[end-1] == ' ') || inFlow && (c == ',' || c == '}' || c == ']') {
			break
		}
	}
	return bytes.TrimRight(line[:end], blanks)
}

// hasTail reports whether a value starts with brackets or quotes and goes on after they close.
func hasTail(value []byte) bool {
	n := groupLength(value)
	return 1 < n && n < len(value)
}

// groupLength returns the length of the quoted or bracketed group that starts
// line, or 1 if none does or it is not closed.
func groupLength(line []byte) int {
	if line[0] == '"' || line[0] == '\'' {
		for i := 1; i < len(line); i++ {
			switch {
			case line[0] == '"' && line[i] == '\\', line[0] == '\'' && bytes.HasPrefix(line[i:], []byte("''")):
				i++
			case line[i] == line[0]:
				return i + 1
			}
		}
		return 1
	}
	depth := 0
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case '"', '\'':
			i += groupLength(line[i:]) - 1
		}
		if depth <= 0 {
			return i + 1
		}
	}
	return 1
}

func firstLine(text []byte) []byte {
	text = text[:min(len(text), maxLine)]
	return text[:len(text)-len(from(text, "\r\n"))]
}

// refuseUnquoted reports that a node needs quotes, and returns the offset at which it was meant to end.
func (y *yamlReader) refuseUnquoted(n *Node) (end int) {
	start := y.file.offset(n.pos)
	end = start + len(leadingValue(n.source(), n.inFlow))
	y.reportUnquoted(start, end)
	n.refuse()
	return end
}

func (y *yamlReader) reportUnquoted(start, end int) {
	value := string(y.file.source.Text[start:end])
	y.errorf(y.file.pos(start), diag.Syntax, "%s", whyQuotes(value)).Fixf("%s", quoteFix(value))
}

func whyQuotes(value string) string {
	switch {
	case strings.IndexAny(value, `"'`) == 0:
		return "YAML ends a value that starts with a quote at the closing quote"
	case strings.IndexAny(value, "[]{},*&!|>%@`") == 0 || value == "-":
		return "YAML gives a meaning of its own to a value that starts with " + quote(value[:1])
	case strings.Contains(value, ": ") || strings.HasSuffix(value, ":"):
		return "YAML takes the colon in this value for the end of a key"
	}
	if i := strings.IndexAny(value, ",?[]{}"); i >= 0 {
		return "inside {...} or [...], YAML splits this value at " + quote(value[i:i+1])
	}
	return "YAML cannot read this value as it stands"
}

func quoteFix(value string) string {
	return "quote the value: '" + strings.ReplaceAll(value, "'", "''") + "'"
}
