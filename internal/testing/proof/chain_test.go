package proof

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The model's lookups all have an on_error, and its keys miss at random. These pipelines are chains of joins and
// lookups as a report would have them: nearly every key is there, and one that is not ends the run.

// TestChains compares each run with that of the same pipeline without the optimiser.
func TestChains(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	dir, seen := workDir(t, "chains"), new(tally)
	t.Cleanup(func() { t.Log("runs:", seen.runs) })
	var binary bundle
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		name, ch := "chain"+strconv.Itoa(seed), drawChain(seed)
		for suffix, setting := range map[string]string{"": "", plainSuffix: "optimize: false\n"} {
			path := filepath.Join(dir, name, suffix, name+".yaml")
			writeFile(t, path, ch.definition()+setting)
			files, err := generate(path)
			must(t, err)
			binary.add(name+suffix, files)
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel() // which waits until the binary is built
			if binary.path == "" {
				t.Skip("there is no binary")
			}
			c := &checker{T: t, dice: ch.dice, binary: &binary, name: name, dir: filepath.Join(dir, name), seen: seen}
			for range 5 {
				c.checkChain(ch)
			}
		})
	}
	binary.build(t, dir)
}

func (c *checker) checkChain(ch *chain) {
	keys, stride := pick(c.dice, 5, 40, 300), pick[int64](c.dice, 1, 1, 1, 7, 1<<33)
	for _, table := range ch.tables {
		path := filepath.Join(c.dir, table.name+"."+ch.format.kind)
		ch.format.write(c.T, path, chainColumns, ch.drawRecords(table, keys, stride))
	}
	plain := c.runProgram(c.name+plainSuffix, []string{"--threads", "1"})
	c.checkOptimised(plain, c.drawSettings(keys), keys, nil)
}

// Of these, id and code say the same, and so do the other pairs. Each pair can be a key.
var chainColumns = []column{
	{field: field{"id", intType}}, {field: field{"code", stringType}},
	{field: field{"a", intType}}, {field: field{"a_code", stringType}},
	{field: field{"b", intType}}, {field: field{"b_code", stringType}},
	{field: field{"n", intType}}, {field: field{"word", stringType}},
}

type chain struct {
	*pipeline
	format *format
	tables []chainTable
	// keys and values are the fields that the rows have so far.
	keys   []string
	values []field
}

type chainTable struct {
	name string
	// complete says that it has each key once, but for some trials.
	complete bool
}

func drawChain(seed int) *chain {
	p := &pipeline{dice: newDice(seed, 2), library: libraryIn(zones[0])}
	p.defaults = map[string]string{"copies": "1", "partitions": "1"}
	ch := &chain{pipeline: p, format: pick(p.dice, csvFormat, parquetFormat, parquetFormat)}
	rows := ch.table(false)
	ch.keys, ch.values = []string{"id", "a", "b"}, []field{{"n", intType}, {"word", stringType}, {"a", intType}}
	for range pick(p.dice, 0, 1, 1, 2, 3) {
		rows = ch.match(rows, "join", object{"type": pick(p.dice, "inner", "inner", "inner", "inner", "left", "right")})
		if p.chance(20) {
			rows = ch.match(rows, "lookup", object{})
		}
	}
	for range pick(p.dice, 0, 1, 1, 2, 3) {
		rows = ch.match(rows, "lookup", pick(p.dice, object{}, object{}, object{}, object{"on_miss": "drop"},
			object{"on_miss": "keep"}, object{"on_match": "drop"}))
		if p.chance(15) {
			rows = ch.filter(rows, ch.values)
		}
	}
	for range pick(p.dice, 1, 1, 2) {
		rows = ch.filter(rows, ch.values)
	}
	ch.step("write_csv", object{"path": "all.csv"}, rows)
	return ch
}

func (ch *chain) step(kind string, options object, from string) string {
	s := ch.add(kind, options)
	if from != "" {
		s.definition["from"] = from
	}
	return s.name
}

func (ch *chain) table(complete bool) string {
	var declared []object
	for _, c := range chainColumns {
		declared = append(declared, object{c.name: map[typ]string{intType: "int", stringType: "string"}[c.typ]})
	}
	options := object{"fields": declared}
	name := ch.step("read_"+ch.format.kind, options, "")
	options["path"], ch.tables = "../"+name+"."+ch.format.kind, append(ch.tables, chainTable{name, complete})
	if !complete && ch.chance(15) {
		return ch.filter(name, []field{{"n", intType}})
	}
	return name
}

func codeOf(key string) string { return strings.Replace(key+"_code", "id_", "", 1) }

// match adds a join or a lookup, with a table of its own.
func (ch *chain) match(rows, kind string, options object) string {
	ours, theirs, prefix := pick(ch.dice, ch.keys...), "id", fmt.Sprintf("t%d_", len(ch.steps))
	if kind == "lookup" {
		options["on_duplicate"] = pick(ch.dice, "first", "last")
	} else {
		theirs = pick(ch.dice, "id", "a")
	}
	number, text := object{ours: theirs}, object{codeOf(ours): codeOf(theirs)}
	options["keys"] = pick(ch.dice, []object{number}, []object{number}, []object{number}, []object{number},
		[]object{text}, []object{number, text})
	var taken []object
	for _, name := range []string{"b", "b_code", "n", "word"} {
		taken = append(taken, object{prefix + name: name})
	}
	options["take"] = taken
	if kind == "lookup" && ch.chance(25) { // the rows of that table then come before those of the others
		totals := object{"b": "max(b)", "b_code": "max(b_code)", "n": "max(n)", "word": "min(word)"}
		options["source"] = ch.step("group", object{"by": []string{"id", "code"}, "aggregate": totals},
			pick(ch.dice, ch.tables...).name)
	} else {
		options["source"] = ch.table(kind == "lookup")
	}
	ch.keys = append(ch.keys, prefix+"b")
	ch.values = append(ch.values, field{prefix + "n", intType}, field{prefix + "word", stringType})
	return ch.step(kind, options, rows)
}

func (ch *chain) filter(rows string, fields []field) string {
	var parts []string
	for range 1 + ch.IntN(2) {
		f := pick(ch.dice, fields...)
		part := fmt.Sprintf("%s %s %d", f.name, pick(ch.dice, "<", ">", "==", "!="), 2+ch.IntN(5))
		switch {
		case ch.chance(25):
			part = ch.scope(fields).plainCondition(2).text
		case f.typ == stringType:
			part = fmt.Sprintf("%s %s %q", f.name, pick(ch.dice, "<", "!="), pick(ch.dice, words[:5]...))
		}
		parts = append(parts, "("+part+")")
	}
	if ints := ofKind(fields, intKind); ch.chance(20) { // which fails on a 0
		parts = append(parts, fmt.Sprintf("(12 / %s > 2)", pick(ch.dice, ints...).name))
	}
	return ch.step("filter", object{"where": strings.Join(parts, pick(ch.dice, " and ", " and ", " or "))}, rows)
}

// drawRecords draws a table whose keys are below some multiple of a stride.
func (ch *chain) drawRecords(table chainTable, keys int, stride int64) (records []record) {
	ids := ch.Perm(keys)
	switch {
	case !table.complete:
		ids = slices.Repeat(ids, 3)[:pick(ch.dice, keys/4, keys, 3*keys)]
	case ch.chance(12):
		ids = ids[1:]
	case ch.chance(20):
		ids = append(ids, ids[:3]...)
	}
	if ch.chance(50) {
		slices.Sort(ids)
	}
	nulls, nullKeys := pick(ch.dice, 0, 0, 10), pick(ch.dice, 0, 0, 0, 0, 0, 1)
	for _, id := range ids {
		r := record{texts: map[string]value{}}
		for i, key := range []string{"id", "a", "b"} {
			if number := int64([]int{id, ch.IntN(keys), ch.IntN(keys)}[i]) * stride; i == 0 || !ch.chance(nullKeys) {
				r.texts[key], r.texts[codeOf(key)] = fmt.Sprint(number), fmt.Sprint("c", number)
			}
		}
		if !ch.chance(nulls) {
			r.texts["n"], r.texts["word"] = strconv.Itoa(ch.IntN(10)), pick(ch.dice, words[:5]...)
		}
		r.record = ch.format.record(fieldsOf(chainColumns), &r)
		records = append(records, r)
	}
	return records
}
