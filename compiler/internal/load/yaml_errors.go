package load

import (
	"bytes"
	"reflect"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sluice-etl/sluice/compiler/diag"
)

// A parseFailure says where and why the parser stopped.
type parseFailure struct {
	problem string
	at      mark
	context string // what it was reading, such as "while parsing a flow mapping"
	opened  mark   // where that began
}

type mark struct{ line, column int }

// failureOf reads the failure out of a decoder that failed. The error itself has no
// column, and its line is often that of the enclosing block, so this looks at
// the parser's private state. The tests fail if another version of the library changes that.
func failureOf(decoder *yaml.Decoder, err error) *parseFailure {
	markOf := func(v reflect.Value) mark {
		return mark{int(v.FieldByName("line").Int()) + 1, int(v.FieldByName("column").Int()) + 1}
	}
	composer := reflect.ValueOf(decoder).Elem().FieldByName("parser").Elem()
	parser := composer.FieldByName("parser")
	failure := &parseFailure{
		problem: parser.FieldByName("problem").String(),
		at:      markOf(parser.FieldByName("problem_mark")),
		context: parser.FieldByName("context").String(),
		opened:  markOf(parser.FieldByName("context_mark")),
	}
	if failure.problem == "" {
		failure.problem, failure.at = err.Error(), markOf(composer.FieldByName("event").FieldByName("start_mark"))
	}
	return failure
}

// reportFailure says in our own words why the parser stopped.
func (y *yamlReader) reportFailure(failure *parseFailure) {
	at, opened := y.place(failure.at.line, failure.at.column), y.place(failure.opened.line, failure.opened.column)
	report := func(pos diag.Pos, message, fix string) {
		y.errorf(pos, diag.Syntax, "%s", message).Fixf("%s", fix)
	}
	is := func(words string) bool { return strings.Contains(failure.problem, words) }
	switch {
	case is("max depth"):
		reportTooDeep(at, y.reporter)
	case is("tab character") || bytes.HasPrefix(y.file.source.Text[y.file.offset(at):], []byte("\t")):
		report(at, "YAML does not allow a tab here", "indent with spaces")
	case is("unknown anchor"):
		report(at, "this alias names no anchor above it",
			"mark a value above with &name, or put this in single quotes if it is text")
	case is("escape") && strings.Contains(failure.context, "quoted"), is("hexdecimal"):
		report(at, "inside double quotes a backslash starts an escape, and this is not one",
			"quote the value with single quotes, or double the backslash")
	case strings.Contains(failure.context, "quoted scalar"):
		report(opened, "this quote is never closed", "add the closing quote")
	case is("',' or '}'"):
		report(opened, "this { is not closed, or a comma is missing inside it",
			"write {key: value, key: value}, and quote a value that holds any of , : # ? [ ] { }")
	case is("',' or ']'"):
		report(opened, "this [ is not closed, or a comma is missing inside it",
			"write [a, b], and quote a value that holds any of , : # ? [ ] { }")
	case is("expected ':'"):
		report(opened, "this line has no key", "write key: value, with a space after the colon")
	case is("expected key"), is("'-' indicator"), is("not allowed in this context"), is("<document start>"):
		y.reportMisplaced(at)
	case is("node content"):
		report(at, "a value is missing here", "write one, or remove the stray punctuation")
	default:
		report(at, "YAML cannot be read from here on",
			"if this is part of a value, put the whole value in single quotes")
	}
}

// reportMisplaced reports a line that belongs to no open map or list.
func (y *yamlReader) reportMisplaced(at diag.Pos) {
	start := y.file.starts[at.Line-1]
	line := firstLine(y.file.source.Text[start:])
	indent := len(line) - len(bytes.TrimLeft(line, " "))
	y.errorf(y.file.pos(start+indent), diag.Syntax, "this line does not fit with the lines above it").
		Fixf("start the keys of a map, and the dashes of a list, in the same column; " +
			"close every quote, and put a space after each colon")
}

// What follows finds what the author meant as one value where YAML saw punctuation. It looks at one line at a time,
// and at no more of it than this.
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
