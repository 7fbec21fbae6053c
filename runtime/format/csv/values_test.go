package csv

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

var valueCases = []readCase{
	{
		name: "every type", text: "i,f,d,w,b,day,at\n-7,1.5,2.5,123456789012345678901.25,yes,2024-02-29,2024-01-05 10:00:00\n" + `"7","1e3"," 12.5 ","1","N","5 Jan 2024",""`,
		fields: "i:int f:float d:decimal w:wide b:bool day:date at:timestamp",
		rows:   []string{"2: -7|1.5|2.50|123456789012345678901.25|true|2024-02-29|2024-01-05 10:00:00", "3: 7|1000.0|12.50|1.00|false|2024-01-05|∅"},
	},
	{name: "two faults", text: "i,b\nx,maybe\n", fields: "i:int b:bool", rows: []string{"2! NOT_INT+NOT_BOOL x,maybe"}},
	{name: "a point among commas", text: "d,e\n1.500,\n0.250,\n", fields: "d:decimal", rows: []string{"2: 1.50", "3: 0.25"}},
	{name: "a point among semicolons", text: "d;e\n1.500;\n1.50;\n", fields: "d:decimal", rows: []string{"2! AMBIGUOUS 1.500;", "3: 1.50"}},
	{
		name: "declared marks", text: "d;e\n1.204,50;\n12.5;\n3,5;\n", fields: "d:decimal", declare: func(o *spec.ReadCSV) { o.Marks = spec.Marks{Decimal: ",", Grouping: "."} },
		rows: []string{"2: 1204.50", "3! NOT_DECIMAL 12.5;", "4: 3.50"},
	},
	{
		name: "a format is enforced", text: "d\n03/04/2024\n2024-04-03\n", fields: "d:date", declare: func(o *spec.ReadCSV) { o.Fields[0].Format = "dd/MM/yyyy" },
		rows: []string{"2: 2024-04-03", "3! WRONG_FORMAT 2024-04-03"},
	},
	{
		name: "null_if, default and required", text: "n,s,r\n-1,N/A,x\n,\"\",\"y\"\n5,a,\n6,b,\"\"\n", fields: "n:int s r",
		declare: func(o *spec.ReadCSV) {
			o.Fields[0].NullIf, o.Fields[0].Default = []string{"-1"}, new("0")
			o.Fields[1].NullIf, o.Fields[2].Required = []string{"N/A"}, true
		},
		rows: []string{"2: 0|∅|x", "3: 0|∅|y", "4! REQUIRED 5,a,", `5! REQUIRED 6,b,""`},
	},
	{
		name: "trims", text: "a,b,c,d\n x , x , x , x \n\" x \",\" x \",\" x \",\" x \"\n", fields: "a b c d",
		declare: func(o *spec.ReadCSV) {
			o.Fields[1].Trim, o.Fields[2].Trim, o.Fields[3].Trim = spec.TrimNone, spec.TrimLeft, spec.TrimBoth
		},
		rows: []string{"2: x| x |x |x", "3:  x | x |x |x"},
	},
	{name: "keep_empty", text: "a,b,n\n\"\",,\"\"\n", fields: "a b n:int", declare: func(o *spec.ReadCSV) { o.KeepEmpty = true }, rows: []string{"2: |∅|∅"}},
}

// descriptions returns, for each row, the value of its first field or else "! " and the words of its reject.
func descriptions(options spec.ReadCSV, zone *value.Zone) []string {
	return readWith(options, setting{zone: zone}, func(b *engine.Block, in *format.Input, row int) string {
		text := readtest.Texts(in, in.Seek(row), options.Fields)[0]
		if b.Faulty() {
			reject := b.Reject(0, row, engine.Origin{})[0]
			return "! " + reject.Codes + " " + reject.Descriptions
		}
		return text
	}).Rows
}

// Each spelling is read bare, where the separator allows, and in quotes.
func TestSpellings(t *testing.T) {
	european := spec.Marks{Decimal: ",", Grouping: "."}
	for _, c := range []struct {
		kind, separator string
		marks           spec.Marks
		// A result is a value, or "!" and words that the reject must have.
		results map[string]string
	}{
		{kind: "date", results: map[string]string{
			"2023-02-29": "! NOT_DATE", "2024-13-01": "! NOT_DATE", "2024-01-05x": "! NOT_DATE", "03/04/2024": "! AMBIGUOUS format",
			"2024/01/05": "2024-01-05", "5 Jan 2024": "2024-01-05", "25/12/2024": "2024-12-25", "2024-01-05 00:00:00": "2024-01-05",
		}},
		{kind: "decimal", results: map[string]string{
			" 12,5 ": "12.50", "1 234,50": "1234.50", "1,234.50": "1234.50", "+7": "7.00", "4.651E+01": "46.51",
			"1,234": "! AMBIGUOUS decimal", "1.500": "1.50", "1.005": "! TOO_PRECISE", "1234567.00": "! OUT_OF_RANGE",
		}},
		{kind: "decimal", separator: ";", results: map[string]string{"1.500": "! AMBIGUOUS decimal", "  1.500  ": "! AMBIGUOUS decimal", "1,234": "! AMBIGUOUS decimal", "1.5": "1.50"}},
		{kind: "wide", separator: ";", results: map[string]string{"1.500": "! AMBIGUOUS decimal"}},
		{kind: "float", separator: ";", results: map[string]string{"1.500": "! AMBIGUOUS decimal"}},
		{kind: "int", separator: ";", results: map[string]string{"1.000": "! AMBIGUOUS decimal"}},
		{kind: "decimal", separator: ";", marks: spec.Marks{Decimal: "."}, results: map[string]string{"1.500": "1.50"}},
		{kind: "decimal", separator: ";", marks: european, results: map[string]string{"1.204,50": "1204.50", "12.5": "! NOT_DECIMAL", "1.500": "1500.00"}},
		{kind: "int", results: map[string]string{"12.7": "! NOT_INT", "9223372036854775808": "! OUT_OF_RANGE", "12.0": "12", "-": "! NOT_INT"}},
		{kind: "float", results: map[string]string{"NaN": "! NOT_FLOAT", "0x1p4": "! NOT_FLOAT", "1_000": "! NOT_FLOAT"}},
		{kind: "bool", results: map[string]string{
			"maybe": "! NOT_BOOL", "Y": "true", "yes": "true", "TRUE": "true", "1": "true", "N": "false", "no": "false", "FALSE": "false", "0": "false",
		}},
		{kind: "string", results: map[string]string{"01000": "01000", "2A004": "2A004"}},
	} {
		separator := cmp.Or(c.separator, "\t")
		for text, want := range c.results {
			content := strings.ReplaceAll("v|other\n"+text+"|\n\""+text+"\"|\n", "|", separator)
			options := reading("v:"+c.kind, writeFile(t, filepath.Join(t.TempDir(), "in.csv"), content))
			options.Marks = c.marks
			if got := descriptions(options, nil); len(got) != 2 || !fits(got[0], want) || !fits(got[1], want) {
				t.Errorf("%q as %s gives %q, want %q", text, c.kind, got, want)
			}
		}
	}
}

func fits(got, want string) bool {
	if !strings.HasPrefix(want, "!") {
		return got == want
	}
	return !slices.ContainsFunc(strings.Fields(want), func(word string) bool { return !strings.Contains(got, word) })
}

func TestTimesAreInTheDeclaredZone(t *testing.T) {
	path := writeFile(t, filepath.Join(t.TempDir(), "in.csv"), "at\n2026-03-29 02:30\n2026-03-29 03:30:00\n")
	got := descriptions(reading("at:timestamp", path), paris)
	if len(got) != 2 || !fits(got[0], "! NOT_TIMESTAMP") || got[1] != "2026-03-29 01:30:00" {
		t.Errorf("got %q", got)
	}
}
