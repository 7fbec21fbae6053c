package expr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// This file works on the text of an expression, before it has types.

// Names says what is to stand for the names in an expression. Each function reports false to leave one as it is.
type Names struct {
	// Field returns an expression. It gets the offset of the mention.
	Field func(name string, offset int) (string, bool)
	// Value returns the expression for ${name} and for param("name").
	Value func(name string) (string, bool)
	// Text returns the template for a ${name} inside a text constant.
	Text func(name string) (string, bool)
}

// lexed is an expression in tokens. It has none if it is not well formed, which is reported when it is compiled.
type lexed struct {
	source string
	tokens []lexer.Token
	// offsets holds that of each character, since tokens count those.
	offsets []int
}

func lex(source string) lexed {
	l := lexed{source: source}
	l.tokens, _ = lexer.Lex(file.NewSource(source))
	for offset := range source {
		l.offsets = append(l.offsets, offset)
	}
	l.offsets = append(l.offsets, len(source))
	return l
}

func (l lexed) is(i int, kind lexer.Kind, values ...string) bool {
	return i < len(l.tokens) && l.tokens[i].Is(kind, values...)
}

func (l lexed) isCall(i int) bool { return l.is(i, lexer.Identifier) && l.is(i+1, lexer.Bracket, "(") }

// textArgument returns that of a call such as field("a") which starts at a token.
func (l lexed) textArgument(i int, function string) (string, bool) {
	if l.isCall(i) && strings.EqualFold(l.tokens[i].Value, function) && l.is(i+2, lexer.String) &&
		l.is(i+3, lexer.Bracket, ")") {
		return l.tokens[i+2].Value, true
	}
	return "", false
}

// edit replaces the tokens from first to last.
func (l lexed) edit(first, last int, text string) load.Edit {
	return load.Edit{From: l.offsets[l.tokens[first].From], To: l.offsets[l.tokens[last].To], Text: text}
}

// Substitute returns the edits that put other expressions in the place of names.
func Substitute(source string, names Names) (edits []load.Edit) {
	l := lex(source)
	for i := 0; i < len(l.tokens); i++ {
		text, length, replaced := l.substitute(i, names)
		if replaced {
			edits = append(edits, l.edit(i, i+length-1, text))
		}
		i += length - 1
	}
	return edits
}

// substitute looks at the mention that starts at a token, and returns the number of its tokens.
func (l lexed) substitute(i int, names Names) (text string, length int, replaced bool) {
	token := l.tokens[i]
	if name, ok := l.textArgument(i, "field"); ok {
		text, replaced = names.Field(name, l.offsets[token.From])
		return text, 4, replaced
	}
	name, isValue := l.textArgument(i, "param")
	if l.is(i, lexer.Identifier, "$") && l.is(i+1, lexer.Bracket, "{") && l.is(i+3, lexer.Bracket, "}") {
		name, isValue = l.tokens[i+2].Value, true
	}
	switch {
	case isValue && names.Value != nil:
		text, replaced = names.Value(name)
		return text, 4, replaced
	case token.Is(lexer.String) && names.Text != nil:
		text, replaced = filledText(token.Value, names.Text)
	case token.Is(lexer.Identifier) && !l.isCall(i) && token.Value != "null":
		text, replaced = names.Field(token.Value, l.offsets[token.From])
	}
	return text, 1, replaced
}

func filledText(constant string, template func(name string) (string, bool)) (text string, replaced bool) {
	var whole []spec.Piece
	for piece := range spec.Pieces(constant) {
		if !piece.IsName {
			whole = append(whole, piece)
		} else if value, known := template(piece.Text); known {
			whole, replaced = slices.AppendSeq(whole, spec.Pieces(value)), true
		} else {
			whole = append(whole, spec.Piece{Text: "${" + piece.Text + "}"})
		}
	}
	return joinedText(whole), replaced
}

// TemplateText returns the expression for the text that a setting would give.
func TemplateText(template string) string { return joinedText(slices.Collect(spec.Pieces(template))) }

func joinedText(template []spec.Piece) string {
	var pieces []string
	var fixed string
	for _, piece := range template {
		if !piece.IsName {
			fixed += piece.Text
			continue
		}
		if fixed != "" {
			pieces, fixed = append(pieces, strconv.Quote(fixed)), ""
		}
		pieces = append(pieces, "string(param("+strconv.Quote(piece.Text)+"))")
	}
	if fixed != "" || pieces == nil {
		pieces = append(pieces, strconv.Quote(fixed))
	}
	if len(pieces) == 1 {
		return pieces[0]
	}
	return "(" + strings.Join(pieces, " + ") + ")"
}

// Converted returns the expression that gives another a type.
func Converted(source string, t spec.Type) string {
	if t.Kind == spec.Decimal {
		source += ", " + strconv.Itoa(t.Precision) + ", " + strconv.Itoa(t.Scale)
	}
	return string(t.Kind) + "(" + source + ")"
}

// Literal returns the expression for a text that is a value of a type.
func Literal(text string, t spec.Type) string {
	// Only what the parser takes just as it is written goes bare.
	l := lex(strings.TrimPrefix(text, "-"))
	whole, fraction, _ := strings.Cut(l.source, ".")
	isNumber := len(l.tokens) == 2 && l.is(0, lexer.Number) && strings.Trim(whole+fraction, "0123456789") == "" &&
		whole != "" && (whole == "0" || whole[0] != '0') && len(whole) < spec.MaxNarrowDigits
	switch {
	case t == String:
		return strconv.Quote(text)
	case t == Bool && (text == "true" || text == "false"):
		return text
	case !isNumber || t == Float || !Numeric(t) || len(fraction) != t.Scale:
		return Converted(strconv.Quote(text), t)
	case l.source != text:
		return "(" + text + ")"
	}
	return text
}

// IsPlainName reports whether an expression can mention a name as it is.
func IsPlainName(name string) bool {
	reserved := slices.Contains([]string{"null", "nil", "true", "false"}, name)
	return plainWord.MatchString(name) && !reserved && lex(name).is(0, lexer.Identifier)
}

// Called returns the name of each function that an expression calls, in lower case.
func Called(source string) (names []string) {
	l := lex(source)
	for i, token := range l.tokens {
		if l.isCall(i) {
			names = append(names, strings.ToLower(token.Value))
		}
	}
	return names
}

// WrittenOut returns an expression that has compiled, with the body of each declared function in the place of its call.
func (b *Builder) WrittenOut(source string) string {
	l := lex(source)
	var edits []load.Edit
	for i := 0; i < len(l.tokens); i++ {
		f := b.declared[strings.ToLower(l.tokens[i].Value)]
		if f == nil || f.Body == nil || !l.isCall(i) {
			continue
		}
		arguments, end := l.arguments(i)
		body := b.WrittenOut(f.Body.Text())
		body = load.Apply(body, Substitute(body, Names{Field: func(name string, _ int) (string, bool) {
			at := slices.IndexFunc(f.Params, func(p Param) bool { return p.Name == name })
			if at < 0 || at >= len(arguments) {
				return "", false
			}
			return enclosed(b.WrittenOut(arguments[at])), true
		}}))
		if i > 0 || !l.is(end+1, lexer.EOF) {
			body = enclosed(body)
		}
		edits, i = append(edits, l.edit(i, end, body)), end
	}
	return load.Apply(source, edits)
}

// arguments returns those of the call that starts at a token, and the index of its closing bracket.
func (l lexed) arguments(i int) (texts []string, end int) {
	depth, first := 0, i+2
	for end = first; end < len(l.tokens)-1; end++ {
		closes := l.is(end, lexer.Bracket, ")", "]")
		if depth == 0 && (closes || l.is(end, lexer.Operator, ",")) && end > first {
			span := l.edit(first, end-1, "")
			texts, first = append(texts, l.source[span.From:span.To]), end+1
		}
		switch {
		case closes && depth == 0:
			return texts, end
		case closes:
			depth--
		case l.is(end, lexer.Bracket, "(", "["):
			depth++
		}
	}
	return texts, end
}

// enclosed puts an expression in parentheses, unless it is one token or one call.
func enclosed(source string) string {
	source = strings.TrimSpace(source)
	l := lex(source)
	if _, end := l.arguments(0); len(l.tokens) == 2 || l.isCall(0) && l.is(end+1, lexer.EOF) {
		return source
	}
	return "(" + source + ")"
}
