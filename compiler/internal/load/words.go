package load

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"cuelang.org/go/cue"

	"github.com/sluice-etl/sluice/internal/lists"
)

// paramPattern is how the schema says that text holds a ${parameter}.
const paramPattern = `\$\{`

// words says what a rule allows, such as `a whole number of at least 1 or "auto"`.
func (r *rule) words() string {
	phrases := lists.AppendNew(nil, lists.Map(r.alternatives(), (*form).words)...)
	if slices.Contains(phrases, "true or false") {
		phrases = slices.DeleteFunc(phrases, func(p string) bool { return p == "true" || p == "false" })
	}
	last := len(phrases) - 1
	if last == 0 {
		return phrases[0]
	}
	return strings.Join(phrases[:last], ", ") + " or " + phrases[last]
}

// choices returns the words that a rule lists by name.
func (r *rule) choices() []string {
	var choices []string
	for _, f := range r.alternatives() {
		if choice, err := f.value.String(); err == nil {
			choices = append(choices, choice)
		}
	}
	return choices
}

func (f *form) words() string {
	switch {
	case f.kind == cue.StructKind:
		return "a map"
	case f.kind == cue.ListKind:
		return "a list"
	case f.value.IsConcrete():
		return fmt.Sprint(f.value)
	case f.kind == cue.BoolKind:
		return "true or false"
	case f.kind == cue.IntKind:
		return "a whole number" + rangeWords(boundsOf(f.value))
	case f.kind&^cue.NumberKind == 0:
		return "a number" + rangeWords(boundsOf(f.value))
	case f.kind == cue.StringKind:
		return f.textWords()
	}
	return "any value"
}

func (f *form) textWords() string {
	bounds := boundsOf(f.value)
	var pattern string
	if bound, ok := bounds[cue.RegexMatchOp]; ok {
		pattern, _ = bound.String()
	}
	_, excludes := bounds[cue.NotEqualOp]
	switch {
	case pattern == paramPattern:
		return "a ${parameter}"
	case len(bounds) == 1 && excludes && !f.admits(""):
		return "text that is not empty"
	case len(bounds) > 0 && f.doc != "":
		return phrase(f.doc, f.name)
	case pattern != "":
		return "text that matches " + pattern
	}
	return "text"
}

var sentenceEnd = regexp.MustCompile(`\. \p{Lu}`)

// phrase makes a doc comment's first sentence fit inside another sentence.
func phrase(doc, name string) string {
	sentence := strings.Join(strings.Fields(doc), " ")
	if end := sentenceEnd.FindStringIndex(sentence); end != nil {
		sentence = sentence[:end[0]]
	}
	sentence = strings.TrimPrefix(strings.TrimSuffix(sentence, "."), name+" is ")
	first, size := utf8.DecodeRuneInString(sentence)
	return string(unicode.ToLower(first)) + sentence[size:]
}

// boundsOf returns the operand of each bound or validator in a conjunction.
func boundsOf(v cue.Value) map[cue.Op]cue.Value {
	bounds := map[cue.Op]cue.Value{}
	var visit func(v cue.Value)
	visit = func(v cue.Value) {
		switch op, parts := cue.Dereference(v).Expr(); op {
		case cue.NoOp:
		case cue.AndOp:
			for _, part := range parts {
				visit(part)
			}
		default:
			bounds[op] = parts[0]
		}
	}
	visit(v)
	return bounds
}

func rangeWords(bounds map[cue.Op]cue.Value) string {
	low, high := bounds[cue.GreaterThanEqualOp], bounds[cue.LessThanEqualOp]
	if low.Exists() && high.Exists() {
		return fmt.Sprintf(" from %v to %v", low, high)
	}
	var limits []string
	for _, limit := range []struct {
		op    cue.Op
		words string
	}{
		{cue.GreaterThanEqualOp, "of at least"},
		{cue.GreaterThanOp, "above"},
		{cue.LessThanEqualOp, "of at most"},
		{cue.LessThanOp, "below"},
		{cue.NotEqualOp, "other than"},
	} {
		if bound, ok := bounds[limit.op]; ok {
			limits = append(limits, fmt.Sprintf(" %s %v", limit.words, bound))
		}
	}
	return strings.Join(limits, " and")
}

// describe says what a node is, for a message.
func (n *Node) describe() string {
	switch {
	case n.IsMap():
		return "a map"
	case n.IsList():
		return "a list"
	case n.IsNull() && n.text == "":
		return "empty"
	case n.IsNull():
		return "null"
	case !n.Quoted() && decimalNumber.MatchString(n.text):
		return abbreviate(n.text)
	}
	return quote(n.text)
}

// flow writes a node on one line, in a way that both YAML and CUE read.
func (n *Node) flow() string {
	switch {
	case n == nil:
		return ""
	case n.IsList():
		return "[" + strings.Join(lists.Map(n.items, (*Node).flow), ", ") + "]"
	case n.IsMap():
		parts := lists.Map(n.entries, func(e Entry) string { return e.Key + ": " + e.Value.flow() })
		return "{" + strings.Join(parts, ", ") + "}"
	case n.IsNull():
		return "null"
	case n.Quoted():
		return strconv.Quote(n.text)
	}
	return n.text
}

func countItems(n int) string {
	if n == 1 {
		return "one item"
	}
	return fmt.Sprintf("%d items", n)
}

func quote(text string) string { return strconv.Quote(abbreviate(text)) }

// abbreviate shortens what the user wrote to a length that a message can carry.
func abbreviate(text string) string {
	if short := fmt.Sprintf("%.60s", text); len(short) < len(text) {
		return short + "..."
	}
	return text
}
