package excel

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// AsText is the format of a cell that holds text, whatever is typed into it.
const AsText = "@"

// A workbook with a format that Excel cannot parse opens as damaged. So only these pieces are let through.
const (
	literal = `"[^"]*"|[\\_*].|[-+$/():!^&'~{}<>=,. ]|\p{Sc}|[^\x00-\x7f\pL]`
	bracket = `\[(?i:black|blue|cyan|green|magenta|red|white|yellow|color ?[1-9]\d?|\$[^\]]*|(?:[<>]=?|<>|=)-?[\d.]+)\]`

	numberSymbol = `[0#?]+(?:[eE][-+][0#]+)?|(?i:general)`
	timeSymbol   = `(?i:AM/PM|A/P|s+(?:\.0{1,3})?|y+|m+|d+|h+)`
)

var (
	numberPiece = regexp.MustCompile(`^(?:(` + numberSymbol + `)|[%;1-9]|` + bracket + `|` + literal + `)`)
	timePiece   = regexp.MustCompile(`^(?:(` + timeSymbol + `)|` + bracket + `|` + literal + `)`)
	longestRun  = map[byte]int{'y': 4, 'm': 5, 'd': 4, 'h': 2, 's': 2}
)

// Format checks a format code for the cells of a type, and returns it as a workbook spells it.
func Format(code string, t spec.Type) (string, error) {
	const longest, sections = 255, 3
	piece, example := numberPiece, "#,##0.00"
	switch t.Kind {
	case spec.Date, spec.Timestamp:
		piece, example = timePiece, "yyyy-mm-dd hh:mm:ss.000"
	case spec.String, spec.Bytes, spec.Bool:
		return "", fmt.Errorf("a field of type %s takes no format but %q", t, AsText)
	}
	if units(code) > longest || !isPlain(code) {
		return "", fmt.Errorf("a format is plain text of at most %d characters", longest)
	}
	var spelled []string
	var symbols, separators int
	for rest := code; rest != ""; {
		match := piece.FindStringSubmatch(rest)
		if match == nil {
			return "", stray(rest, example)
		}
		text := match[0]
		rest = rest[len(text):]
		switch {
		case text == ";":
			separators++
		case match[1] == "":
		case piece == timePiece && text[0]|0x20 != 'a':
			text = strings.ToLower(text)
			if run, _, _ := strings.Cut(text, "."); len(run) > longestRun[text[0]] {
				return "", fmt.Errorf("%s is too long a symbol for Excel, which has formats like %s", match[0], example)
			}
			fallthrough
		default:
			symbols++
		}
		spelled = append(spelled, text)
	}
	switch {
	case symbols == 0:
		return "", fmt.Errorf("the format shows nothing of the value, as %s would", example)
	case separators >= sections:
		return "", errors.New("a format has at most three parts: for positive numbers, negative ones and zero")
	}
	return strings.Join(spelled, ""), nil
}

func stray(rest, example string) error {
	r, _ := utf8.DecodeRuneInString(rest)
	switch r {
	case '"':
		return errors.New("the format has a quote that is never closed")
	case '[':
		return errors.New("brackets hold a colour, a currency or a condition, like [Red], [$€-407] or [<100]")
	}
	return fmt.Errorf("%c means nothing in a format of Excel's such as %s; put text in double quotes",
		r, example)
}

// DefaultFormat returns the format of a field that has none, which shows every digit. It is empty for General.
func DefaultFormat(t spec.Type) string {
	const mostPlaces = 30
	switch t.Kind {
	case spec.String:
		return AsText
	case spec.Int: // General would show an identifier as 1.23E+11, and a thousands mark would spoil a year
		return "0"
	case spec.Decimal:
		return strings.TrimSuffix("#,##0."+strings.Repeat("0", min(t.Scale, mostPlaces)), ".")
	case spec.Date:
		return "yyyy-mm-dd"
	case spec.Timestamp:
		return "yyyy-mm-dd hh:mm:ss"
	}
	return ""
}
