package parquet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// filtered is what a reader and the filter behind it give.
type filtered struct {
	// Rows has the rows that pass, without their last field, and the rejects.
	Rows               []string
	Read, EmptyParents int64
}

// filter reads a file through a bound, which the reader is told of or not. It also returns the rows that the loop saw.
func filter(
	t *testing.T, input reading, bound format.Bound, told bool, config engine.Config,
) (got filtered, seen int) {
	t.Helper()
	passes := func(column *format.Column, at int) bool {
		if column.Kind == format.String {
			return !column.Null(at) && !format.Excludes(column.Texts[at], column.Texts[at], bound.Symbol, bound.Text)
		}
		return !column.Null(at) && !format.Excludes(column.Ints[at], column.Ints[at], bound.Symbol, bound.Int)
	}
	var bounds []format.Bound
	if told {
		bounds = append(bounds, bound)
	}
	used := input.Fields[:len(input.Fields)-1]
	pipeline := engine.Pipeline{Pipeline: spec.Pipeline{
		Steps:    []spec.Step{{Name: "in", Read: []int{0}, Written: []int{1}}},
		Budgets:  []spec.Budget{{Steps: []int{0}, Bases: []spec.Base{{}}, MaxPercent: "30", MinRows: "70"}},
		Counters: 2,
	}}
	pipeline.Build = func(run *engine.Run) []engine.Phase {
		reader := NewReader(run, 0, input.options(), nil, bounds...)
		var turnstile engine.Turnstile
		worker := func(b *engine.Block) func() {
			in := reader.Attach(b)
			if told {
				in.OnlyCheck(len(used))
				in.Test(testFor(bound))
			}
			var rows []string
			var inBlock int
			b.OnCommit(0, func() error {
				b.Enter(&turnstile)
				defer b.Leave(&turnstile)
				got.Rows, seen = append(got.Rows, rows...), seen+inBlock
				return nil
			})
			return func() {
				wanted := b.AllRows()
				if told {
					wanted = in.Wanted()
				}
				rows, inBlock = nil, b.Rows
				for i, row := range wanted {
					at := in.Seek(i)
					b.Counts[0]++
					if b.Faulty() {
						last, _ := in.Text(len(used))
						rows = append(rows, fmt.Sprint(in.Line(row), b.Reject(0, row, in.Origin(row))[0].Codes, last))
						continue
					}
					b.Counts[1]++
					if passes(&in.Columns[bound.Field], at) {
						rows = append(rows, fmt.Sprint(in.Line(row), readtest.Texts(in, at, used)))
					}
				}
			}
		}
		return []engine.Phase{{Source: reader, Worker: worker, Loops: [][]int{{0}}, PassedOver: []int{0, 1}}}
	}
	account := pipeline.Run(t.Context(), config)
	if account.Cause != nil {
		got.Rows = append(got.Rows, account.Cause.Message)
	}
	got.Read, got.EmptyParents = account.Steps[0].Read, account.Steps[0].EmptyParents
	return got, seen
}

func testFor(bound format.Bound) format.Test {
	if bound.Text != "" {
		return format.Test{Field: bound.Field, Texts: func(values []string, passes []bool) {
			for i, v := range values {
				passes[i] = !format.Excludes(v, v, bound.Symbol, bound.Text)
			}
		}}
	}
	return format.Test{Field: bound.Field, Ints: func(values []int64, passes []bool) {
		for i, v := range values {
			passes[i] = !format.Excludes(v, v, bound.Symbol, bound.Int)
		}
	}}
}

func TestPassingOverPagesChangesNoRow(t *testing.T) {
	const rows, trials = 1000, 40
	random := rand.New(rand.NewPCG(19, 19))
	for _, name := range []string{"page_headers", "page_index"} {
		input, seen := from("n:int key note", "testdata/"+name+".parquet"), 0
		for range trials {
			symbol, n := []string{"==", "==", "==", "<", ">="}[random.IntN(5)], random.IntN(rows)
			bound := []format.Bound{
				format.IntBound(0, symbol, int64(n)), format.TextBound(1, symbol, fmt.Sprintf("k%02d", n/40)),
			}[random.IntN(2)]
			config := engine.Config{Threads: 1 + random.IntN(3)}
			want, _ := filter(t, input, bound, false, config)
			got, inLoop := filter(t, input, bound, true, config)
			if got.Read != want.Read || !slices.Equal(got.Rows, want.Rows) {
				t.Fatalf("%s, %+v: got %v, want %v", name, bound, got, want)
			}
			seen += inLoop
		}
		if seen > trials*rows/2 {
			t.Errorf("%s: %d of %d rows were decoded", name, seen, trials*rows)
		}
	}
}

func TestASelectionFromLongBlocksChangesNoRow(t *testing.T) {
	const list = "few:int key many:int some:int text flag:bool note"
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(20, 20))
	for range 30 {
		rows := make([]string, 2500)
		nullsInTen := make([]int, 6)
		for k := range nullsInTen {
			nullsInTen[k] = []int{0, 0, 1, 5, 9, 10}[random.IntN(6)]
		}
		for i := range rows {
			cells := strings.Fields(fmt.Sprintln(random.IntN(400), fmt.Sprint("k", random.IntN(9)), random.IntN(4000),
				i/40, random.Int(), random.IntN(2) == 0, i))
			for k, share := range nullsInTen {
				if random.IntN(10) < share {
					cells[k] = null
				}
			}
			rows[i] = strings.Join(cells, "|")
		}
		to(list, "a.parquet").write(t, rows...)
		input, config := from(list, "a.parquet"), engine.Config{Threads: 2, RowSetSize: 50 + random.IntN(900)}
		for _, bound := range []format.Bound{
			format.IntBound(0, "<", random.Int64N(200)), format.TextBound(1, "==", "k3"),
			format.IntBound(2, "<", random.Int64N(2000)), format.TextBound(4, "<", "2"),
		} {
			want, _ := filter(t, input, bound, false, config)
			if got, _ := filter(t, input, bound, true, config); got.Read != want.Read || !slices.Equal(got.Rows, want.Rows) {
				t.Fatalf("%+v, with nulls in %v of ten: got %v, want %v", bound, nullsInTen, got, want)
			}
		}
	}
}

func TestPassingOverRowGroupsChangesNoRowOrReject(t *testing.T) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(18, 18))
	var read, seen, failed int
	for range 400 {
		// The values rise through the file. Now and then one is null, or too large for its field.
		var rows []string
		nullEvery, badUpTo := 1+random.IntN(60), random.IntN(4)*random.IntN(20)
		for i := range 120 {
			n := i/3 + random.IntN(3)
			cells := []string{fmt.Sprint(n - 9), fmt.Sprintf("k%02d", n), fmt.Sprintf("%d.50", n), fmt.Sprint("note", i)}
			if i < badUpTo || random.IntN(100) == 0 {
				cells[2] = "1000.50"
			}
			if random.IntN(nullEvery) == 0 {
				cells[random.IntN(3)] = null
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
		w := to("n:int key price:decimal(8,2) note", "a.parquet")
		w.groupRows = 1 + random.IntN(30)
		w.write(t, rows...)

		input := from("n:int key price:decimal(5,3) note", "a.parquet")
		switch field := &input.Fields[random.IntN(3)]; random.IntN(6) {
		case 0:
			field.Required = true
		case 1:
			field.Default = new("20")
		case 2:
			field.NullIf, field.Default = []string{"3", "k03", "3.50"}, new("30")
		}
		symbol, n := []string{"==", "<", "<=", ">", ">="}[random.IntN(5)], random.IntN(45)
		bound := []format.Bound{
			format.IntBound(0, symbol, int64(n-9)), format.TextBound(1, symbol, fmt.Sprintf("k%02d", n)),
			format.IntBound(2, symbol, int64(n*1000+500)),
		}[random.IntN(3)]

		config := engine.Config{Threads: 1 + random.IntN(3), RowSetSize: 1 + random.IntN(20)}
		want, _ := filter(t, input, bound, false, config)
		got, inLoop := filter(t, input, bound, true, config)
		if got.Read != want.Read || !slices.Equal(got.Rows, want.Rows) {
			t.Fatalf("%+v on %+v: got %v, want %v", bound, input.Fields, got, want)
		}
		read, seen = read+int(got.Read), seen+inLoop
		if got.Read < 120 {
			failed++
		}
	}
	if seen > read*4/5 || failed == 0 {
		t.Errorf("the loop saw %d of %d rows, and %d runs failed; the test proves too little", seen, read, failed)
	}
}

func TestFilteringElementsChangesNoRowOrCount(t *testing.T) {
	t.Chdir(t.TempDir())
	duckDB(t, `COPY (SELECT i AS id, nullif('k' || i % 5, 'k0') AS kind, [i % 4] AS tags,
		[{n: i + j, few: nullif(hash(i, j) % 9, 0)::INT, note: 'x' || j, bad: if(i > 5000 AND j = 1, 'x', '1')}
			FOR j IN range((hash(i) % 5)::INT)] AS items FROM range(7000) t(i)) TO 'a.parquet' (ROW_GROUP_SIZE 2048)`)
	for i, last := range []string{"note", "note", "bad:int", "bad:int"} {
		input := from("../id:int ../kind n:int few:int ../tags "+last, "a.parquet")
		input.Rows, input.KeepEmptyParents = "items[]", i%2 == 1
		for k, bound := range []format.Bound{
			format.IntBound(0, ">=", 6500), format.TextBound(1, "==", "k3"), format.IntBound(2, "<", 700),
			format.IntBound(3, "==", 4), format.TextBound(4, "==", "[2]"),
		} {
			want, all := filter(t, input, bound, false, engine.Config{Threads: 1})
			got, seen := filter(t, input, bound, true, engine.Config{Threads: 3, RowSetSize: 100 + 333*k})
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("%s, %+v: %s", last, bound, diff)
			}
			if skips := last == "note" && (k == 0 || k == 2); skips != (seen < all) {
				t.Errorf("%s, %+v: %d of %d rows were decoded", last, bound, seen, all)
			}
		}
	}
}
