package lower_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
)

const toErrors = "on_error: {to: bad, max_errors: 5}"

func TestPhasesLoopsAndBalances(t *testing.T) {
	for _, c := range []struct{ name, steps, outline, balances string }{
		{
			"row steps share one loop", sales + "a, compute: {m: n + 1}\nb, filter: m > 2" + out,
			"Scan: sales a b out", "",
		},
		{
			"a row's number takes a gate", sales + "a, compute: {m: row_number()}" + out,
			"Scan: sales a <sequence> a out", "a queue",
		},
		{
			"and so does a key that has come before", sales + "a, unique: {by: [shop]}" + out,
			"Scan: sales a <occurrences> a out", "a queue",
		},
		{
			"a sort ends a phase", sales + "a, sort: {by: [n]}" + out,
			"Scan: sales a | Replay: a out", "a sort",
		},
		{
			"and so does a group", sales + "a, group: {by: [shop], aggregate: {total: sum(n)}}" + out,
			"Scan: sales a | Groups: a out", "a table of groups",
		},
		{
			"a lookup's table is built first", sales + "a, lookup: {source: shops, keys: [shop]}" + out + "\n" + shops,
			"Scan: a shops | Scan: sales a <probe> a out", "a queue",
		},
		{
			"rows wait for a table that is made of them", sales + "a, lookup: {source: sales, keys: [id]}" + out,
			"Scan: sales a | Replay: a <probe> a out", "a spool, a queue",
		},
		{
			"a join stores both sides", shops + sales + "a, from: sales, join: {source: shops, keys: [shop]}" + out,
			"Scan: shops a | Scan: sales a | Pairs: a out", "a left side, a right side, a list of matches",
		},
		{
			"branches of one source meet in its phase",
			sales + "a, filter: {where: n > 1, else: b}\nb, pass: {}\nc, from: [a, b], pass: {}" + out,
			"Scan: sales a b c <merge 2> c out", "c merge",
		},
		{
			"two sources meet in a third", sales + strings.Replace(sales, "sales", "more", 1) +
				"a, from: [sales, more], pass: {}" + out,
			"Scan: sales a | Scan: more a | Replay: a out", "a merge",
		},
		{
			"rejects stay in the loop",
			sales + "a, compute: {m: n * n}, " + toErrors + out + "\nbad, write_csv: {path: bad.csv}",
			"Scan: sales a out bad", "",
		},
		{
			"two loads of a connection never share a phase",
			sales +
				"a, write_table: {connection: db, table: a}\nb, from: sales, write_table: {connection: db, table: b}",
			"Scan: sales a b <load> a | Replay: b <load> b", "a queue, b spool, b queue",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := build(t, c.steps)
			var balances []string
			for _, phase := range p.Phases {
				for _, balance := range phase.Balances {
					balances = append(balances, p.Steps[balance.Step].Name+" "+balance.Operator)
				}
			}
			got := []string{outline(p), strings.Join(balances, ", ")}
			if want := []string{c.outline, c.balances}; !slices.Equal(got, want) {
				t.Errorf("the phases and balances are\n%q, want\n%q", got, want)
			}
		})
	}
}

// Rows that go straight on keep their counter, and wherever one may leave, both ways get their own.
func TestCounters(t *testing.T) {
	p := build(t, sales+"a, compute: {s: upper(shop)}\nb, filter: n > 1\nc, compute: {m: n * n}"+out)
	var got []string
	for _, step := range p.Steps {
		got = append(got, fmt.Sprint(step.Name, step.Read, step.Filtered, step.Written))
	}
	want := []string{"sales[0] [] [1]", "a[1] [] [1]", "b[1] [2] [3]", "c[3] [] [4]", "out[4] [] [4]"}
	if !slices.Equal(got, want) {
		t.Errorf("the counters of rows read, filtered and written are\n%q, want\n%q", got, want)
	}
}

func TestOnlyNeededColumnsAreKept(t *testing.T) {
	const keep = "\nout, write_json: {path: out.json, fields: [%s]}\n"
	// For each pipeline: the fields that are fetched, the values that are computed, and what each store keeps.
	for _, c := range []struct{ steps, want string }{
		{"a, compute: {s: upper(shop), u: upper(note)}" + fmt.Sprintf(keep, "s"), "shop; s"},
		{"a, compute: {m: n * n}" + fmt.Sprintf(keep, "id"), "id n; m"}, // m can fail
		{"a, select: {rename: {shop: store}}" + fmt.Sprintf(keep, "store"), "shop; "},
		{"a, sort: {by: [n]}" + fmt.Sprintf(keep, "note"), "n note; ; note"},
		{"a, sort: {by: [n]}\nout, write_csv: {path: out.csv, fields: [id, note]}", "id n note; ; line"},
		{
			"a, join: {source: shops, keys: [shop]}" + fmt.Sprintf(keep, "n, city") + shops,
			"shop n shop city; n city; n; city",
		},
		{
			"a, lookup: {source: shops, keys: [shop], take: [city, owner]}" + fmt.Sprintf(keep, "owner") + shops,
			"shop owner shop; owner; owner",
		},
	} {
		p := build(t, sales+c.steps)
		var fetched, computed []*plan.Column
		for _, phase := range p.Phases {
			if scan, ok := phase.Source.(*plan.Scan); ok {
				for _, field := range scan.Fields {
					if field.Used {
						fetched = append(fetched, field.Column)
					}
				}
			}
		}
		for _, let := range opsOf[*plan.Let](p) {
			computed = append(computed, let.Column)
		}
		got := columnNames(fetched) + "; " + columnNames(computed)
		for _, store := range opsOf[*plan.Store](p) {
			got += "; " + columnNames(store.Carry.Columns)
		}
		if got != c.want {
			t.Errorf("%s\nkeeps %q, want %q", c.steps, got, c.want)
		}
	}
}

func TestFieldsThatReachTheSink(t *testing.T) {
	const (
		two = "a, rows: {fields: {x: {type: %s, required: true}}, values: []}\n" +
			"b, rows: {fields: {x: %s}, values: []}\n"
		merged = "m, from: [a, b], pass: {}"
		shop   = "\nk, select: [id, shop]\n"
	)
	for _, c := range []struct{ steps, want string }{
		{fmt.Sprintf(two, "int", "{type: int, required: true}") + merged, "int"},
		{fmt.Sprintf(two, "int", "int") + merged, "int?"},
		{fmt.Sprintf(two, "int", "'decimal(5,2)'") + merged, "decimal(21,2)?"},
		{fmt.Sprintf(two, "int", "float") + merged, "float?"},
		{fmt.Sprintf(two, "date", "int") + "c, from: b, compute: {x: null}\nm, from: [c, a], pass: {}", "date?"},
		{sales + "g, group: {by: [id], aggregate: {c: count(), s: sum(n), m: avg(n)}}", "int int int? float?"},
		{sales + "w, window: {compute: {r: row_number(), id: lag(id)}}\nk, select: [r, id]", "int int?"},
		{
			shops + sales + "l, from: sales, lookup: {source: shops, keys: [shop], take: [city], defaults: {city: x}}" +
				"\nk, select: [id, city]", "int string?",
		},
		// A reject keeps the text of its cells, since they may be no ints.
		{
			strings.Replace(sales, "}}\n", "}}, on_error: {to: k, max_errors: 1}\nend, pass: {}", 1) + shop,
			"string? string?",
		},
	} {
		var got []string
		for _, value := range opsOf[*plan.Write](build(t, c.steps+out))[0].Values {
			got = append(got, value.Type.String()+map[bool]string{true: "?"}[value.Nullable])
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s\nwrites %s, want %s", c.steps, got, c.want)
		}
	}
}

func TestBudgets(t *testing.T) {
	p := build(t, toErrors+"\n"+sales+`
		own, compute: {m: n * n}, on_error: {to: bad, max_percent: 100}
		totals, group: {by: [shop], aggregate: {total: sum(n)}}`+out+"\nbad, write_csv: {path: bad.csv}")
	var got []string
	for _, budget := range p.Budgets {
		text := fmt.Sprint(budget.Steps)
		for _, base := range budget.Bases {
			text += fmt.Sprintf(" %s in phase %d", base.Name, base.Phase)
		}
		got = append(got, text)
	}
	// A group makes new rows, and so is a source of its own to the pipeline's on_error.
	if want := []string{"[1] sales in phase 0", "[0 2] sales in phase 0 totals in phase 1"}; !slices.Equal(got, want) {
		t.Errorf("the budgets are\n%q, want\n%q", got, want)
	}
}

func TestRoutes(t *testing.T) {
	const byShop = "partition: {schema: four, by: [%s]}"
	p := build(t, sales+fmt.Sprintf(`
		a, %[1]s, select: {rename: {shop: store}}
		b, %[2]s, compute: {store: upper(store)}
		c, %[2]s, pass: {}
		d, copies: 2, pass: {}`, fmt.Sprintf(byShop, "shop"), fmt.Sprintf(byShop, "store"))+out)
	var got []string
	for _, route := range p.Routes {
		got = append(got, route.Reason)
	}
	want := []string{
		"the rows are routed by shop", "same schema and key", `"b" overwrites the key store`,
		"the rows are dealt in turn", "the rows are gathered in input order",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the routes are\n%q, want\n%q", got, want)
	}
}

// Each mistake gets one diagnostic, and the steps behind it get none.
func TestMistakes(t *testing.T) {
	const table = "connection: db, table: t"
	for _, c := range []struct {
		steps string
		want  diag.Code
	}{
		{"a, compute: {m: nope + 1}\nb, filter: m > 1\nc, sort: {by: [m]}", diag.UnknownField},
		{"a, from: nope, compute: {m: x}\nb, select: [y]", diag.UnknownStep},
		{"a, limit: '${rows}'", diag.UnknownParam},
		{"params: {key: {secret: true}}\na, compute: {m: 'param(\"key\")'}", diag.Secret},
		{"a, select: [id]\nb, from: sales, select: [id, n]\nc, from: [a, b], pass: {}", diag.FieldMismatch},
		{"a, compute: {n: shop}\nb, from: [a, sales], pass: {}", diag.FieldMismatch},
		{"a, copies: 2, group: {by: [shop]}", diag.Scattered},
		{"a, partition: {schema: four, by: [id]}, unique: {by: [shop]}", diag.Scattered},
		{"a, partition: {schema: five, by: [id]}, pass: {}", diag.UnknownSchema},
		{"a, copies: 2, sort: {by: [n]}", diag.Unsorted},
		{"a, sort: {by: [n]}\nb, sorted_merge: {by: [n desc]}", diag.Unsorted},
		{"a, write_json: {path: ./out.json}\nb, from: sales, pass: {}", diag.SameOutput},
		{"a, pass: {}, on_error: {to: b, max_errors: 1}\nb, pass: {}\nc, from: a, pass: {}", diag.CannotFail},
		{"a, compute: {m: n * n}, on_error: {to: b}\nb, pass: {}\nc, from: a, pass: {}", diag.WeakThreshold},
		{
			"a, write_table: {" + table + "}\nb, read_table: {" + table + ", fields: {id: int}}\nc, from: b, pass: {}",
			diag.MissingKey,
		},
		{"a, compute: {n: '0'}\nb, write_csv: {path: b.csv, original: true}\nc, from: a, pass: {}", diag.Conflict},
	} {
		var diags diag.List
		p := wire(t, sales+c.steps+out, &diags).Build()
		if all := diags.All(); len(all) != 1 || all[0].Code != c.want || (p == nil) != diags.HasErrors() {
			t.Errorf("%s\ngives %v, want one %s", c.steps, all, c.want)
		}
	}
}

func TestPreviewLeavesOutWhatItsRowsDoNotPass(t *testing.T) {
	var diags diag.List
	p := wire(t, sales+"a, filter: n > 1\nb, sort: {by: [n]}"+out, &diags)
	shown := p.Preview(p.Graph.Step("a"), 10)
	if got, want := outline(shown), "Scan: sales a <sequence> a"; got != want || checkPlan(shown) != nil {
		t.Errorf("the preview is %q, want %q\n%s", got, want, checkPlan(shown))
	}
}

func TestVariantGivesRowsInPlaceOfAStep(t *testing.T) {
	var diags diag.List
	const steps = sales + "a, group: {by: [shop]}\nb, sort: {by: [shop]}" + out
	original := wire(t, steps, &diags)
	original.Build()
	fields, _ := original.FieldsAt(1, lower.Output)
	p := wire(t, steps, &diags).BuildVariant(original, lower.Variant{Changes: []lower.Change{
		{LeftOut: true}, {Given: "a.json", Fields: fields}, {Bypassed: true}, {},
	}})
	if got, want := outline(p), "Scan: a b out"; got != want || checkPlan(p) != nil || len(fields) != 1 {
		t.Errorf("the variant is %q with %v, want %q\n%s", got, fields, want, checkPlan(p))
	}
}
