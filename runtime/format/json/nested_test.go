package json

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

func nested(rows, fields string) spec.ReadJSON {
	return spec.ReadJSON{Input: input(fields), Nesting: spec.Nesting{Rows: rows}}
}

// way is how a text is read. Parents of over large bytes are not held.
type way struct {
	piped                    bool
	chunkSize, large, shards int
}

func (w way) read(t testing.TB, options spec.ReadJSON, content string) readtest.Outcome {
	options.Paths = []string{storage.Stdin}
	if !w.piped {
		options.Paths = []string{readtest.File(t, "in.json", content)}
	}
	config := engine.Config{
		Threads: 1 + w.chunkSize%4, RowSetSize: w.chunkSize % 3, Stdin: iotest.HalfReader(strings.NewReader(content)),
	}
	open := func(run *engine.Run) format.Reader {
		r := NewReader(run, 0, options, nil)
		r.chunkSize, r.shape.large = w.chunkSize, w.large
		return r
	}
	var got readtest.Outcome
	if w.shards > 0 {
		got = readtest.ReadSlices(config, w.shards, options.Fields, open)
	} else {
		got = readtest.Read(config, options.Fields, open)
	}
	unnamed := strings.NewReplacer(options.Paths[0]+",", "in,", options.Paths[0]+":", "in:", "standard input", "in",
		" in "+options.Paths[0], " in in")
	got.Failure = unnamed.Replace(got.Failure)
	for i, warning := range got.Warnings {
		got.Warnings[i] = unnamed.Replace(warning)
	}
	return got
}

// readNested requires one outcome, wherever the text is cut.
func readNested(t testing.TB, options spec.ReadJSON, content string, large int, sizes ...int) readtest.Outcome {
	t.Helper()
	want := way{large: large}.read(t, options, content)
	if strings.Contains(want.Failure, "internal error") {
		t.Fatalf("%q: %s", content, want.Failure)
	}
	for i, size := range sizes {
		w := way{piped: i%2 == 0, chunkSize: size, large: large}
		if i%4 == 1 {
			w.shards = 3
		}
		if diff := cmp.Diff(want, w.read(t, options, content)); diff != "" {
			t.Fatalf("%q read as %+v: %s", content, w, diff)
		}
	}
	return want
}

var someSizes = []int{1, 1, 2, 3, 5, 7, 11, 16, 23, 40}

func TestRows(t *testing.T) {
	const order = "../id:int sku"
	for _, c := range []struct {
		name, rows, fields, content, want, failure string
		empties                                    int64
		large                                      int
	}{
		{name: "lines", content: `{"id":1,"items":[{"sku":"a"},{"sku":"b"}]}
{"items":[],"id":2}
{"items":[{"sku":"c","items":[1]}],"id":3}
{"id":4}
{"id":5,"items":null}`, want: "1: 1|a\n1: 1|b\n3: 3|c", empties: 3},
		{name: "an array", rows: "[].items[]", content: "[{\"id\":1,\"items\":[\n{\"sku\":\"a\"},\n{}]}]", want: "2: 1|a\n3: 1|∅"},
		{name: "keys with points and escapes", rows: "a.b.c[]", fields: "../a.n:int sku",
			content: `{"c":[{"sku":"no"}],"\u0061":{"b.c":[{"sku":"a"}],"n":1}}`, want: "1: 1|a"},
		{name: "plain values", rows: "tags[]", fields: "../id:int .",
			content: `{"id":1,"tags":["a\n",null,2,{"b":[]},x]}`, want: "1: 1|a\n\n1: 1|∅\n1: 1|2\n1: 1|{\"b\":[]}\n1! BAD_JSON x"},
		{name: "arrays as rows", rows: "data[]", fields: "[0]:int [1]",
			content: `{"data":[[1,"a"],[2],{}]}`, want: "1: 1|a\n1: 2|∅\n1! NOT_ARRAY {}"},
		{name: "arrays of arrays", rows: "m[][]", fields: "../../id:int .:int",
			content: `{"m":[[1,2],[],[3],4],"id":7}`, want: "1: 7|1\n1: 7|2\n1: 7|3\n1! NOT_ARRAY 4", empties: 1},
		{name: "null elements", rows: "d[].items[]", content: `{"d":[null,{"id":1,"items":[null,{"sku":"a"},nul]}]}`,
			want: "1: 1|∅\n1: 1|a\n1! BAD_JSON nul", empties: 1},
		{name: "null elements of large parents", rows: "d[].items[]", large: 5,
			content: `{"d":[null,{"id":1,"items":[null,{"sku":"a"}]},null]}`, want: "1: 1|∅\n1: 1|a", empties: 2},
		{name: "bad elements", content: `{"id":1,"items":[{"sku":x},7,{"sku":"a","sku":"b"},{"sku":"c"}]}`,
			want: "1! BAD_JSON {\"sku\":x}\n1! NOT_OBJECT 7\n1! DUPLICATE_KEY {\"sku\":\"a\",\"sku\":\"b\"}\n1: 1|c"},
		{name: "a parent's bad value", content: `{"id":"x","items":[{"sku":"a"},{"sku":"b"}]}`,
			want: "1! NOT_INT {\"sku\":\"a\"}\n1! NOT_INT {\"sku\":\"b\"}"},
		{name: "bad parents", content: `{"id":1,"items":[{"sku":"a"}]}
{"id":x,"items":[{},{}]}
{"id":3,"items":[{},{
{"id":4,"items":{"sku":"a"}}
{"id":5,"items":[{}],"items":[{}]}
{"id":6,"Items":[{}]}
{"id":7,"items":[{} {}]}
{"id":8,"items":[{},]}
{"id":9,"items":[{}]} x
10
{"id":11,"items":[{"sku":"b"}]}`, want: `1: 1|a
2! BAD_JSON {"id":x,"items":[{},{}]}
3! BAD_JSON {"id":3,"items":[{},{
4! NOT_ARRAY {"id":4,"items":{"sku":"a"}}
5! DUPLICATE_KEY {"id":5,"items":[{}],"items":[{}]}
6! KEY_CASE {"id":6,"Items":[{}]}
7! BAD_JSON {"id":7,"items":[{} {}]}
8! BAD_JSON {"id":8,"items":[{},]}
9! BAD_JSON {"id":9,"items":[{}]} x
10! NOT_OBJECT 10
11: 11|b`},
		{name: "a broken first line", content: "{\"id\":1,\"items\":[\n{\"id\":2,\"items\":[{\"sku\":\"a\"}]}\n",
			want: "1! BAD_JSON {\"id\":1,\"items\":[\n2: 2|a"},
		{name: "no object on the way", rows: "r.items[]", fields: "sku", content: `{"r":"denied"}`, want: `1! NOT_ARRAY {"r":"denied"}`},
		{name: "no such array", rows: "itms[]", content: `{"id":1,"items":[{"sku":"a"}]}`,
			failure: `no itms[]; in its place are "id", "items"; if the rows are in "items", set rows: "items[]"`},
		{name: "no such array in a large record", rows: "itms[]", content: `{"id":1,"items":[{"sku":"a"}]}`, large: 5,
			failure: "no itms[]"},
		{name: "no such field", content: `{"id":1,"items":[{"code":"a"}]}`, failure: `elements of items[], whose keys include "code"`},
		{name: "an empty page", content: `{"items":[]}`, empties: 1},
		{name: "large and cut short", fields: "sku", content: "{\"items\":[\n{\"sku\":\"a\"},\n", large: 5, want: "2: a",
			failure: "line 3: the file ends before"},
		{name: "large and cut before its field", content: "{\"items\":[\n{\"sku\":\"a\"},\n", large: 5, failure: "line 3: the file ends"},
		{name: "large and flawed", content: "{\"id\":1,\"items\":[{\"sku\":\"a\"}],\"n\":x}", large: 5, want: "1: 1|a",
			failure: `line 1: the record is not valid JSON after "{\"id\":1,\"items\":[],\"n\":"`},
		{name: "large and twice", content: `{"id":1,"items":[{"sku":"a"}],"items":[]}`, large: 5, want: "1: 1|a", failure: "more than once"},
		{name: "large and no array", content: `{"id":1,"items":{"sku":"abcdef"}}`, large: 5, failure: `"items" holds an object`},
	} {
		t.Run(c.name, func(t *testing.T) {
			options := nested(or(c.rows, "items[]"), or(c.fields, order))
			got := readNested(t, options, c.content, or(c.large, largeParent), someSizes...)
			expect(t, got, c.want, c.failure)
			if got.EmptyParents != c.empties {
				t.Errorf("%d empty parents, want %d", got.EmptyParents, c.empties)
			}
		})
	}
}

func or[T comparable](given, otherwise T) T {
	if given == *new(T) {
		return otherwise
	}
	return given
}

func TestUnreadKeysOfParents(t *testing.T) {
	const content = `{"data":[{"id":1,"items":[{"sku":"a"}]},` + "\n" + `{"id":2,"x":1,"items":[{"sku":"b"}]}],"page":1}`
	options := nested("data[].items[]", "../id:int sku ../../pgae")
	for _, large := range []int{5, largeParent} {
		options.OtherColumns = spec.WarnOfOthers
		warnings := strings.Join(readNested(t, options, content, large, someSizes...).Warnings, "\n")
		if !strings.Contains(warnings, `no field reads "../../page", "../x"`) || !strings.Contains(warnings, `no record has "../../pgae"`) {
			t.Error(warnings)
		}
		strict := nested("data[].items[]", "../id:int sku ../../page")
		strict.OtherColumns = spec.FailOnOthers
		expect(t, readNested(t, strict, content, large, someSizes...), "1: 1|a|1", `line 2: no field reads "../x"`)
	}
}

// document draws a record for the rows r.data[].items[], whose keys come in any order.
func (d drawer) document(depth int) string {
	list := func(most int) string {
		var elements []string
		for range d.IntN(most) {
			elements = append(elements, d.spaced(d.document(depth+1)))
		}
		return "[" + strings.Join(elements, ",") + d.pick(d.spaces...) + "]"
	}
	members := []string{
		fmt.Sprintf(`"n":%s`, d.spaced(fmt.Sprint(d.IntN(100)))),
		`"s":` + d.pick(`"a"`, `"]}"`, `"\"items\":["`, `"\\"`, `null`, `"é\u00e9"`),
		`"x":` + d.pick(`[{"items":[{"n":1}]}]`, `{"data":[1,"]"]}`, `[1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18]`),
		`"o":{"k":` + d.pick(`1`, `"bcdefghijklmnopqrstuvwxyz"`) + `}`,
	}[d.IntN(2):]
	switch depth {
	case 0:
		members = append(members, `"r":{"a":[],"data"`+d.spaced(":")+list(6)+`,"page":`+fmt.Sprint(d.IntN(9))+"}")
	case 1:
		members = append(members, `"items":`+d.pick(list(4), list(4), list(30), "null"))
	}
	d.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return "{" + strings.Join(members, d.spaced(",")) + "}"
}

const drawnFields = "n:int s o.k ../n:int ../s ../o.k ../../n:int ../../r.page:int"

// flatten is the oracle for drawn records.
func flatten(t *testing.T, records []string, keep bool) (rows []string, empties int64) {
	type element struct {
		N, S  any
		O     struct{ K any }
		Items []element
		R     struct {
			Data []element
			Page any
		}
	}
	add := func(empty bool, record, order, item element) {
		if empty && !keep {
			empties++
			return
		}
		text := fmt.Sprintf("%v|%v|%v|%v|%v|%v|%v|%v", item.N, item.S, item.O.K, order.N, order.S, order.O.K, record.N, record.R.Page)
		rows = append(rows, strings.ReplaceAll(text, "<nil>", readtest.Null))
	}
	for _, text := range records {
		var record element
		if err := json.Unmarshal([]byte(text), &record); err != nil {
			t.Fatal(text, err)
		}
		if len(record.R.Data) == 0 {
			add(true, record, element{}, element{})
		}
		for _, order := range record.R.Data {
			if len(order.Items) == 0 {
				add(true, record, order, element{})
			}
			for _, item := range order.Items {
				add(false, record, order, item)
			}
		}
	}
	return rows, empties
}

func TestDrawnDocuments(t *testing.T) {
	for seed := range uint64(120) {
		d := drawer{rand.New(rand.NewPCG(seed, 1)), [][]string{{""}, {"", " "}, {"", "\n", "\r\n\t"}}[seed%3]}
		var records []string
		for range 1 + d.IntN(4) {
			records = append(records, d.document(0))
		}
		content := d.pick(strings.Join(records, "\n"), byteOrderMark+"["+strings.Join(records, ",")+"]")
		options := nested("r.data[].items[]", drawnFields)
		options.KeepEmptyParents = seed%2 == 0
		want, empties := flatten(t, records, options.KeepEmptyParents)
		var first readtest.Outcome
		for i, large := range []int{largeParent, 1 + d.IntN(30), 30 + d.IntN(500)} {
			got := readNested(t, options, content, large, 1+d.IntN(9), 1+d.IntN(300))
			var rows []string
			for _, row := range got.Rows {
				rows = append(rows, row[strings.Index(row, " ")+1:])
			}
			if diff := cmp.Diff(want, rows); diff != "" || got.EmptyParents != empties || got.Failure != "" {
				t.Fatalf("seed %d, large %d, %q: %d empty parents for %d; %s%s", seed, large, content, got.EmptyParents, empties, got.Failure, diff)
			}
			if i == 0 {
				first = got
			} else if diff := cmp.Diff(first.Rows, got.Rows); diff != "" {
				t.Fatalf("seed %d, large %d, %q: the lines differ: %s", seed, large, content, diff)
			}
		}

		// Damage is never passed over in silence, and has the same outcome wherever the text is cut.
		at := d.IntN(len(content))
		checkDamaged(t, content[:at]+d.pick("", `"`, "]", "}", "[", "{", ",", `\`, "\n", "x")+content[at+1:], 1+d.IntN(900), 1+d.IntN(50))
	}
}

func checkDamaged(t *testing.T, content string, large, chunkSize int) {
	options := nested("r.data[].items[]", drawnFields)
	got := readNested(t, options, content, large, chunkSize, chunkSize+1)
	if large < len(content) || got.Failure != "" || got.Descriptions != nil || strings.Contains(content, "N") || strings.Contains(content, "Inf") {
		return
	}
	// Between records, commas and marks are let pass.
	values := json.NewDecoder(strings.NewReader(content))
	if strings.HasPrefix(content, `{`) && values.Decode(new(json.RawMessage)) != nil {
		t.Fatalf("%q is read with no complaint", content)
	}
}

func FuzzNested(f *testing.F) {
	for seed := range uint64(4) {
		d := drawer{rand.New(rand.NewPCG(seed, 2)), []string{"", "", "", "\n"}[:1+seed]}
		f.Add(d.document(0), uint16(seed*100), uint8(seed))
	}
	f.Add(`{"r":{"data":[{"items":[{"n":1},2],"n":3}]}}`+"\n"+`{"r":{"data":[{}]}}`, uint16(900), uint8(3))
	f.Fuzz(func(t *testing.T, content string, large uint16, chunkSize uint8) {
		checkDamaged(t, content, 1+int(large), 1+int(chunkSize))
	})
}

func TestSampleOfALargeDocument(t *testing.T) {
	order := `{"items":[{"sku":"` + strings.Repeat("]", 1000) + `"}],"id":1},`
	path := readtest.File(t, "in.json", `{"data":[`+strings.Repeat(order, sampledBytes/1000)+`{}],"page":2}`)
	sample, err := Sample(spec.Input{Paths: []string{path}}, 10)
	sample, _ = sample.Enter("data", 10)
	sample, _ = sample.Enter("items", 10)
	if diff := cmp.Diff([]string{"../../page", "../id", "sku"}, sample.Header); err != nil || diff != "" || sample.Whole {
		t.Error(err, diff)
	}
}

func TestKeysThatLookLikeParents(t *testing.T) {
	options := nested("", "a:int b:int")
	options.Fields[0].Column, options.Fields[1].Column = "../a", "../b"
	got := readNested(t, options, `{"../a": 1, "a": 2, "b": 3}`, largeParent)
	if strings.Join(got.Rows, ";") != "1: 1|∅" || !strings.Contains(strings.Join(got.Warnings, ""), "only if rows") {
		t.Errorf("got %+v", got)
	}
}

// A writer holds the text of a whole block, in which each row repeats its parent's values.
func TestBlocksUnderALongParent(t *testing.T) {
	const size, rows = 200 << 10, 100
	options := nested("items[]", "n:int note:string")
	options.Fields[1].Column = "../note"
	content := `{"note": "` + strings.Repeat("x", size) + `", "items": [` + strings.Repeat(`{"n": 1},`, rows) + `{}]}`
	options.Paths = []string{readtest.File(t, "in.json", content)}
	blocks := map[int64]int{}
	readtest.Read(engine.Config{Threads: 1}, options.Fields, func(run *engine.Run) format.Reader {
		return watchedReader{NewReader(run, 0, options, nil), func(b *engine.Block) {
			b.OnCommit(0, func() error {
				blocks[b.Number] = b.Rows
				return nil
			})
		}}
	})
	total := 0
	for _, count := range blocks {
		if total += count; count*size > mostInherited {
			t.Errorf("a block has %d rows", count)
		}
	}
	if total != rows+1 {
		t.Errorf("got %d rows", total)
	}
}

// watchedReader shows each block that it is attached to.
type watchedReader struct {
	*Reader
	show func(*engine.Block)
}

func (r watchedReader) Attach(b *engine.Block) *format.Input {
	r.show(b)
	return r.Reader.Attach(b)
}
