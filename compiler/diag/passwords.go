package diag

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/redact"
	"github.com/sluice-etl/sluice/runtime/logs"
)

// A diagnostic goes into the log of CI, so none shows a password: neither that of its own mistake, nor one that merely
// stands on its line.

// password is one that the compiler has found in a source.
type password struct {
	Pos
	text string
}

// Conceal says that a value which holds a password starts here. No diagnostic then shows the rest of the line.
func (p Pos) Conceal(text string) {
	if p.Source != nil {
		p.Source.passwords = append(p.Source.passwords, password{p, text})
	}
}

// readingCodes are those of mistakes that may keep the compiler from finding a password. On their lines, any value is
// hidden whose key sounds like a password.
var readingCodes = []Code{Syntax, DuplicateKey, Evaluation, UnknownKey, BadValue}

// passwordsIn returns where the diagnostic's own line has passwords, and their texts.
func (d *Diagnostic) passwordsIn(line string) (spans []redact.Span, texts []string) {
	spans = redact.Find(line)
	if slices.Contains(readingCodes, d.Code) {
		spans = append(spans, redact.FindKeys(line)...)
	}
	for _, span := range spans {
		value := line[span.Start:span.End]
		first, _, _ := strings.Cut(value, ",") // in a {...}, other keys may follow
		texts = append(texts, strings.Trim(value, `"'`), strings.Trim(first, `"'*&!} `))
	}
	for _, p := range d.Pos.Source.passwords {
		if p.Line == d.Pos.Line {
			spans = append(spans, redact.Span{Start: offsetOf(line, p.Column), End: len(line)})
			texts = append(texts, p.text)
		}
	}
	return spans, texts
}

// shortestPassword is the shortest that is looked for in a message. Anything shorter is in most words.
const shortestPassword = 3

// redact takes passwords out of the message and the fix, which may quote the line.
func (d *Diagnostic) redact(lines lineCache) {
	d.Message, d.Fix = redact.Text(d.Message), redact.Text(d.Fix)
	line, ok := lines.at(d.Pos)
	if !ok || d.Code == Secret { // these quote no value, and a password may well be "secret"
		return
	}
	var found logs.Secrets
	_, texts := d.passwordsIn(line)
	for _, text := range texts {
		if len(text) >= shortestPassword {
			found.Hide(text)
		}
	}
	d.Message, d.Fix = found.Mask(d.Message), found.Mask(d.Fix)
}

// redactLine returns the diagnostic's own line without passwords, and its column in that.
func (d *Diagnostic) redactLine(line string) (shown string, column int) {
	spans, _ := d.passwordsIn(line)
	shown, offset := redact.Hide(line, spans, offsetOf(line, d.Pos.Column))
	return shown, len([]rune(shown[:offset])) + 1
}

func offsetOf(line string, column int) int {
	for offset := range line {
		column--
		if column <= 0 {
			return offset
		}
	}
	return len(line)
}
