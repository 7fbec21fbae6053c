package parquet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestValuesInsideListsAndMaps(t *testing.T) {
	asJSON := func(f *spec.Field) { f.AsJSON = true }
	cases := []struct {
		stored, field, want string
		change              func(*spec.Field)
	}{
		{stored: `{b: true, n: -1, u: 18446744073709551615::UBIGINT, d: -0.50, f: 1e30, "a""": NULL}`,
			want: `{"b":true,"n":-1,"u":18446744073709551615,"d":-0.50,"f":1e+30,"a\"":null}`},
		{stored: `(DATE '2024-01-05', TIME '10:20:30', UUID 'f81d4fae-7dec-11d0-a765-00a0c91e6bf6')::STRUCT(d DATE, t TIME, u UUID)`,
			want: `{"d":"2024-01-05","t":"10:20:30","u":"f81d4fae-7dec-11d0-a765-00a0c91e6bf6"}`},
		{stored: `[TIMESTAMP '2024-01-05 10:00:00.5', 'infinity']`, want: `["2024-01-05T10:00:00.5","infinity"]`},
		{stored: `[TIMESTAMPTZ '2024-01-05 10:00:00+02']`, want: `["2024-01-05T08:00:00Z"]`},
		{stored: `['\x00\xFF'::BLOB]`, want: `["\\x00ff"]`},
		{stored: `[chr(1) || 'é']`, want: `["\u0001é"]`},
		{stored: `MAP {[1, 2]: MAP {DATE '2024-01-05': 1}}`, want: `{"[1,2]":{"2024-01-05":1}}`},
		{stored: `[1, 'NaN'::DOUBLE]`, want: "1! BAD_JSON [1.0,NaN]"},
		{stored: `[1, 'NaN'::DOUBLE]`, want: "[1.0,null]", change: func(f *spec.Field) { f.NullIf = []string{"NaN"} }},
		{stored: `NULL::INT[]`, want: "1! REQUIRED ∅", change: func(f *spec.Field) { f.Required = true }},
		{stored: `[]::INT[]`, want: null, change: func(f *spec.Field) { f.NullIf = []string{"[]"} }},
		{stored: `'7'`, want: `"7"`, change: asJSON},
		{stored: `['7']`, field: "[0]", want: `"7"`, change: asJSON},
		{stored: `[1.5, 1234.50]`, field: "[1]:decimal(8,1)", want: "1234.5"},
		{stored: `[1.25]`, field: "[0]:int", want: "1! NOT_INT 1.25"},
		{stored: `[TIMESTAMPTZ '2024-01-05 10:00:00+02']`, field: "[0]:timestamp", want: "2024-01-05 08:00:00"},
		{stored: `['\x00\xFF'::BLOB]`, field: "[0]:bytes", want: `\x00ff`},
		{stored: `['\xFF'::BLOB]`, field: "[0]", want: `1! BAD_ENCODING \xFF`},
		{stored: `MAP {'a.b': {Unit_Price: 3}}`, field: ".a.b.unitprice:int", want: "3"},
		{stored: `MAP {'a'::BLOB: 1}`, field: ".a:int", want: "1"},
		{stored: `[{gap: INTERVAL 1 DAY, n: 2}]`, field: "[0].n:int", want: "2"},
	}
	t.Chdir(t.TempDir())
	var columns []string
	for i, c := range cases {
		columns = append(columns, fmt.Sprintf("%s AS c%d", c.stored, i))
	}
	duckDB(t, "COPY (SELECT "+strings.Join(columns, ", ")+") TO 'a.parquet'")
	for i, c := range cases {
		r := from(fmt.Sprintf("c%d%s", i, c.field), "a.parquet")
		if c.change != nil {
			c.change(&r.Fields[0])
		}
		if diff := cmp.Diff([]string{c.want}, r.rows(t)); diff != "" {
			t.Error(c.stored, diff)
		}
	}
}

func TestPathsOfRows(t *testing.T) {
	t.Chdir(t.TempDir())
	duckDB(t, `COPY (SELECT 7 AS id, MAP {'a': 1, 'b': 2} AS labels, [{gap: INTERVAL 1 DAY}] AS gaps,
		{Items: [{sku: 'x', n: 1}, NULL]} AS cart, {'keyone': 1, 'keytwo': 2}::MAP(TEXT, INT) AS twice, ['marker'] AS notes)
		TO 'a.parquet' (COMPRESSION uncompressed)`)
	spoiled := strings.NewReplacer("keytwo", "keyone", "marker", "marke\xff").Replace(string(content(t, "a.parquet")))
	save(t, "a.parquet", []byte(spoiled))
	for _, c := range []struct{ rows, fields, want string }{
		{"labels[]", "../id key value:int", "7|a|1 7|b|2"},
		{"cart.items[]", ". ../labels.b", `{"sku":"x","n":1}|2 ∅|2`},
		{"gaps[]", "../id", "7"},
		{"", "twice.keyone:int", "1! DUPLICATE_KEY 1"},
		{"", "notes", `1! BAD_ENCODING ["marke\xFF"]`},
		{"items[]", "sku", `rows: items[] is not a list of this file; it has "labels[]", "gaps[]", "cart.Items[]", "twice[]"`},
		{"notes[][]", ".", "notes[][] is not a list of this file; the elements of notes[] hold none, so end the path there"},
		{"cart.items[]", "id sku", "so id may need column: ../id"},
		{"", "labels:int", `column "labels" is a map, so its field cannot be of type int; declare a string`},
		{"", "gaps", `column "gaps" is nested, and its part gaps[].gap is an interval`},
	} {
		r := from(c.fields, "a.parquet")
		r.Rows = c.rows
		rows, failure := r.run()
		if strings.Join(rows, " ") != c.want && (rows != nil || !strings.Contains(failure, c.want)) {
			t.Errorf("%s, %s: got %q and %q, want %q", c.rows, c.fields, rows, failure, c.want)
		}
	}
	r := from("sku ../labels.a", "a.parquet")
	r.Rows, r.OtherColumns = "cart.items[]", spec.FailOnOthers
	if _, failure := r.run(); !strings.Contains(failure, `no field reads "../id", "../gaps", "../twice", "../notes", "n";`) {
		t.Error(failure)
	}
}

func TestALongListIsReadWithinTheMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads about 100 MB")
	}
	const elements, width = 700_000, 100
	t.Chdir(t.TempDir())
	duckDB(t, fmt.Sprintf(`COPY (SELECT id, [{n: j, s: lpad(j::TEXT, %d, '0')} FOR j IN range(if(id = 1, %d, 2))] AS items
		FROM range(2) t(id)) TO 'long.parquet'`, width, elements))
	var heap heapWatch
	next := int64(-2)
	r := from("../id:int n:int s", "long.parquet")
	r.Rows, r.Config = "items[]", engine.Config{Threads: 1, Memory: littleMemory}
	failure := runPhase(r.Config, func(run *engine.Run) engine.Phase {
		reader := r.open(run)
		return engine.Phase{Source: reader, Worker: func(b *engine.Block) func() {
			in := reader.Attach(b)
			heap.attach(b)
			return func() {
				for row := range b.Rows {
					at := in.Seek(row)
					id, n, s := in.Columns[0].Ints[at], in.Columns[1].Ints[at], in.Columns[2].Texts[at]
					if n != next+2*(1-id) || len(s) != width || int64(s[width-1]-'0') != n%10 {
						t.Errorf("element %d is %d, %d, %s", next, id, n, s)
					}
					next++
				}
			}
		}}
	})
	if failure != "" || next != elements {
		t.Errorf("%d elements, and %s", next, failure)
	}
	heap.check(t, "the list", littleMemory/2)

	for _, memory := range []int64{littleMemory, 4 << 30} {
		whole := from("items", "long.parquet")
		whole.Memory = memory
		if rows, failure := whole.run(); len(rows) != 1 || !strings.Contains(failure, "line 2: column") ||
			!strings.Contains(failure, "takes over 64 MiB; read its elements with rows") {
			t.Errorf("got %d rows, and %q", len(rows), failure)
		}
	}
}

func TestABlockIsShortIfItsRowsRepeatALongParent(t *testing.T) {
	t.Chdir(t.TempDir())
	duckDB(t, `COPY (SELECT repeat('x', 50000) || i AS text, range(10000) AS tags, range(1000) AS items FROM range(2) t(i))
		TO 'a.parquet'`)
	for _, field := range []string{"../text", "../tags"} {
		r, longest := from(field, "a.parquet"), 0
		r.Rows = "items[]"
		failure := runPhase(engine.Config{Threads: 1}, func(run *engine.Run) engine.Phase {
			reader := r.open(run)
			return engine.Phase{Source: reader, Worker: func(b *engine.Block) func() {
				reader.Attach(b)
				return func() { longest = max(longest, b.Rows) }
			}}
		})
		if failure != "" || longest == 0 || longest*48_000 > mostBlockBytes {
			t.Errorf("%s: a block has %d rows, and %s", field, longest, failure)
		}
	}
}
