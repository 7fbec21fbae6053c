package workbook

import (
	"errors"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// extent is what the width of a column follows from: its least and greatest number, or 0. A decimal counts without
// its point, a text as its width, and a timestamp as 1 if it has a fraction.
type extent struct{ low, high float64 }

func (e *extent) include(x float64) {
	if x > e.high {
		e.high = x
	} else if x < e.low {
		e.low = x
	}
}

// Widths are in tenths of a digit's. They err on the wide side, since a viewer may lack the font.
const (
	digitWidth, narrowWidth, capitalWidth, broadWidth, squareWidth = 10, 6, 13, 18, 21

	// General shows fewer digits where it has no room for all.
	generalWidth = 12 * digitWidth
	buttonWidth  = 2 * digitWidth
	margin       = 2 * digitWidth
	// widestText keeps one long text from pushing the other columns out of sight.
	widestText   = 80 * digitWidth
	widestColumn = excelize.MaxColumnWidth * digitWidth
)

func widthOf(r rune) int {
	const firstSquare = 0x1100 // East Asian scripts and emoji come after it
	switch {
	case r < utf8.RuneSelf:
		return int(asciiWidths[r])
	case r >= firstSquare && (r < 0x1E00 || r > 0x22FF):
		return squareWidth
	}
	return capitalWidth
}

// plainWidths has 0 for each byte that may need an escape.
var asciiWidths, plainWidths = func() (ascii [utf8.RuneSelf]uint8, plain [256]uint8) {
	for c := range rune(utf8.RuneSelf) {
		switch {
		case strings.ContainsRune("mwMW@%", c):
			ascii[c] = broadWidth
		case strings.ContainsRune(" fijlrtI.,:;'!|()-", c):
			ascii[c] = narrowWidth
		case 'A' <= c && c <= 'Z':
			ascii[c] = capitalWidth
		default:
			ascii[c] = digitWidth
		}
		if c >= ' ' && !strings.ContainsRune("&<>_", c) {
			plain[c] = ascii[c]
		}
	}
	return ascii, plain
}()

func widthOfText(text string) (width int) {
	for _, r := range text {
		width += widthOf(r)
	}
	return width
}

// measure returns the width of each column. It is the same in all the files of the step.
func (w *Writer) measure() (widths []float64, err error) {
	scratch := excelize.NewFile()
	defer scratch.Close()
	for k, c := range w.columns {
		header := widthOfText(c.Name) * 11 / 10 // it is bold
		if w.options.Filter {
			header += buttonWidth
		}
		values, err := c.width(scratch, w.extents[k])
		if err != nil {
			return nil, err
		}
		widths = append(widths, float64(min(max(min(header, widestText), values)+margin, widestColumn))/digitWidth)
	}
	return widths, nil
}

// width has the library show the values that take the most room.
func (c *column) width(scratch *excelize.File, seen extent) (width int, err error) {
	const wednesdayInSeptember = 46295.9375 // at 22:30
	code, samples := c.code, []float64{seen.low, 0, seen.high}
	switch kind := c.Type.Kind; {
	case kind == spec.String:
		return min(int(seen.high), widestText), nil
	case kind == spec.Bool:
		return widthOfText("FALSE"), nil
	case code == "":
		return generalWidth, nil
	case kind == spec.Date, kind == spec.Timestamp:
		samples = []float64{wednesdayInSeptember}
		if seen.high > 0 {
			code = c.fineCode
		}
	}
	sheet := scratch.GetSheetName(0)
	style, err := scratch.NewStyle(&excelize.Style{CustomNumFmt: &code})
	err = errors.Join(err, scratch.SetCellStyle(sheet, "A1", "A1", style))
	for _, sample := range samples {
		err = errors.Join(err, scratch.SetCellFloat(sheet, "A1", sample/math.Pow10(c.Type.Scale), -1, 64))
		shown, unshown := scratch.GetCellValue(sheet, "A1")
		// A number that does not fit is shown as ###, so no character is taken to be narrow.
		width = max(width, widthOfText(shown), utf8.RuneCountInString(shown)*digitWidth)
		err = errors.Join(err, unshown)
	}
	return width, err
}
