package json

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestWhatRealFilesHold(t *testing.T) {
	defaults := func(in *spec.Input) { in.Fields[0].Default, in.Fields[1].Default = new("0"), new("none") }
	nulls := func(in *spec.Input) { in.Fields[0].NullIf = []string{"NaN", "-Infinity"} }
	failing := func(in *spec.Input) { in.OtherColumns = spec.FailOnOthers }
	for _, c := range []struct {
		name, fields           string
		declare                func(*spec.Input)
		content, rows, failure string
	}{
		{"wrapped rows and defaults", "n:int t", defaults, `{"data": [{"n": 1}]}`, "", `if the rows are in "data"`},
		{"wrapped rows under a key with a point", "n:int", nil, `{"o'data.items": [{"n": 1}]}`, "", `rows: "o'data.items[]"`},
		{"wrapped rows and a field outside", "n:int t", nil, `{"n": 7, "data": [{"n": 1, "t": "a"}]}`, "", `if the rows are in "data"`},
		{"one row with parts", "n:int t", nil, `{"n": 7, "parts": [{"t": "a"}]}`, "1: 7|∅", ""},
		{"one row with parts and defaults", "n:int t", defaults, `{"n": 7, "parts": [{"n": 1, "t": "a"}]}`, "1: 7|none", ""},
		{"a wrapper with all the fields", "n:int t", nil, `{"n": 7, "t": "x", "users": [{"n": 1, "t": "a"}]}`, "", `rows: "users[]"`},
		{"that record as the row", "n:int t users", nil, `{"n": 7, "t": "x", "users": [{"n": 1, "t": "a"}]}`, `1: 7|x|[{"n": 1, "t": "a"}]`, ""},
		{"a wrapper with the one field", "n:int", nil, `{"n": 7, "a": {"b.c": {"data": [{"n": 1}]}}}`, "", `rows: "a.b.c.data[]"`},
		{"several wrappers", "n:int t", nil, `[{"n": 7, "l": [{"n": 1, "t": "a"}]}, {"n": 8, "l": []}]`, "", `rows: "l[]"`},
		{"pages", "n:int", nil, strings.Repeat(`{"n": 7, "has_more": true, "items": [{"n": 1}]}`+"\n", 2), "", `rows: "items[]"`},
		{"an order with items", "n:int", nil, `{"n": 7, "items": [{"n": 1}]}`, "1: 7", ""},
		{"one order in an array", "n:int t", nil, `[{"n": 7, "t": "x", "items": [{"n": 1, "t": "a"}]}]`, "1: 7|x", ""},
		{"orders with items", "n:int t", nil, strings.Repeat(`{"n": 7, "t": "x", "items": [{"n": 1, "t": "a"}]}`+"\n", 2), "1: 7|x\n2: 7|x", ""},
		{"points that may group", "n:float", nil, `[{"n":"250"},{"n":"1.500"}]`, "1: 250.0\n1: 1.5", "the point in n may group"},
		{"rows with parts", "n:int t", nil, `{"n": 7, "parts": [{"n": 1, "t": "a"}]}` + "\n{\"n\":8}", "1: 7|∅\n2: 8|∅", ""},
		{"no wrapped rows and defaults", "n:int t", defaults, `{"data": []}`, "", "none of the fields"},
		{"an empty object and defaults", "n:int t", defaults, `{}`, "", "none of the fields"},
		{"one field and defaults", "n:int t", defaults, "{}\n{\"n\":2}", "1: 0|none\n2: 2|none", ""},

		{"NaN that nothing reads", "n:int a.b", nil, `{"x":NaN,"y":[-Infinity],"a":{"c":Infinity,"b":1},"n":1}`, "1: 1|1", ""},
		{"NaN in null_if", "n:float", nulls, "{\"n\":NaN}\n{\"n\":-Infinity}\n{\"n\":-1}", "1: ∅\n2: ∅\n3: -1.0", ""},
		{"NaN in an array", "n:float", nulls, `[{"n":NaN},{"n":Infinity}]`, "1: ∅\n1! BAD_JSON {\"n\":Infinity}", ""},
		{"NaN in what is kept whole", "t", nil, `{"t":[1,NaN]}`, `1! BAD_JSON {"t":[1,NaN]}`, ""},
		{"a word that starts as NaN", "n:int", nil, `{"n":1,"x":NaNa}`, `1! BAD_JSON {"n":1,"x":NaNa}`, ""},

		{"end mark on a line", "n:int", nil, "{\"n\":1}\r\n\x1a", "1: 1", ""},
		{"end mark after a record", "n:int", nil, "{\"n\":1}\n{\"n\":2}\x1a", "1: 1\n2: 2", ""},
		{"end mark after an array", "n:int", nil, "[{\"n\":1}]\n\x1a", "1: 1", ""},
		{"end mark alone", "n:int", nil, "\x1a", "", "the file is empty"},
		{"end mark before the end", "n:int", nil, "[{\"n\":1}]\x1a[{\"n\":2}]", "1: 1", "expected a record"},

		{"point after comma", "n:decimal(8,2)", nil, "{\"n\":\"1.234,5\"}\n{\"n\":\"7\"}\n{\"n\":\"15.000\"}",
			"1: 1234.50\n2: 7.00", "in, line 3: n would be read with a decimal point here, but with a decimal comma on line 1"},
		{"comma after points", "n:float", nil, "{\"n\":\"15.000\"}\n{\"n\":\"2.5\"}\n{\"n\":\"20,25\"}",
			"1: 15.0\n2: 2.5", "in, line 3: n would be read with a decimal comma here, but with a decimal point on line 1"},
		{"numbers have no convention", "n:int m:float", nil, "{\"n\":2.000,\"m\":1.500}\n{\"n\":\"2.000\"}\n{\"m\":\"20,25\"}",
			"1: 2|1.5\n2! AMBIGUOUS {\"n\":\"2.000\"}\n3: ∅|20.25", ""},

		{"a key in another case", "n:int a.b", nil, `{"n":1}` + "\n" + `{"N":2}` + "\n" + `{"n":3,"A":{"b":1}}` + "\n" + `{"N":null}`,
			`1: 1|∅` + "\n" + `2! KEY_CASE {"N":2}` + "\n" + `3! KEY_CASE {"n":3,"A":{"b":1}}` + "\n4: ∅|∅", ""},
		{"a key in several cases", "id:int", nil, `{"ID":1,"id":2,"Id":3}` + "\n" + `{"ID":4,"id":null}`, "1: 2\n2: ∅", ""},
		{"a field for each case", "n:int N:int", nil, `{"n":1}` + "\n" + `{"N":2}`, "1: 1|∅\n2: ∅|2", ""},

		{"another key", "n:int", failing, "{\"n\":1}\n{\"n\":2,\"x\":1,\"y\":2}\n{\"z\":3}", "1: 1", `in, line 2: no field reads "x", "y"`},
		{"another nested key", "a.b", failing, "{\"a\":{\"b\":1}}\n{\"a\":{\"c\":2}}", "1: 1", `in, line 2: no field reads "a.c"`},
		{"keys of what is kept whole", "a a.b l[0]", failing, `{"a":{"b":1,"c":2},"l":[3,4]}`, `1: {"b":1,"c":2}|1|3`, ""},

		{"bytes", "b:bytes", nil, `{"b":"\\x00ff"}` + "\n" + `{"b":255}`, "1: \\x00ff\n2! NOT_BYTES {\"b\":255}", ""},
		{"JSON text", "t", func(in *spec.Input) { in.Fields[0].AsJSON = true }, `[{"t":"123"},{"t":123},{"t":"a\n"},{"t":""},{"t":null},{"t":[]}]`,
			"1: \"123\"\n1: 123\n1: \"a\\n\"\n1: \"\"\n1: ∅\n1: []", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := input(c.fields)
			if c.declare != nil {
				c.declare(&in)
			}
			expect(t, readEveryWay(t, in, c.content), c.rows, c.failure)
		})
	}
}

func TestHabitsOfOtherLanguagesAreNamed(t *testing.T) {
	for record, want := range map[string]string{
		`// note`: "no comments", `{"n":1 /* one */}`: "no comments", `{'n':1}`: "only double quotes", "```json": "Markdown",
		`{"n":None}`: "Python", `{"n":1, }`: "no comma before", `{"n":[1,]}`: "no comma before", `{"n":}`: "expected a value",
	} {
		got := read(input("n", readtest.File(t, "in.json", "{\"n\":0}\n"+record)), engine.Config{}, 0)
		if len(got.Descriptions) != 1 || !strings.Contains(got.Descriptions[0], want) {
			t.Errorf("%s: got %+v, want %q", record, got, want)
		}
	}
}

func TestOtherKeysAreWarnedOfOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	var many strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&many, "{\"n\":1,\"k%04d\":1}\n", 4999-i)
	}
	for _, c := range []struct {
		contents []string
		want     string
	}{
		{[]string{"{\"n\":1}\n", "{\"n\":1,\"y\":1}\n{\"x\":1}\n"}, `no field reads "x", "y" in FILE; declare`},
		{[]string{many.String()}, `"k0038", "k0039" in FILE, and more; declare`},
	} {
		in := input("n:int late")
		in.OtherColumns, in.Fields[1].Optional = spec.WarnOfOthers, true
		for _, content := range c.contents {
			in.Paths = append(in.Paths, readtest.File(t, "in.json", content))
		}
		want := read(in, engine.Config{Threads: 1}, 0).Warnings
		if len(want) != 1 || !strings.Contains(want[0], strings.ReplaceAll(c.want, "FILE", in.Paths[len(in.Paths)-1])) {
			t.Errorf("the warnings are %q, want %q", want, c.want)
		}
		if got := read(in, engine.Config{Threads: 4}, 100).Warnings; !slices.Equal(got, want) {
			t.Error(cmp.Diff(want, got))
		}
	}
}
