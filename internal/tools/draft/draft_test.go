package draft

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
)

func save(t *testing.T, path string, content []byte) string {
	t.Helper()
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// drafted returns the lines of the reader's options after its path. It fails the test unless the draft compiles.
func drafted(t *testing.T, name, content string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	p, err := FromFile(t.Context(), save(t, filepath.Join(dir, name), []byte(content)), Options{})
	if err != nil {
		return "", err
	}
	var diags diag.List
	compiler.Compile(save(t, filepath.Join(dir, "draft.yaml"), p.YAML()), compiler.Options{}, &diags)
	if diags.HasErrors() {
		t.Fatalf("%+v in\n%s", diags, p.YAML())
	}
	_, options, _ := strings.Cut(string(p.YAML()), "path: ${input}\n")
	options, _, _ = strings.Cut(options, "\n    on_error")
	if doubts := strings.Count(string(p.YAML()), "# CHECK: "); doubts != len(p.Doubts()) {
		t.Errorf("%d doubts are marked, but these are told: %q", doubts, p.Doubts())
	}
	var lines []string
	for line := range strings.Lines(options) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, "\n"), nil
}

func TestTypes(t *testing.T) {
	many := strings.Repeat("12|", 199)
	for values, want := range map[string]string{
		"1|-20||300":            "int",
		"1.500|12|2.250":        `{type: "decimal(18,3)", decimal: "."}  # CHECK: if the points group thousands, as in 1.500 beside 12, write decimal: ","`,
		"25/12/2024|12/25/2024": "string  # CHECK: some dates have the day first, and others the month",
		"0|1":                   "int",
		"01000|75001":           "string  # has leading zeros",
		"0.5|12.25|3":           "decimal(18,2)",
		"1,234.50|7":            "decimal(18,2)",
		"1234567890123456.789":  "decimal(38,3)",
		"0.30000000000000004|1": "float",
		"4.651E+01|2":           "float",
		"12345678901234567890":  "string  # has too many digits for a number",
		"12E3|14E5":             "string",
		"+33612345678":          "string",
		"7|N/A|-":               `{type: int, null_if: [N/A, "-"]}`,
		"NA|FR":                 "string",
		"|":                     "string  # no value in the sample",
		"TRUE|TRUE":             "bool",
		"Y|n":                   "bool",
		"F|F":                   "string",
		"2024-01-05|5 Jan 2024": "date",
		"20240105":              "int",
		"2024-01-05T00:00:00Z":  "timestamp",
		"25/12/2024|03/04/2024": "{type: date, format: dd/MM/yyyy}",
		"12/25/2024|3/4/2024":   "{type: date, format: M/d/yyyy}",
		"03.04.2024":            "{type: date, format: dd.MM.yyyy}",
		"03/04/2024":            "{type: date, format: dd/MM/yyyy}  # CHECK: the sample also fits MM/dd/yyyy",
		"05-Jan-24":             "{type: date, format: dd-MMM-yy}  # CHECK: two-digit years are taken to come last, and to mean 1969 to 2068; first_year sets the century",
		"1/25/2024 1:05 PM":     `{type: timestamp, format: "M/d/yyyy h:mm a"}`,
		"25/12/2024 18:30:00":   `{type: timestamp, format: "dd/MM/yyyy HH:mm:ss"}`,
		"10:30|11:00":           "string",
		"1|2|3|4|5|2A":          `string  # CHECK: would be int but for 1 of 6 values, such as "2A"`,
		many + "twelve":         `int  # CHECK: rejects 1 of 200 values, such as "twelve"`,
		many + "1.5":            "decimal(18,1)",
		many + "007":            "string  # has leading zeros",
		many + "x|y|z":          `string  # CHECK: would be int but for 3 of 202 values, such as "x"`,
	} {
		got, err := drafted(t, "a.tsv", "v\tnote\n"+strings.ReplaceAll(values+"|", "|", "\ta\n"))
		_, got, _ = strings.Cut(got, "fields:\nv: ")
		if got, _, _ = strings.Cut(got, "\nnote: string"); got != want || err != nil {
			t.Errorf("%.40s: %v\n%s", values, err, cmp.Diff(want, got))
		}
	}
}

func TestFiles(t *testing.T) {
	for _, c := range []struct{ name, file, content, want string }{
		{
			"an export from a French spreadsheet", "a.csv",
			"Ventes;;\r\n;;\r\nVille;Prix (\x80);Date\r\nOrl\xE9ans;1\xA0204,50;20240105\r\nLyon;3;20240106\r\n", `
separator: ";"
encoding: windows-1252  # CHECK: the file is not UTF-8; this is the commonest other encoding
decimal: ","
grouping: " "
fields:
ville: string
prix: {type: "decimal(18,2)", column: "Prix (€)"}
date: date`,
		},
		{
			"one column settles the marks and the order of dates for another", "a.csv",
			"a;b;c;d\n1.500;2,25;03/04/2024;12/25/2024\n", `
separator: ";"
decimal: ","
grouping: "."
fields:
a: int
b: decimal(18,2)
c: {type: date, format: MM/dd/yyyy}
d: {type: date, format: MM/dd/yyyy}`,
		},
		{
			"compressed under a plain name", "a.csv",
			"BZh91AY&SYj\xc3\x60\x20\x00\x00\x03\x49\x00\x00\x10\x30\x00\x04\x20\x20\x00\x30\xcd\x00\xc3\x41\x41\x69" +
				"\xc5\xdc\x91\x4e\x14\x24\x1a\xb0\xd8\x08\x00", `
compression: bzip2
separator: ","
fields:
id: int`,
		},
		{
			"nothing settles the marks", "a.csv", "a,b\n\"1,234\",x\n", `
separator: ","
decimal: "."  # CHECK: the sample also fits ",", under which some numbers differ a thousandfold; for that, swap decimal and grouping, and give such an int three places in its type and any format
grouping: ","
fields:
a: int
b: string`,
		},
		{
			"a grouped int is not a fraction", "a.csv",
			"a,b,start date\n\"1,200\",\"1,234.50\",45296\n3,7.25,45297\n", `
separator: ","
decimal: "."
grouping: ","
fields:
a: int
b: decimal(18,2)
start_date: int  # CHECK: may be a spreadsheet's serial dates; if so, export them as dates`,
		},
		{
			"amounts", "a.csv", "a|b|c\n$1,200.50|1,200.50|12.5%\n-$3.00|(3.00)|7%\n", `
separator: "|"
decimal: "."
grouping: ","
fields:
a: {type: "decimal(18,2)", format: "$#,##0.00"}
b: {type: "decimal(18,2)", format: "#,##0.00;(#,##0.00)"}
c: {type: "decimal(18,3)", format: "#,##0.#%"}`,
		},
		{
			"French amounts", "a.csv", "a;b\n12,5 %;1 234,50 €\n7 %;-3,00 €\n", `
separator: ";"
decimal: ","
grouping: " "
fields:
a: {type: "decimal(18,3)", format: "#,##0.# %"}
b: {type: "decimal(18,2)", format: "#,##0.00 €"}`,
		},
		{
			"amounts that do not settle the marks", "a.csv", "a;b\n1.234 €;x\n", `
separator: ";"
decimal: ","  # CHECK: the sample also fits ".", under which some numbers differ a thousandfold; for that, swap decimal and grouping, and give such an int three places in its type and any format
grouping: "."
fields:
a: {type: int, format: "#,##0 €"}
b: string`,
		},
		{
			"points in a file with semicolons", "a.csv", "a;b\n1.500;2.25\n", `
separator: ";"
decimal: "."
fields:
a: decimal(18,3)
b: decimal(18,2)`,
		},
		{
			"no header", "a.txt", "Stock\n7|Lyon|2024-01-05\n8|Nice|2024-01-06\n", `
separator: "|"
header: false  # CHECK: the first row looks like data, so fields go by position; if it holds names, set skip: 2
skip: 1  # CHECK: passes over what stands above the rows, down to "Stock"
fields:
column_1: int
column_2: string
column_3: date`,
		},
		{
			"years as names, and a column with none", "a.csv", ",country,2023,2024\n0,FR,1,2\n", `
separator: ","
fields:
column_1: {type: int, column: " ", position: 1}
country: string
n2023: {type: int, column: "2023"}
n2024: {type: int, column: "2024"}`,
		},
		{
			"a name twice", "a.csv", "id,note,note\n1,a,b\n", `
separator: ","
fields:
id: int
note: {type: string, position: 2}
note_2: {type: string, column: note, position: 3}`,
		},
		{
			"awkward names", "no.csv", "OrderId,a b,a_b,error_line,N,\"x: {y} # \"\"z\"\"\n\",€\n", `
separator: ","
fields:
order_id: string  # no value in the sample
a_b: {type: string, column: "a b"}  # no value in the sample
a_b_2: {type: string, column: a_b}  # no value in the sample
error_line_2: {type: string, column: error_line}  # no value in the sample
"n": string  # no value in the sample
x_y_z: {type: string, column: "x: {y} # \"z\"\n"}  # no value in the sample
column_7: {type: string, column: "€"}  # no value in the sample`,
		},
		{
			"JSON keeps its strings", "a.jsonl",
			`{"orderId": 1, "zip": "75001", "to": {"day": "2024-01-05"}, "price": 1.500, "paid": true, "tags": [1]}`, `
fields:
order_id: {type: int, column: orderId}
zip: string
to_day: {type: date, column: to.day}
price: decimal(18,3)
paid: bool
tags: string  # CHECK: an array, kept as JSON text; for a row for each element, read it in another step with rows: "tags[]", or explode it with json: true`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := drafted(t, c.file, c.content)
			if diff := cmp.Diff(c.want[1:], got); diff != "" || err != nil {
				t.Error(err, diff)
			}
		})
	}
}

func TestWorkbook(t *testing.T) {
	book := workbook(t, "Q1 2024", "Zip|Weight|Price\n'01000|1.125|'12,50\n")
	// The marks of text do not apply to a real number.
	want := `sheet: "Q1 2024"
decimal: ","
fields:
zip: string  # has leading zeros
weight: decimal(18,3)
price: decimal(18,2)`
	if got, err := drafted(t, "a.xlsx", book); got != want || err != nil {
		t.Error(err, cmp.Diff(want, got))
	}
}

func TestTheSampleStaysUnderTheThreshold(t *testing.T) {
	content := "a,b,c\n" + strings.Repeat("1,1,1\n", 197) + "x,1,1\n1,x,1\n1,1,x\n1,1,x\n"
	got, err := drafted(t, "a.csv", content)
	if strings.Count(got, ": int") != 2 || !strings.Contains(got, "c: string") || err != nil {
		t.Error(err, got)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"a.csv", "", "the file is empty"},
		{"a.csv", "\x89PNG\r\n\x1A\n\x00\x00\x00\rIHDR\x00\x00\x00\x02", "this is binary data"},
		{"a.xls", "<html><table>", "this is HTML or XML"},
		{"a.parquet", "a,b\n1,2\n", "this is not a Parquet file"},
	} {
		if _, err := drafted(t, c[0], c[1]); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%q: got %v, want %q", c[1], err, c[2])
		}
	}
}

// FuzzDraftsCompile holds that no text of a sample can break out of its place in the draft.
func FuzzDraftsCompile(f *testing.F) {
	f.Add("id;Prix (€);${day}\n01;1.204,50 €;3/4/24 1:05 PM\n", false)
	f.Add("a,a,\"b\nc\"\n$1.5,12%,N/A\n", false)
	f.Add(`{"a": {"b.c": 1e3}, "": "2024-01-05", "\u0000": null}`, true)
	f.Fuzz(func(t *testing.T, content string, isJSON bool) {
		name := "a.csv"
		if isJSON {
			name = "a.json"
		}
		_, _ = drafted(t, name, content) // a refusal is a right result
	})
}
