package optimize_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
)

const (
	sales  = "sales, read_parquet: {path: s.parquet, fields: {id: int, shop: string, n: int, price: float}}\n"
	shops  = "shops, read_csv: {path: t.csv, fields: {shop: string, city: string}}\n"
	join   = "paired, from: sales, join: {source: shops, keys: [shop]}\n"
	ids    = "ids, read_csv: {path: i.csv, fields: {id: int, kind: string}}\n"
	known  = "known, lookup: {source: ids, keys: [id], take: [kind]}\n"
	ofKind = "some, filter: 'n > 3 and kind == \"a\"'\n"
	both   = "some, filter: 'n > 3 and city == \"Oslo\"'\n"

	dropsSales = "paired first drops the rows of sales that could not pass some"
	dropsShops = "paired first drops the rows of shops that could not pass some"
	streams    = "paired takes the rows of sales as they come"
)

// definition takes a step a line, each starting with its name, and adds a sink.
func definition(steps string) string {
	text := "version: 1\npipeline: p\nparams: {most: '5'}\nsteps:\n"
	for step := range strings.Lines(steps + "out, write_json: {path: out.json}") {
		text += "  - {name: " + strings.TrimSpace(step) + "}\n"
	}
	return text
}

func notesOf(t *testing.T, p *plan.Pipeline, diags *diag.List) (notes []string) {
	t.Helper()
	if p == nil {
		_ = diags.WriteText(t.Output())
		t.FailNow()
	}
	for _, note := range p.Notes {
		notes = append(notes, p.Steps[note.Step].Name+" "+note.Text)
	}
	return notes
}

func has(notes []string, start string) bool {
	return slices.ContainsFunc(notes, func(note string) bool { return strings.HasPrefix(note, start) })
}

func TestRules(t *testing.T) {
	kind := func(name string) string { return strings.Replace(join, "[shop]", "[shop], type: "+name, 1) }
	for name, c := range map[string]struct {
		steps         string
		does, doesNot []string
	}{
		"a filter goes to each side, and on to the reader": {
			steps: sales + shops + join + both,
			does:  []string{dropsSales, dropsShops, streams, "sales skips what the file's statistics rule out, by n"},
		},
		"the answer about a text is carried in its place": {
			steps: sales + shops + join + both,
			does:  []string{"paired carries the answers to a later filter's tests of city"},
		},
		"not from a side that may be absent": {
			steps:   sales + shops + kind("left") + "some, filter: 'n == 1 or city == \"B\"'\n",
			doesNot: []string{"paired carries"},
		},
		"from within an or": {
			steps: sales + shops + join + "some, filter: 'n == 1 and city == \"A\" or n == 2 and city == \"B\"'\n",
			does:  []string{dropsSales, dropsShops},
		},
		"not if one part of an or needs the other side": {
			steps:   sales + shops + join + "some, filter: 'n == 1 or city == \"B\"'\n",
			doesNot: []string{dropsSales, dropsShops},
		},
		"only to the left of a left join": {
			steps: sales + shops + kind("left") + both, does: []string{dropsSales}, doesNot: []string{dropsShops},
		},
		"to neither side of a full join": {
			steps: sales + shops + kind("full") + both, doesNot: []string{dropsSales, dropsShops},
		},
		"through a sort and a computed field, to the first step that holds rows": {
			steps: sales + shops + join + "up, compute: {town: upper(city)}\n" +
				"ordered, sort: {by: [id]}\nsome, filter: 'town == \"OSLO\"'\n",
			does: []string{dropsShops}, doesNot: []string{"ordered first drops"},
		},
		"not past what can fail": {
			steps:   sales + shops + join + "twice, compute: {m: n * 2}\n" + both,
			doesNot: []string{dropsSales, dropsShops},
		},
		"the parts of a condition before one that can fail": {
			steps: sales + shops + join + "some, filter: 'city == \"Oslo\" and n * 2 > 3 and n > 0'\n",
			does:  []string{dropsShops}, doesNot: []string{dropsSales},
		},
		"a test of the key goes to both sides": {
			steps: sales + shops + join + "some, filter: shop > \"a\"\n", does: []string{dropsSales, dropsShops},
		},
		"not past an expect": {
			steps:   sales + shops + strings.TrimSpace(join) + ", expect: {min_rows: 1}\n" + both,
			doesNot: []string{dropsSales, dropsShops},
		},
		"not past another consumer": {
			steps:   sales + shops + join + "all, write_csv: {path: all.csv}\nsome, from: paired, filter: n > 3\n",
			doesNot: []string{dropsSales},
		},
		"not past a unique": {
			steps:   sales + shops + join + "once, unique: {by: [id]}\n" + both,
			doesNot: []string{dropsSales, dropsShops},
		},
		"past a lookup that cannot reject": {
			steps: sales + shops +
				"known, from: sales, lookup: {source: shops, keys: [shop], take: [city], on_miss: drop}\n" + both,
			does: []string{"known first drops"},
		},
		"not past a lookup that can, by a key that is no number": {
			steps:   sales + shops + "known, from: sales, lookup: {source: shops, keys: [shop], take: [city]}\n" + both,
			doesNot: []string{"known first drops"},
		},
		"past a lookup that can, for the rows that it would find": {
			steps: sales + ids + "known, from: sales, lookup: {source: ids, keys: [id], take: [kind]}\n" + ofKind,
			does:  []string{"known first drops", "sales tests id, n a column"}, doesNot: []string{"sales skips"},
		},
		"a lookup that drops rows tests their keys in the reader": {
			steps: sales + ids + "known, from: sales, lookup: {source: ids, keys: [id], on_miss: drop}\n",
			does:  []string{"known drops rows by a bit", "sales tests id a column"}, doesNot: []string{"known first"},
		},
		"ahead of a join, where one side vouches for the other": {
			steps: sales + shops + ids + join + known + "some, filter: 'kind == \"a\" and city > \"b\"'\n",
			does: []string{
				dropsSales, dropsShops, "paired notes whether known could reject any of the rows of sales",
			},
			doesNot: []string{"known first drops"},
		},
		"not if the key comes from both sides": {
			steps: sales + shops + ids + join +
				"known, lookup: {source: ids, keys: [id, {city: kind}]}\n" + both,
			doesNot: []string{dropsSales, dropsShops, "paired notes"},
		},
		"not if the side that could vouch may be absent": {
			steps: sales + shops + ids + kind("left") +
				"known, lookup: {source: ids, keys: [{city: kind}]}\n" + both,
			doesNot: []string{dropsSales, "paired notes"},
		},
		"a reader applies the sieve of a join": {
			steps: sales + ids + "paired, from: ids, join: {source: sales, keys: [id]}\n" + ofKind,
			does:  []string{"sales fetches only the rows whose id has a match in paired"},
		},
		"not behind a filter that its tests do not decide": {
			steps:   sales + ids + "paired, from: ids, join: {source: sales, keys: [id]}\nsome, filter: 'n > 1 or price > 1'\n",
			doesNot: []string{"sales fetches only"},
		},
		"not if the table is made of the rows of that side": {
			steps: sales + shops + "ids, from: sales, group: {by: [id]}\n" + join +
				"some, lookup: {source: ids, keys: [id], on_miss: drop}\n",
			doesNot: []string{dropsSales},
		},
		"past a group by its key": {
			steps: sales + "each, group: {by: [shop], aggregate: {rows: count()}}\nsome, filter: 'shop > \"a\"'\n",
			does:  []string{"each first drops", "each totals each block", "each finds its groups by"},
		},
		"not past a group by a float, or a result": {
			steps: sales + "each, group: {by: [price], aggregate: {rows: count()}}\n" +
				"some, filter: price > 0 and rows > 1\n",
			doesNot: []string{"each first drops"},
		},
		"not between the passes of a group, where a row stands for many": {
			steps:   sales + "each, group: {by: [shop], aggregate: {a: first(n), b: count_distinct(n)}}\nsome, filter: a > 1\n",
			doesNot: []string{"each first drops"},
		},
		"floats are added in order": {
			steps:   sales + "each, group: {by: [shop], aggregate: {total: sum(price)}}\n",
			doesNot: []string{"each totals each block"},
		},
		"a join waits if what follows logs": {
			steps: sales + shops + join + "shown, log: {}\n", doesNot: []string{streams},
		},
		"a join waits if the run can stop": {
			steps: sales + shops + join + "enough, abort: {when: n > 9, mode: stop}\n", doesNot: []string{streams},
		},
		"a limit passes computed fields and a lookup": {
			steps: ids + sales + "up, from: sales, compute: {big: upper(shop)}\n" +
				"known, lookup: {source: ids, keys: [id], take: [kind], on_miss: keep}\nfew, limit: '${most}'\n",
			does: []string{"few has the rest of the rows dropped in sales"},
		},
		"not a step that can reject": {
			steps: sales + "more, compute: {m: n * n}\nup, compute: {big: upper(shop)}\nfew, limit: 3\n",
			does:  []string{"few has the rest of the rows dropped in more"},
		},
		"nor a filter": {
			steps: sales + "some, filter: n > 3\nfew, limit: {rows: 3, skip: 2}\n",
			does:  []string{"few has the rest of the rows dropped in some"},
		},
		"nor a step whose rows another takes too": {
			steps: sales + "all, write_json: {path: all.json}\nfew, from: sales, limit: 3\n",
			does:  []string{"few has the rest of the rows dropped in few"},
		},
		"a limit for each key stays": {
			steps: sales + "few, limit: {rows: 3, by: [shop]}\n", doesNot: []string{"few has"},
		},
		"a sort keeps the first rows": {
			steps: sales + "ordered, sort: {by: [n desc]}\nfew, limit: {rows: '${most}', skip: 2}\n",
			does: []string{
				"ordered keeps only the rows that can pass few", "sales fetches only the rows whose n can still win",
			},
		},
		"a sort keeps the best of each key": {
			steps: sales + "ordered, sort: {by: [n desc]}\nfew, unique: {by: [shop]}\n",
			does:  []string{"ordered keeps only the rows of each key that can pass few"},
		},
		"a sort keeps all if the repeats are rejected": {
			steps:   sales + "ordered, sort: {by: [n desc]}\nfew, unique: {by: [shop], on_duplicate: reject}\n",
			doesNot: []string{"ordered keeps only"},
		},
		"a sort keeps all of each key if the run can stop": {
			steps: sales + "ordered, sort: {by: [n desc]}\nfew, unique: {by: [shop]}\n" +
				"enough, abort: {when: n < 9, mode: stop}\n",
			doesNot: []string{"ordered keeps only"},
		},
		"a call is made once": {
			steps: sales + "two, compute: {a: lower(shop) + \"a\", b: length(lower(shop))}\n",
			does:  []string{"two computes only once"},
		},
		"a call that can fail is made each time": {
			steps: sales + "two, compute: {a: n * id, b: n * id}\n", doesNot: []string{"two computes only once"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var diags diag.List
			notes := notesOf(t, compiler.CompileText("p.yaml", []byte(definition(c.steps)), &diags), &diags)
			for _, start := range slices.Concat(c.does, c.doesNot) {
				if want := slices.Contains(c.does, start); has(notes, start) != want {
					t.Errorf("%q should be among the notes: %t; they are %q", start, want, notes)
				}
			}
		})
	}
}

func TestOptimizeFalseDoesNothing(t *testing.T) {
	var diags diag.List
	text := definition(sales+shops+join+both) + "optimize: false\n"
	if notes := notesOf(t, compiler.CompileText("p.yaml", []byte(text), &diags), &diags); notes != nil {
		t.Errorf("the notes are %q", notes)
	}
}

func TestCountsThatAWorkflowGoesByStayAsTheyAre(t *testing.T) {
	for step, filtersEarly := range map[string]bool{"paired": false, "sales": true} {
		dir := t.TempDir()
		for name, text := range map[string]string{
			"p.yaml": definition(sales + shops + join + both),
			"w.yaml": "version: 1\nworkflow: w\nactions:\n  - {name: load, pipeline: p.yaml}\n" +
				"  - {name: enough, check: 'rows_written(\"load\", \"" + step + "\") > 9'}\n",
		} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		var diags diag.List
		workflow := compiler.Compile(filepath.Join(dir, "w.yaml"), compiler.Options{}, &diags)
		notesOf(t, workflow, &diags)
		if notes := notesOf(t, workflow.Callees()[0], &diags); has(notes, dropsSales) != filtersEarly {
			t.Errorf("with a check on %s, the notes are %q", step, notes)
		}
	}
}

func TestAFilterDoesNotDoubleWithEachStepThatItPasses(t *testing.T) {
	steps := sales
	for i := range 40 {
		steps += fmt.Sprintf("set%d, compute: {shop: 'if(shop == \"%[1]d\", \"other\", shop)'}\n", i)
		steps += fmt.Sprintf("ordered%d, sort: {by: [id]}\n", i)
	}
	var diags diag.List
	text := definition(steps + "some, filter: shop > \"a\"\n")
	notes := notesOf(t, compiler.CompileText("p.yaml", []byte(text), &diags), &diags)
	if !slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, "first drops") }) {
		t.Errorf("the notes are %q", notes)
	}
}
