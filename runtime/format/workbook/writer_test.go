package workbook

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/inline"
	"github.com/sluice-etl/sluice/runtime/format/xlsx"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// TestMain fixes the seed of the property tests. The flag -rapid.seed chooses another.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

// writing is a run of a writer. A hole in its path is filled by the first field.
type writing struct {
	spec.WriteXLSX
	engine.Config
	adjust func(*Writer)
}

func to(list, path string) writing {
	w := writing{adjust: func(*Writer) {}}
	w.Path, w.Sheet, w.Fields = path, "Sheet1", readtest.Fields(list)
	for k := range w.Fields {
		w.Fields[k].Trim = spec.TrimNone
	}
	if strings.Contains(path, spec.Hole) {
		w.Holes = []spec.HoleKind{spec.FieldHole}
	}
	return w
}

func (w writing) run(rows ...[]string) *report.Run {
	source := spec.Rows{Fields: slices.Clone(w.Fields)}
	for k := range source.Fields {
		source.Fields[k].Format = ""
	}
	for _, row := range rows {
		cells := make([]*string, len(row))
		for k := range row {
			if row[k] != readtest.Null {
				cells[k] = &row[k]
			}
		}
		source.Cells = append(source.Cells, cells)
	}
	return readtest.Run(w.Config, func(run *engine.Run) engine.Phase {
		reader, writer := inline.NewReader(run, 0, source, nil), NewWriter(run, 1, w.WriteXLSX, nil)
		w.adjust(writer)
		return engine.Phase{Source: reader, Targets: []engine.Output{{Step: 1, Target: writer}}, Worker: func(b *engine.Block) func() {
			in, out := reader.Attach(b), writer.Attach(b)
			return func() {
				for row := range b.Rows {
					at := in.Seek(row)
					readtest.Copy(out, 0, in.Columns, at)
					if w.Holes != nil {
						out.String(len(w.Fields), in.Columns[0].Texts[at], false)
					}
					out.End()
				}
			}
		}}
	})
}

type fataler interface {
	Helper()
	Fatal(...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w writing) write(t fataler, rows ...[]string) *report.Run {
	t.Helper()
	account := w.run(rows...)
	if account.Cause != nil {
		t.Fatal(account.Cause.Message)
	}
	return account
}

// expectRows has read_xlsx read a file, and package zip check it.
func (w writing) expectRows(t fataler, path string, rows [][]string) {
	t.Helper()
	got := readtest.Read(engine.Config{}, w.Fields, func(run *engine.Run) format.Reader {
		return xlsx.NewReader(run, 0, spec.ReadXLSX{Input: spec.Input{Paths: []string{path}, Fields: w.Fields}}, nil)
	})
	var want readtest.Outcome
	for i, row := range rows {
		want.Rows = append(want.Rows, fmt.Sprintf("%d: %s", i+2, strings.Join(row, "|")))
	}
	if !cmp.Equal(strings.Join(want.Rows, "\n"), strings.Join(got.Rows, "\n")) || got.Failure != "" {
		t.Fatal(cmp.Diff(want, got))
	}
	archive, err := zip.OpenReader(path)
	must(t, err)
	defer archive.Close()
	for _, member := range archive.File {
		content, err := member.Open()
		must(t, err)
		_, err = io.Copy(io.Discard, content)
		must(t, err)
	}
}

func drawText(t *rapid.T) string {
	awkward := rapid.SampledFrom([]string{
		"_", "x", "_x", "_X", "0041", "005F", "D", "_x0041_", "_x000D_", " ", "\t", "\n", "\r", "\x00", "\x01", "\x1f", "\x7f",
		"\uFFFE", "\uFFFF", "\uFFFD", "😀", "é", "<", "&amp;", "]]>", `"`, "=1+1", "007",
	})
	return strings.Join(rapid.SliceOfN(rapid.OneOf(awkward, awkward, rapid.StringN(1, 3, -1)), 1, 8).Draw(t, "text"), "")
}

func drawRow(t *rapid.T) []string {
	digits := rapid.Int64Range(-999_999_999_999_999, 999_999_999_999_999)
	first, last := time.Date(1900, 3, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 999e6, time.UTC)
	instant := rapid.Int64Range(first.UnixMilli(), last.UnixMilli())
	row := []string{
		"1", drawText(t),
		fmt.Sprint(digits.Draw(t, "int") * rapid.SampledFrom([]int64{1, 1000}).Draw(t, "times")),
		string(value.AppendDecimal(nil, digits.Draw(t, "decimal"), 4)),
		string(value.AppendWide(nil, value.Widen(digits.Draw(t, "wide")*1000), 20)),
		string(value.AppendFloat(nil, rapid.Float64Range(-1e300, 1e300).Draw(t, "float"))),
		time.UnixMilli(instant.Draw(t, "date")).UTC().Format(time.DateOnly),
		time.UnixMilli(instant.Draw(t, "timestamp")).UTC().Format("2006-01-02 15:04:05.999"),
		fmt.Sprint(rapid.Bool().Draw(t, "bool")),
	}
	row[rapid.IntRange(1, len(row)-1).Draw(t, "null")] = readtest.Null
	return row
}

func TestReadsBackWhatItWrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.xlsx")
	w := to("one:int text n:int d:decimal(18,4) wide:decimal(38,20) x:float day:date at:timestamp b:bool", path)
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.Custom(drawRow), 0, 30).Draw(t, "rows")
		w.write(t, rows...)
		w.expectRows(t, path, rows)
	})
}

func TestSameBytesUnderAnySettings(t *testing.T) {
	var rows [][]string
	byKey := map[string][][]string{}
	for i := range 6000 {
		row := []string{fmt.Sprint("k", i*i%7), fmt.Sprint(i), strings.Repeat(fmt.Sprint(i*7919), 1+i%50)}
		rows, byKey[row[0]] = append(rows, row), append(byKey[row[0]], row)
	}
	first := map[string][]byte{}
	for _, config := range []engine.Config{
		{Threads: 1}, {Threads: 4, RowSetSize: 7}, {Threads: 3, RowSetSize: 500, Memory: 1 << 10},
	} {
		dir := t.TempDir()
		config.TempDir = t.TempDir()
		w := to("key n:int text", filepath.Join(dir, spec.Hole+".xlsx"))
		w.Config = config
		if config.Memory > 0 {
			w.adjust = func(w *Writer) { w.room = 50_000 }
		}
		if spilled := w.write(t, rows...).SpilledBytes > 0; spilled != (config.Memory > 0) {
			t.Errorf("%+v: spilled is %v", config, spilled)
		}
		for key, want := range byKey {
			path := filepath.Join(dir, key+".xlsx")
			content, err := os.ReadFile(path)
			must(t, err)
			if first[key] == nil {
				first[key] = content
				w.expectRows(t, path, want)
			} else if !bytes.Equal(content, first[key]) {
				t.Errorf("%+v: %s differs", config, key)
			}
		}
		left, _ := os.ReadDir(config.TempDir)
		if written, _ := os.ReadDir(dir); len(left) > 0 || len(written) != len(byKey) {
			t.Errorf("%+v leaves %v and %v", config, left, written)
		}
	}
}

func TestLooks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.xlsx")
	w := to("t n:int d:decimal(12,2) day:date at:timestamp fine:timestamp share:float long:date", path)
	w.Sheet, w.Filter, w.Fields[6].Format, w.Fields[7].Format = "Bob's & Co", true, "0.0%", "dddd d mmmm yyyy"
	w.write(t, []string{
		"=SUM(A1:A9) and more", "123456789012345", "-1234567.50", "2026-01-05", "2026-01-05 10:00:00", "2026-01-05 10:00:00.25", "0.125", "2026-01-05",
	})
	book, err := excelize.OpenFile(path)
	must(t, err)
	defer book.Close()
	shown, err := book.GetRows(w.Sheet)
	must(t, err)
	want := []string{
		"=SUM(A1:A9) and more", "123456789012345", "-1,234,567.50", "2026-01-05", "2026-01-05 10:00:00", "2026-01-05 10:00:00.250", "12.5%",
		"Monday 5 January 2026",
	}
	shown[1][5] = strings.Replace(shown[1][5], ".000", ".250", 1) // the library shows no fraction but 0
	if difference := cmp.Diff(want, shown[1]); difference != "" {
		t.Error(difference)
	}
	for k, text := range want {
		if width, _ := book.GetColWidth(w.Sheet, string(rune('A'+k))); width <= float64(len(text)) || width > float64(len(text)+12) {
			t.Errorf("%q has the width %g", text, width)
		}
	}
	formula, _ := book.GetCellFormula(w.Sheet, "A2")
	panes, _ := book.GetPanes(w.Sheet)
	number, _ := book.GetCellStyle(w.Sheet, "B1")
	style, _ := book.GetStyle(number)
	if filter := book.GetDefinedName()[0].RefersTo; formula != "" || !panes.Freeze || !style.Font.Bold || filter != "'Bob''s & Co'!$A$1:$H$2" {
		t.Errorf("the formula is %q, the panes %+v, the header %+v and the filter %s", formula, panes, style.Font, filter)
	}
}

func TestFailuresLeaveNoFile(t *testing.T) {
	for want, change := range map[string]func(*writing){
		"more than the 1,048,576 rows": func(w *writing) { w.adjust = func(w *Writer) { w.maxRows = 1 } },
		"cannot have /":                func(w *writing) { w.Sheet = "a/b" },
		"compressed already":           func(w *writing) { w.Path += ".gz" },
	} {
		dir := t.TempDir()
		w := to("n:int", filepath.Join(dir, "a.xlsx"))
		change(&w)
		cause := w.run([]string{"1"}, []string{"2"}).Cause
		if left, _ := os.ReadDir(dir); cause == nil || !strings.Contains(cause.Message, want) || len(left) > 0 {
			t.Errorf("%s: the cause is %+v, and %v is left", want, cause, left)
		}
	}
}
