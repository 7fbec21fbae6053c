package workbook

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/workbook/excel"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// column says how the cells of a field are written. Its values must be ones that package excel says a cell holds.
type column struct {
	spec.Field
	letters string
	// code is the cells' format, and start their XML up to the value. The fine ones show fractions of a second.
	code, start         string
	fineCode, fineStart string
}

func newColumn(k int, field spec.Field, styles *styles) column {
	c := column{Field: field, code: cmp.Or(field.Format, excel.DefaultFormat(field.Type))}
	c.letters, _ = excelize.ColumnNumberToName(k + 1) // the compiler has counted the fields
	c.fineCode = c.code
	if field.Type.Kind == spec.Timestamp && field.Format == "" {
		c.fineCode += ".000"
	}
	c.start = c.startOf(styles.number(c.code), field.Type.Kind)
	c.fineStart = c.startOf(styles.number(c.fineCode), field.Type.Kind)
	return c
}

func (c *column) startOf(style int, kind spec.Kind) string {
	start := `<c r="` + c.letters + rowNumber + `"`
	if style != 0 {
		start += fmt.Sprintf(` s="%d"`, style)
	}
	switch kind {
	case spec.String:
		return start + ` t="inlineStr"><is>`
	case spec.Bool:
		return start + ` t="b"><v>`
	}
	return start + `><v>`
}

const (
	startOfRow = `<row r="` + rowNumber + `">`
	endOfRow   = `</row>` + rowEnd
	endOfText  = `</is></c>`
	endOfValue = `</v></c>`
)

// appendValue appends the cell of a value that is no text and not null.
func (c *column) appendValue(dst []byte, from *format.Column, at int, zone *value.Zone, seen *extent) []byte {
	n := from.Ints[at]
	if from.Kind == format.Timestamp && n%1_000_000 != 0 {
		dst = append(dst, c.fineStart...)
		seen.include(1)
	} else {
		dst = append(dst, c.start...)
	}
	switch from.Kind {
	case format.Int:
		dst = value.AppendInt(dst, n)
		seen.include(float64(n))
	case format.Decimal:
		dst = value.AppendDecimal(dst, n, c.Type.Scale)
		seen.include(float64(n))
	case format.Wide:
		wide := from.Wides[at]
		dst = value.AppendWide(dst, wide, c.Type.Scale)
		if wide == value.Widen(int64(wide.Lo)) {
			seen.include(float64(int64(wide.Lo)))
		} else {
			seen.include(math.Ldexp(float64(wide.Hi), 64) + float64(wide.Lo))
		}
	case format.Float:
		dst = strconv.AppendFloat(dst, from.Floats[at], 'G', -1, 64)
		seen.include(from.Floats[at])
	case format.Date:
		dst = value.AppendInt(dst, n+excel.Day1970)
	case format.Timestamp:
		const millisPerDay = excel.MicrosPerDay / 1000
		millis := zone.WallClock(n)/1000 + excel.Day1970*millisPerDay
		dst = strconv.AppendFloat(dst, float64(millis)/millisPerDay, 'f', -1, 64)
	default:
		dst = append(dst, '0')
		if from.Bools[at] {
			dst[len(dst)-1] = '1'
		}
	}
	return append(dst, endOfValue...)
}

// appendText appends what a cell holds for a text, and returns its width in tenths of a digit's. That is negative if
// the text is not UTF-8.
func appendText(dst []byte, text string) (_ []byte, width int) {
	for i := range len(text) {
		tenths := plainWidths[text[i]]
		if tenths == 0 {
			return appendEscaped(dst, text)
		}
		width += int(tenths)
	}
	if text != "" && (text[0] == ' ' || text[len(text)-1] == ' ') {
		dst = append(dst, keepingBlanks...)
	} else {
		dst = append(dst, "<t>"...)
	}
	return append(append(dst, text...), "</t>"...), width
}

const keepingBlanks = `<t xml:space="preserve">`

// appendEscaped is [appendText] for any text. What looks like an escape is cut into two runs, and not escaped in its
// turn, since some readers would show that.
func appendEscaped(dst []byte, text string) (_ []byte, width int) {
	if !utf8.ValidString(text) {
		return dst, -1
	}
	inRuns := false
	for rest := text; !inRuns && strings.Contains(rest, "_"); rest = rest[1:] {
		rest = rest[strings.IndexByte(rest, '_'):]
		inRuns = excel.StartsEscape(rest)
	}
	if inRuns {
		dst = append(dst, "<r>"...)
	}
	dst = append(dst, keepingBlanks...)
	for i, r := range text {
		width += widthOf(r)
		switch {
		case r == '&':
			dst = append(dst, "&amp;"...)
		case r == '<':
			dst = append(dst, "&lt;"...)
		case r == '>':
			dst = append(dst, "&gt;"...)
		case r == '\r':
			dst = append(dst, "&#13;"...)
		case r < ' ' && r != '\t' && r != '\n', r == 0xFFFE, r == 0xFFFF:
			dst = fmt.Appendf(dst, "_x%04X_", r)
		case r == '_' && excel.StartsEscape(text[i:]):
			dst = append(dst, "_</t></r><r>"+keepingBlanks...)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	dst = append(dst, "</t>"...)
	if inRuns {
		dst = append(dst, "</r>"...)
	}
	return dst, width
}
