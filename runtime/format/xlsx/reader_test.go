package xlsx

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// parts is the content of a workbook, by name.
type parts map[string]string

// The styles of a test's workbook, from 1.
var formats = []string{`dd/mm/yyyy`, `h:mm\ AM/PM`, `[h]:mm`, `00000`, `#,##0.00\ &quot;days&quot;;[Red]\-0`, `mm:ss.0`}

// workbook returns one with a hidden sheet, then Orders with the given rows, then Other.
func workbook(rows string, texts ...string) parts {
	const linked = `<Relationship Id="%s" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/%s" Target="%s"/>`
	var codes, styles string
	for i, code := range formats {
		codes += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, 164+i, code)
		styles += fmt.Sprintf(`<xf numFmtId="%d"/>`, 164+i)
	}
	return parts{
		"_rels/.rels": "<Relationships>" + fmt.Sprintf(linked, "w", "officeDocument", "xl/workbook.xml") + "</Relationships>",
		"xl/_rels/workbook.xml.rels": "<Relationships>" + fmt.Sprintf(linked, "a", "worksheet", "sheets/a.xml") +
			fmt.Sprintf(linked, "b", "worksheet", "/xl/sheets/B.xml") + fmt.Sprintf(linked, "s", "styles", "styles.xml") +
			fmt.Sprintf(linked, "t", "sharedStrings", "strings.xml") + "</Relationships>",
		"xl/workbook.xml": `<workbook xmlns:r="r"><sheets><sheet name="Macros" state="hidden" r:id="b"/>` +
			`<sheet name="Orders" r:id="a"/><sheet name="Other" r:id="b"/></sheets></workbook>`,
		"xl/styles.xml":   "<styleSheet><numFmts>" + codes + "</numFmts><cellXfs><xf/>" + styles + `<xf numFmtId="22"/></cellXfs></styleSheet>`,
		"xl/strings.xml":  "<sst><si>" + strings.Join(texts, "</si><si>") + "</si></sst>",
		"xl/sheets/a.xml": `<?xml version="1.0"?><worksheet><sheetData>` + rows + "</sheetData></worksheet>",
		"xl/sheets/b.xml": "<x:worksheet><x:sheetData><x:row><x:c t='str'><x:v>id</x:v></x:c></x:row>\n<x:row><x:c><x:v>9</x:v></x:c></x:row></x:sheetData></x:worksheet>",
	}
}

func (p parts) with(name, old, replacement string) parts {
	p[name] = strings.Replace(p[name], old, replacement, 1)
	return p
}

func (p parts) zip(t testing.TB, method uint16) string {
	t.Helper()
	var content bytes.Buffer
	zipped := zip.NewWriter(&content)
	for _, name := range slices.Sorted(maps.Keys(p)) {
		part, err := zipped.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		if err == nil {
			_, err = io.WriteString(part, p[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := zipped.Close(); err != nil {
		t.Fatal(err)
	}
	return content.String()
}

// grid turns lines of cells, such as "id|7", into rows. A cell that starts with a digit is a number.
func grid(lines ...string) string {
	var rows strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&rows, `<row r="%d">`, i+1)
		for column, content := range strings.Split(line, "|") {
			switch reference := fmt.Sprintf("%c%d", 'A'+column, i+1); {
			case content == "":
			case content[0]-'0' <= 9:
				fmt.Fprintf(&rows, `<c r="%s"><v>%s</v></c>`, reference, content)
			default:
				fmt.Fprintf(&rows, `<c r="%s" t="inlineStr"><is><t>%s</t></is></c>`, reference, content)
			}
		}
		rows.WriteString("</row>")
	}
	return rows.String()
}

func reading(fields string, paths ...string) spec.ReadXLSX {
	return spec.ReadXLSX{Input: spec.Input{Paths: paths, Fields: readtest.Fields(fields)}}
}

func read(options spec.ReadXLSX, config engine.Config) readtest.Outcome {
	return readtest.Read(config, options.Fields, func(run *engine.Run) format.Reader { return NewReader(run, 0, options, nil) })
}

// readBothWays requires one outcome from a file, and from a pipe in blocks of one row.
func readBothWays(t *testing.T, options spec.ReadXLSX, content string) readtest.Outcome {
	t.Helper()
	options.Paths = []string{readtest.File(t, "in.xlsx", content)}
	want := read(options, engine.Config{})
	want.Failure = strings.Replace(want.Failure, options.Paths[0], "standard input", 1)
	options.Paths = []string{storage.Stdin}
	got := read(options, engine.Config{Threads: 3, RowSetSize: 1, Stdin: strings.NewReader(content), TempDir: t.TempDir()})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	return got
}

func TestTables(t *testing.T) {
	report := workbook(grid("Sales export", "", "| Price |QTY|note", "|9|2|x", "| ", "|1.5|many||a,b", "")).zip(t, zip.Deflate)
	for _, c := range []struct {
		name, fields, content string
		heading               spec.Heading
		sheet                 string
		rows                  []string
		skipped               int64
		failure               string
	}{
		{name: "title and blank rows", fields: "qty:int price:float", content: report, rows: []string{"4: 2|9.0", `6! NOT_INT ,1.5,many,,"a,b"`}, skipped: 3},
		{name: "no header", fields: "a b c", content: report, heading: spec.Heading{NoHeader: true, Skip: 3}, rows: []string{"4: ∅|9|2", "6: ∅|1.5|many"}, skipped: 4},
		{name: "skip", fields: "id", content: workbook(grid("id", "id", "1")).zip(t, zip.Store), heading: spec.Heading{Skip: 1}, rows: []string{"3: 1"}, skipped: 1},
		{name: "sheet by name", fields: "id", content: report, sheet: "other", rows: []string{"2: 9"}},
		{name: "header alone", fields: "id", content: workbook(grid("id")).zip(t, zip.Store)},
		{name: "no such sheet", fields: "id", content: report, sheet: "Nope", failure: `no sheet "Nope"; set sheet to one of "Macros", "Orders", "Other"`},
		{name: "missing column", fields: "qty prize", content: report, failure: `line 3: sheet "Orders": column "prize" is missing (the nearest is "Price"`},
		{name: "wrong sheet", fields: "id", content: report, failure: `set sheet to one of "Macros", "Other"`},
		{name: "empty sheet", fields: "id", content: workbook(grid("", "")).zip(t, zip.Store), failure: "there is nothing in it; if that is normal, set allow_empty"},
		{name: "no bytes", fields: "id", failure: "the file is empty"},
		{name: "xls", fields: "id", content: "\xD0\xCF\x11\xE0\xA1\xB1", failure: "old .xls workbook, or has a password"},
		{name: "csv", fields: "id", content: "id\n1\n", failure: "use read_csv"},
		{name: "html", fields: "id", content: "\n<table>", failure: "it is HTML or XML"},
		{name: "ods", fields: "id", content: parts{"content.xml": ""}.zip(t, zip.Store), failure: ".ods"},
		{name: "cut short", fields: "id", content: report[:len(report)/2], failure: "damaged or cut short"},
		{
			name: "a changed byte", fields: "id", failure: "checksum",
			content: strings.Replace(workbook(grid("id", "12345")).zip(t, zip.Store), "12345", "12346", 1),
		},
		{
			name: "sheet without its end", fields: "id", rows: []string{"2: 1"}, failure: "XML is damaged",
			content: workbook(grid("id", "1")).with("xl/sheets/a.xml", "</sheetData></worksheet>", "<row><c><v>2").zip(t, zip.Store),
		},
		{
			name: "no such string", fields: "id", failure: `line 2: sheet "Orders": cannot be read`,
			content: workbook(grid("id")+`<row><c t="s"><v>5</v></c></row>`).zip(t, zip.Store),
		},
		{
			name: "too wide", fields: "id", failure: "limit of 10,000 columns",
			content: workbook(grid("id")+`<row><c r="NTQ2"><v>5</v></c></row>`).zip(t, zip.Store),
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			options := reading(c.fields)
			options.Heading, options.Sheet = c.heading, c.sheet
			got := readBothWays(t, options, c.content)
			if !slices.Equal(got.Rows, c.rows) || got.Skipped != c.skipped || !strings.Contains(got.Failure, c.failure) || c.failure == "" && got.Failure != "" {
				t.Errorf("got %+v, want %q, %d skipped and %q", got, c.rows, c.skipped, c.failure)
			}
		})
	}
}

func TestCells(t *testing.T) {
	texts := []string{
		`<r><rPr><b/></rPr><t>a &amp; </t></r><r><t xml:space="preserve">&#233;&#x1F600;</t></r><rPh><t>guide</t></rPh>`,
		"<t>a_x000D_\r\nb_x005F_x0041__xD83D__xDE00_</t>", `<t><![CDATA[<1>]]><!-- > -->2</t>`, `<t> 1,5 </t>`, `<t>03/04/2024</t>`, "<t>\xE9</t>",
	}
	const excel, libreOffice, mac = "", `<fileVersion appName="Calc"/>`, `<workbookPr date1904="1"/>`
	for _, c := range []struct{ cell, kind, format, saver, want string }{
		{`t="s"><v>0</v>`, "string", "", excel, "a & é😀"},
		{`t="s"><v>1</v>`, "string", "", excel, "a\r\nb_x0041_😀"},
		{`t="s"><v>2</v>`, "string", "", excel, "<1>2"},
		{`t="s"><v>3</v>`, "decimal(8,2)", "", excel, "1.50"},
		{`t="s" s="1"><v>4</v>`, "date", "dd/MM/yyyy", excel, "2024-04-03"},
		{`t="s"><v>5</v>`, "string", "", excel, "BAD_ENCODING"},
		{`><v>1.5</v>`, "decimal(8,2)", "$0.00", excel, "1.50"},
		{`><v>46.509999999999998</v>`, "decimal(8,2)", "", excel, "46.51"},
		{`><f>0.1+0.2</f><v>0.30000000000000004</v>`, "decimal(38,20)", "", excel, "0.30000000000000000000"},
		{`><v>0.30000000000000004</v>`, "float", "", excel, "0.30000000000000004"},
		{`><v>1.005</v>`, "decimal(8,2)", "", excel, "TOO_PRECISE"},
		{`><v>9007199254740993</v>`, "int", "", excel, "9007199254740993"},
		{`><v>1.2E+16</v>`, "string", "", excel, "12000000000000000"},
		{`><v>1E-3</v>`, "string", "", excel, "0.001"},
		{`s="4"><v>1000</v>`, "string", "", excel, "01000"},
		{`s="5"><v>3</v>`, "int", "", excel, "3"},
		{`s="1"><v>45296</v>`, "date", "dd/MM/yyyy", excel, "2024-01-05"},
		{`s="1"><v>45296</v>`, "string", "", excel, "2024-01-05"},
		{`s="1"><v>45296</v>`, "int", "", excel, "NOT_INT"},
		{`s="1"><v>45296.5</v>`, "date", "", excel, "NOT_DATE"},
		{`><v>45296</v>`, "date", "", excel, "NOT_DATE"},
		{`><v>20240105</v>`, "date", "yyyyMMdd", excel, "2024-01-05"},
		{`s="7"><v>45296.416666666664</v>`, "timestamp", "", excel, "2024-01-05 10:00:00"},
		{`s="1"><v>1</v>`, "date", "", excel, "1900-01-01"},
		{`s="1"><v>60</v>`, "date", "", excel, "NOT_DATE"},
		{`s="1"><v>61</v>`, "date", "", excel, "1900-03-01"},
		{`s="1"><v>0</v>`, "date", "", excel, "NOT_DATE"},
		{`s="1"><v>3000000</v>`, "date", "", excel, "NOT_DATE"},
		{`s="1"><v>2</v>`, "date", "", libreOffice, "1900-01-01"},
		{`s="7"><v>-18197.75</v>`, "timestamp", "", libreOffice, "1850-03-04 06:00:00"},
		{`s="1"><v>43834</v>`, "date", "", mac, "2024-01-05"},
		{`s="2"><v>0.4375</v>`, "string", "", excel, "10:30:00"},
		{`s="2"><v>0.4375</v>`, "timestamp", "HH:mm:ss", excel, "1970-01-01 10:30:00"},
		{`s="3"><v>1.5</v>`, "string", "", excel, "36:00:00"},
		{`s="6"><v>1.736111111111111E-5</v>`, "string", "", excel, "00:00:01.500"},
		{`t="d"><v>2024-01-05T00:00:00</v>`, "date", "dd/MM/yyyy", excel, "2024-01-05"},
		{`t="b"><v>1</v>`, "bool", "", excel, "true"},
		{`t="e"><f>1/0</f><v>#DIV/0!</v>`, "string", "", excel, "CELL_ERROR"},
		{`t="e"><v>#N/A</v>`, "int", "", excel, "∅"},
		{`><f>1+1</f><v/>`, "int", "", excel, "NOT_COMPUTED"},
		{`t="str"><f>""</f><v></v>`, "int", "", excel, "∅"},
	} {
		options := reading("v:"+c.kind, storage.Stdin)
		options.Fields[0].Format, options.Fields[0].NullIf, options.Marks.Decimal = c.format, []string{"#N/A"}, ","
		book := workbook(grid("v")+"<row><c "+c.cell+"</c><c><v>1</v></c></row>", texts...).with("xl/workbook.xml", "<sheets>", c.saver+"<sheets>")
		got := read(options, engine.Config{Stdin: strings.NewReader(book.zip(t, zip.Store)), TempDir: t.TempDir()})
		if len(got.Rows) != 1 || got.Rows[0] != "2: "+c.want && !strings.HasPrefix(got.Rows[0], "2! "+c.want+" ") {
			t.Errorf("%s as %s: got %+v, want %q", c.cell, c.kind, got, c.want)
		}
	}
}

func TestCountOfDaysIsExplained(t *testing.T) {
	got := readBothWays(t, reading("at:timestamp"), workbook(grid("at", "45296.5", "20240105")).zip(t, zip.Store))
	want := readtest.Outcome{
		Rows:         []string{"2! NOT_TIMESTAMP 45296.5", "3: 2024-01-05 00:00:00"},
		Descriptions: []string{"at '45296.5' is a plain number; if it counts days, give its cell a date format"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSeveralFiles(t *testing.T) {
	options := reading("id:int",
		readtest.File(t, "a.xlsx", workbook(grid("id", "1")).zip(t, zip.Store)), readtest.File(t, "b.xlsx", ""),
		readtest.File(t, "c.xlsx", workbook("").zip(t, zip.Store)), readtest.File(t, "d.xlsx", workbook(grid("x|id", "5|2")).zip(t, zip.Store)))
	options.AllowEmpty = true
	if diff := cmp.Diff(readtest.Outcome{Rows: []string{"2: 1", "2: 2"}}, read(options, engine.Config{})); diff != "" {
		t.Error(diff)
	}
}

func TestStringsThatDoNotFitInMemory(t *testing.T) {
	const count = 5000
	var rows strings.Builder
	var texts, want []string
	for i := range count {
		texts = append(texts, fmt.Sprintf("<t>%0*d</t>", i%200, i))
		fmt.Fprintf(&rows, `<row><c t="s"><v>%d</v></c></row>`, count-1-i)
		want = append(want, fmt.Sprintf("%d: %0*d", i+2, (count-1-i)%200, count-1-i))
	}
	options := reading("v", readtest.File(t, "in.xlsx", workbook(grid("v")+rows.String(), texts...).zip(t, zip.Deflate)))
	if got := read(options, engine.Config{Memory: 400 << 10, TempDir: t.TempDir()}); !slices.Equal(got.Rows, want) {
		t.Errorf("got %d other rows, and %q", len(got.Rows), got.Failure)
	}
	if got := read(options, engine.Config{Memory: 400 << 10, TempDir: options.Paths[0]}); !strings.Contains(got.Failure, "--temp-dir") {
		t.Errorf("with nowhere to spill, the failure is %q", got.Failure)
	}
}

func TestLongRowIsRefused(t *testing.T) {
	half := "x" + strings.Repeat("y", inputs.MaxRecord/2)
	got := read(reading("v", readtest.File(t, "in.xlsx", workbook(grid("v", half+"|"+half)).zip(t, zip.Store))), engine.Config{})
	if !strings.Contains(got.Failure, "limit of 64 MiB") {
		t.Errorf("the failure is %q", got.Failure)
	}
}

func TestSample(t *testing.T) {
	book := workbook(grid("id|sum", "", "31001.0|46.509999999999998", "Total|1")).withTable("A1:B4", 1)
	got, err := Sample(reading("", readtest.File(t, "in.xlsx", book.zip(t, zip.Store))), 2)
	rows := []SampleRow{
		{Line: 1, Cells: []string{"id", "sum"}, IsText: []bool{true, true}},
		{Line: 3, Cells: []string{"31001", "46.51"}, IsText: []bool{false, false}},
		{Line: 4, Cells: []string{"Total", "1"}, IsText: []bool{true, false}, Totals: true},
	}
	want := SampleResult{Sheet: "Orders", Others: got.Others, Start: rows[:2], End: rows}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

// FuzzSheet requires that no XML makes the reader panic, and that the size of a block changes nothing.
func FuzzSheet(f *testing.F) {
	f.Add(grid("1|x", "|2"), "<t>a_x000D_&#10;</t>", "d")
	f.Add(`<row><c s="1"><f/><v>1e3</v></c><c t="s"><v>0</v></c></row>`, "<r><t><![CDATA[x]]></t></r>", "[h]:mm")
	f.Fuzz(func(t *testing.T, rows, shared, format string) {
		options := reading("a b:timestamp c:decimal(8,2)", readtest.File(t, "in.xlsx", workbook(rows, shared).with("xl/styles.xml", formats[0], format).zip(t, zip.Store)))
		options.NoHeader = true
		got := read(options, engine.Config{Threads: 1, RowSetSize: 1})
		if diff := cmp.Diff(read(options, engine.Config{Threads: 1}), got); diff != "" || strings.Contains(got.Failure, "internal error") {
			t.Fatal(got.Failure, diff)
		}
	})
}

// A space in each cell's tag keeps it from the short cut, and means nothing.
func TestUsualCellsAreReadAsAnyOther(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var rows strings.Builder
	for line := 1; line <= 12_000; line++ {
		rows.WriteString("<row>")
		for _, column := range "ABC" {
			content := pick("", "0", "1", "45000.5", "1E3", " a ", "a_b", "_x0041_", "a&amp;b", "a\r\nb", "é>", "\xFF")
			kind, body := pick("", ` t="n"`, ` t="str"`, ` t="b"`, ` t="e"`, ` t="inlineStr"`), "<v>"+content+"</v>"
			switch random.IntN(5) {
			case 0:
				kind, body = pick(` t="inlineStr"`, ""), "<is><t>"+content+"</t></is>"
			case 1:
				kind, body = ` t="s"`, "<v>0</v>"
			}
			fmt.Fprintf(&rows, `<c r="%c%d"%s%s>%s</c>`, column, line, pick("", ` s="0"`, ` s="1"`), kind, body)
		}
		rows.WriteString("</row>")
	}
	readRows := func(rows string, threads int) readtest.Outcome {
		options := reading("a b c", readtest.File(t, "in.xlsx", workbook(rows, "<t>shared</t>").zip(t, zip.Deflate)))
		options.NoHeader = true
		return read(options, engine.Config{Threads: threads})
	}
	want := readRows(strings.ReplaceAll(rows.String(), "<c ", "<c  "), 1)
	if diff := cmp.Diff(want, readRows(rows.String(), 3)); diff != "" || len(want.Rows) < 11_000 {
		t.Fatal(want.Failure, diff)
	}
}
