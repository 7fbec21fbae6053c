package csv

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func lastLineIsRow(o *spec.ReadCSV) { o.NoFooter = true }

func quoted(o *spec.ReadCSV) { o.QuoteDeclared = true }

func unquoted(o *spec.ReadCSV) { o.Quote = 0 }

func decimalMark(mark string) func(*spec.ReadCSV) {
	return func(o *spec.ReadCSV) { o.Marks.Decimal = mark }
}

// lookalikeCases are lines and cells that pass for data, beside the data that they look like.
var lookalikeCases = []readCase{
	{
		name: "a title that changes", text: "North,Page 1\na,b\n1,2\nSouth,Page 2\n\na,b\n3,4\n", fields: "a b",
		rows: []string{"3: 1|2"}, skipped: 1, failure: []string{"line 4", "or a title"},
	},
	{
		name: "titles that change, skipped", text: "North,\r\nPage,1\r\na,b\r\n1,2\r\nSouth,\r\nPage,2\r\n\r\na,b\r\n3,4\r\n", fields: "a b",
		declare: repeated(spec.SkipRepeats), rows: []string{"4: 1|2", "9: 3|4"}, skipped: 6,
	},
	{name: "a title only at the top", text: "North,\na,b\n1,2\na,b\n3,\n", fields: "a b", rows: []string{"3: 1|2", "5: 3|∅"}, skipped: 2},

	{
		name: "stray quotes", text: "a,b,c\n0,x,1\n1,\"Big,2\n2,pipe 12\",3", fields: "a b",
		rows: []string{"2: 0|x"}, failure: []string{"line 3", "could each be a row"},
	},
	{name: "an address with commas", text: "a,n\n\"Ann,\n12 High St,\nLeeds\",5\n", fields: "a n:int", rows: []string{"2: Ann,\n12 High St,\nLeeds|5"}},
	{name: "an address with no amount", text: "a,b,n\nx,\"Flat 2,12 High St\nLeeds,UK\",1\n", fields: "a n:int", rows: []string{"2: x|1"}},
	{name: "an address", text: "a,b\n1,\"Main St\n7, Leeds\"\n", fields: "a:int b", rows: []string{"2: 1|Main St\n7, Leeds"}},
	{name: "a comment with a number", text: "a,b\n1,\"paid\n1,000\"\n", fields: "a:int b", rows: []string{"2: 1|paid\n1,000"}},
	{name: "lines that no field reads", text: "a,b,c\n1,\"x,y\np,q\",2\n", fields: "a:int", rows: []string{"2: 1"}},

	{name: "empty strings in a dump", text: "a\tb\tn\n\t\\N\t1\nx\t\t\n", fields: "a b n:int", declare: dumped, rows: []string{"2: |∅|1", "3: x||∅"}},
	{
		name: "both kinds of null", text: "a,n\nx,\\N\ny,1\n,2\n", fields: "a n:int", declare: backslashed,
		rows: []string{"2: x|∅", "3: y|1"}, failure: []string{"line 4", "on line 2", "quote: none"},
	},
	{name: "Spark's nulls", text: "a,b\n,\"\\\"\"\n,y\n", fields: "a b", declare: backslashed, rows: []string{`2: ∅|"`, "3: ∅|y"}},
	{name: "MySQL's CR, quotes left open", text: "a\tb\n1\tx\ry\n", fields: "a b", declare: backslashed, rows: []string{"2: 1|x\ry"}},
	{
		name: "NUL padding", text: "a,n\nx\x00\x00,1\x00\n\x00,2\n\"y\x00\",3\n" + strings.Repeat("\x00", 600), fields: "a n:int",
		rows: []string{"2: x|1", "3: ∅|2", "4: y\x00|3"},
	},
}

// checkEveryWay reads a file, its slices and a pipe, and expects a part of their failure, or none.
func checkEveryWay(t *testing.T, fields, text, failure string) {
	t.Helper()
	options := reading(fields, writeFile(t, filepath.Join(t.TempDir(), "in.csv"), text))
	failures := []string{
		read(options, setting{}).Failure,
		read(options, setting{Config: engine.Config{Threads: 3, RowSetSize: 50}, chunkSize: 1 + len(text)/20}).Failure,
		readtest.ReadSlices(engine.Config{}, 3, options.Fields, opener(options, 0)).Failure,
	}
	options.Paths = []string{"-"}
	pipe := engine.Config{Stdin: strings.NewReader(text)}
	for _, got := range append(failures, read(options, setting{Config: pipe, chunkSize: 1 + len(text)/20}).Failure) {
		if !strings.Contains(got, failure) || (got == "") != (failure == "") {
			t.Errorf("%q ends in %q, want %q", text[max(len(text)-80, 0):], got, failure)
		}
	}
}

func TestTotalsAreToldFromRows(t *testing.T) {
	many := "a,n\n" + strings.Repeat("a long name of a firm,2.50\n", 2000)
	signed := many + "refund,-1.00\n"
	for text, line := range map[string]int{
		"id,a,n,day\n1,Ann,10.50,2024-01-05\n2,Bob,-3.25,2024-02-25\n,Total,7.25,\n": 4,
		"a;n\r\nx;1,50\r\ny;2,00\r\nTotal;3,50\r\n\r\n;\r\n":                         4,
		"a,n,unit\nx,$1.50,kg\ny,($0.50),kg\nGrand total:,$1.00,kg":                  4,
		"a,n\nx,1.25\ny,2\n,3.25\n":                                                  4,
		"a,n\nx,1\ny,2\nz,4\nTotal of 3 firms,7\n":                                   5,
		"a,n\nx,1\ny,2\nTotal,3\nExported by Ann,\n":                                 4,
		"|a|n|\n|x|1,25|\n|y|2|\n|*|3,25|\n":                                         4,
		many + "Total,5000.00\n":                                                     2002,
		many + ",5000.00\n":                                                          2002,
		"a,n\nx,10\ny,20\nTotal,30\nCount,2\nAverage,15\n":                           4,
		"a,n\nNew Balance,7\n\"x\ny\",1\nz,2\nTotal,10\n":                            6,
		many + "Total,5000.00\nCount,2000\n":                                         2002,
		signed + "Total,4999.00\n":                                                   2003,

		"a,n\nShell,10\nTotal,5\n":               0,
		"id,a,n\n1,Shell,5\n2,BP,7\n3,Total,4\n": 0,
		"a,n\nx,1\ny,2\n,3\n":                    0,
		"a,n,m\nx,1,p\ny,2,q\n*,9,\n":            0,
		many + "Total,7.00\n":                    0,
		signed + "Total station,7.00\n":          0,
	} {
		failure := ""
		if line > 0 {
			failure = fmt.Sprintf("line %d: this line looks like a total", line)
		}
		checkEveryWay(t, "a n", text, failure)
	}
	checkEveryWay(t, "a:int n", "a,n\n1,2\nTotal,2\n", "") // it is a reject
}

func TestTotalsWithNoMark(t *testing.T) {
	numbered := func(rows int, amounts string) (lines string) {
		for i := range rows {
			lines += fmt.Sprintf("%d,%s|", 101+i, amounts)
		}
		return lines
	}
	for table, isTotal := range map[string]bool{
		"a,n|1,10|2,20|3,40|3,70":                         true,
		"a,n|1,10|2,-20|3,40|0,30":                        true,
		"a,n,m|1,10,1|2,20,5|9999,30,6":                   true,
		"a,n|x,10|y,20|z,40|-,70|Exported by Ann,":        true,
		"a,n,m|x,1,10.25|y,2,20|z,4,3|Firma,7,33.25":      true,
		"a,n|" + numbered(10, "5") + "111,50":             true,
		"a,n|" + numbered(4000, "2.50") + "4101,10000.00": true,
		"a,n|" + numbered(4000, "-7") + "1,28005|0,5":     true,
		"n|1|2|3|4|5|6|7|8|9|10|55":                       true,

		"a,n|1,10|2,20|3,40|4,70":                         false,
		"a,n|1,10|2,20|2,30":                              false,
		"a,n|1,10|2,20|3,40|3,71":                         false,
		"a,n|x,10|x,20|y,40|y,70":                         false,
		"a,n,m|1,10,1|2,20,5|3,40,1|0,70,2":               false,
		"a,n,m|1,1,10|2,1,10|3,1,10|4,3,30":               false,
		"a,n|1,10|2,20|3,40|3,70|4,1":                     false,
		"a,n|" + numbered(4000, "2.50") + "9999,10020.00": false,
	} {
		failure := ""
		if isTotal {
			failure = "this line looks like a total of the rows above it; set footer: "
		}
		checkEveryWay(t, "n", strings.ReplaceAll(table, "|", "\n")+"\n", failure)
	}
}

func TestLongFilesAreTestedByTheirTrueSum(t *testing.T) {
	many := "Sales,2026\na,n\n" + strings.Repeat("a long name of a firm,2.50\n", 2000)
	for last, isTotal := range map[string]bool{
		"New Balance,250000.00": false, ",250000.00": false, "Total,5010.00": false, "x,-1\nTotal of all,4999": true,
	} {
		text := many + last + "\n"
		for name, content := range map[string]string{"in.csv": text, "in.csv.gz": gzipped(text)} {
			options := reading("a n:decimal", writeFile(t, filepath.Join(t.TempDir(), name), content))
			for _, failure := range []string{
				read(options, setting{Config: engine.Config{Threads: 3}, chunkSize: 5000}).Failure,
				readtest.ReadSlices(engine.Config{}, 3, options.Fields, opener(options, 0)).Failure,
			} {
				if (failure != "") != isTotal {
					t.Errorf("%s, which ends in %q, gives %q", name, last, failure)
				}
			}
		}
	}
}

func TestStrayQuotesAroundImperfectRows(t *testing.T) {
	for _, between := range []string{"nut, Rome,4\n", "nut,4\n", "a, b,Rome,4\nnut,Rome,none\nnut,Rome,4\n"} {
		checkEveryWay(t, "a n:int", "a,b,n\n\"Big,Rome,5\n"+between+"pipe 12\",Rome,6\n", "line 2: the quote")
	}
	checkEveryWay(t, "a n:int", "a, b, n\n\"Big, Rome, 5\npipe 12\", Rome, 6\n", "line 2: the quote")
}

func TestFooterWarnsWhenItDropsARow(t *testing.T) {
	for last, warns := range map[string]bool{
		"y,2": true, "Total,2": false, ",2": false, "y,2 rows": false, "end": false,
	} {
		text := "a,n\n" + strings.Repeat("x,1\n", 500) + "\n" + last + "\n\n"
		for name, content := range map[string]string{"in.csv": text, "in.csv.gz": gzipped(text)} {
			options := reading("a n:int", writeFile(t, filepath.Join(t.TempDir(), name), content))
			options.Footer = 1
			for _, got := range []readtest.Outcome{
				readtest.Read(engine.Config{}, options.Fields, opener(options, 0)),
				readtest.Read(engine.Config{Threads: 3, RowSetSize: 7}, options.Fields, opener(options, 3)),
				readtest.ReadSlices(engine.Config{}, 3, options.Fields, opener(options, 0)),
			} {
				warned := len(got.Warnings) == 1 && strings.Contains(got.Warnings[0], "at line 503 of")
				if len(got.Rows) != 500 || warned != warns || !warns && got.Warnings != nil {
					t.Errorf("%s, which ends in %q, gives %d rows and %q", name, last, len(got.Rows), got.Warnings)
				}
			}
		}
	}
}

func TestPointsThatMayGroupThousands(t *testing.T) {
	fixed, whole := strings.Repeat("12.345|\n1.500|\n", 300), strings.Repeat("250|\n", 600)
	for _, c := range []struct {
		fields, rows string
		line         int
	}{
		{"n:float", "1.500|\n12.000|\n250|\n", 2},
		{"n:float", whole + fixed, 602},
		{"n:float", fixed + whole + fixed, 2},
		{"n:decimal", "15.000|\n", 2},
		{"n:float m:float", "1.234|2,5\n", 2},

		{"n:float", fixed, 0},
		{"n:float", fixed + "0|\n", 0},
		{"n:float", "1.234|\n250|\n", 0},
		{"n:float", whole + fixed + "0.125|\n" + fixed, 0},
		{"n:float", fixed + "1234.567|\n" + whole, 0},
		{"n:decimal", "15.000|\n2.5|\n", 0},
		{"n:float m:float", "1.500|9.99\n250|\n", 0},
	} {
		failure := ""
		if c.line > 0 {
			failure = fmt.Sprintf("line %d: the point in n may group thousands", c.line)
		}
		checkEveryWay(t, c.fields, "n|m\n"+c.rows, failure)
		checkEveryWay(t, strings.Replace(c.fields, "float", "milli", 1), "n|m\n"+c.rows, failure)
	}
}
