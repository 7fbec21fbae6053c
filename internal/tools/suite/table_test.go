package suite

import (
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/spec"
)

var golden = Expectation{Subject: "result", Rows: Rows{Step: []spec.Field{
	{Name: "name", Type: spec.Type{Kind: spec.String}},
	{Name: "amount", Type: spec.Type{Kind: spec.Decimal, Precision: 8, Scale: 2}},
}}}

func TestGoldenFilesAsPeopleSaveThem(t *testing.T) {
	recorded := [][]*string{{new(`12" pipe`), new("1.50")}, {new(""), nil}}
	for text, problem := range map[string]string{
		"name,amount\n\"12\"\" pipe\",1.50\n,\n":          "",
		"\uFEFFamount,name\r\n1.5,12\" pipe\r\n\r\n,\r\n": "",
		"amount\n 1.500\n\"\"":                            "",
		"amount\n1.501\n\"\"\n":                           `"1.501"?`,
		"amount\n1.5\n0\n":                                "0.00",
		"name;amount\n":                                   "separate the columns with commas",
		"Name,amount\n":                                   `did you mean "name"?`,
		"name,name\n":                                     `has "name" twice`,
		"name,amount\npipe,1,50\n":                        "golden.csv:2: the row has 3 cells, not 2",
		"name,amount\n\"pipe,1\n":                         "golden.csv: parse error on line 2",
		"\xFF\xFEn\x00":                                   "not UTF-8",
		"":                                                "give it a header",
	} {
		want, err := golden.parseCSV("golden.csv", []byte(text))
		if err == nil {
			err = golden.compare(want, recorded)
		}
		if (err == nil) != (problem == "") || err != nil && !strings.Contains(err.Error(), problem) {
			t.Errorf("%q gives %v, want %q", text, err, problem)
		}
	}
}

func FuzzAnUpdatedGoldenFileMatches(f *testing.F) {
	for _, name := range []string{"", " a,\"b\"\n", "a\r\nb", "\uFEFF", `\.`} {
		f.Add(name)
	}
	e := golden
	e.Step = e.Step[:1]
	f.Fuzz(func(t *testing.T, name string) {
		recorded := [][]*string{{new(strings.ToValidUTF8(name, "?"))}}
		text, err := e.newGolden(nil, recorded)
		if err != nil {
			t.Fatal(err)
		}
		want, err := e.parseCSV("golden.csv", text)
		if err == nil {
			err = e.compare(want, recorded)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
