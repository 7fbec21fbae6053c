package load

import (
	"bytes"
	"reflect"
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
