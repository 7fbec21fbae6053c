package proof

import (
	"archive/zip"
	"encoding/xml"
	"fmt"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

const workbookFile = "book.xlsx"

// A sheet is turned into a line for each row before it is checked.
var sheetFormat = &format{
	kind: "xlsx",
	body: func(fields []field, text string) (string, bool) {
		return strings.CutPrefix(text, fmt.Sprintf("%q\n", names(fields)))
	},
	cutRow: func(text string, fields []field, values []value) (string, bool) {
		cells := make([]string, len(fields))
		for i, f := range fields {
			cells[i] = cellOf(f.typ, values[i])
		}
		return strings.CutPrefix(text, fmt.Sprintf("%q\n", cells))
	},
}

// writeWorkbook writes some streams, of whatever passes, as the sheets of one file.
func (p *pipeline) writeWorkbook() {
	// An on_error that no row can take would get a warning.
	mayFail := func(f field) bool { return f.kind != boolKind && f.kind != decimalKind }
	streams := slices.DeleteFunc(slices.Clone(p.streams), func(s *stream) bool {
		return s.rejects || !slices.ContainsFunc(s.fields, mayFail)
	})
	for range min(len(streams), 1+p.IntN(3)) {
		in := pick(p.dice, streams...)
		s := p.add("write_xlsx", object{"path": workbookFile, "filter": p.chance(50)}, in)
		s.options["sheet"] = s.name
		p.sinks = append(p.sinks, sink{stream: s.out, format: sheetFormat, zone: p.zone})
		s.onError(in.copy(), withoutCodes).means(func(w *world, judge *judge) {
			var rows []row
			for _, r := range w.rows[in] {
				if slices.ContainsFunc(r.values(in.fields), func(v value) bool { return !fitsCell(v, p.zone) }) {
					judge.reject(r, "")
				} else {
					rows = append(rows, r)
					judge.accept(r)
				}
			}
			w.give(s.out, rows, false, false)
		})
	}
}

var (
	sheetEpoch    = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	firstSheetDay = time.Date(1900, 3, 1, 0, 0, 0, 0, time.UTC)
)

func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func fitsCell(v value, zone *time.Location) bool {
	digits := func(text string) int { return len(strings.Trim(strings.ReplaceAll(text, ".", ""), "-0")) }
	switch v := v.(type) {
	case int64:
		return digits(strconv.FormatInt(v, 10)) <= 15
	case *big.Rat:
		return digits(v.FloatString(38)) <= 15
	case float64:
		return v == 0 || math.Abs(v) >= 2.2250738585072014e-308
	case string:
		return len(utf16.Encode([]rune(v))) <= 32767
	case blob:
		return 2+2*len(v) <= 32767
	case time.Time:
		return !v.Before(firstSheetDay) && v.Year() <= 9999
	case instant:
		return v.Nanosecond()%1e6 == 0 && fitsCell(wallClock(v.In(zone)), zone)
	}
	return true
}

// cellOf spells the cell of a value, as its type and what it holds.
func cellOf(t typ, v value) string {
	days := func(t time.Time) string {
		return fmt.Sprint(":", float64(t.UnixMilli()-sheetEpoch.UnixMilli())/86_400_000)
	}
	switch v := v.(type) {
	case nil:
		return ""
	case string, blob:
		return "inlineStr:" + t.spell(v)
	case bool:
		return map[bool]string{false: "b:0", true: "b:1"}[v]
	case time.Time:
		return days(v)
	case instant:
		return days(wallClock(v.Time))
	}
	number, _ := strconv.ParseFloat(t.spell(v), 64)
	return fmt.Sprint(":", number)
}

// withSheetsAsText reads the workbook of a run, whose sheets must be in the order of the sinks.
func (c *checker) withSheetsAsText(got result) result {
	content, published := got.files[workbookFile]
	if !published {
		return got
	}
	archive, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
	must(c.T, err)
	got.files = maps.Clone(got.files)
	for i, s := range slices.DeleteFunc(slices.Clone(c.pipeline.sinks), func(s sink) bool { return s.format != sheetFormat }) {
		part, err := archive.Open(fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1))
		must(c.T, err)
		var sheet struct {
			Rows []struct {
				Cells []sheetCell `xml:"c"`
			} `xml:"sheetData>row"`
		}
		must(c.T, xml.NewDecoder(part).Decode(&sheet))
		var lines strings.Builder
		for at, r := range sheet.Rows {
			cells := make([]string, len(s.fields))
			for _, cell := range r.Cells {
				column := 0
				for _, letter := range strings.TrimSuffix(cell.Place, strconv.Itoa(at+1)) {
					column = 26*column + int(letter-'A') + 1
				}
				if cells[column-1] = cell.String(); at == 0 {
					cells[column-1] = cell.Text
				}
			}
			fmt.Fprintf(&lines, "%q\n", cells)
		}
		got.files[s.file()] = lines.String()
	}
	return got
}

type sheetCell struct {
	Place string  `xml:"r,attr"`
	Type  string  `xml:"t,attr"`
	Value float64 `xml:"v"`
	Text  string  `xml:"is>t"`
}

var characterCode = regexp.MustCompile(`_x[0-9A-F]{4}_`)

func (c sheetCell) String() string {
	if c.Type != "inlineStr" {
		return fmt.Sprint(c.Type, ":", c.Value)
	}
	return c.Type + ":" + characterCode.ReplaceAllStringFunc(c.Text, func(code string) string {
		r, _ := strconv.ParseInt(code[2:6], 16, 32)
		return string(rune(r))
	})
}
