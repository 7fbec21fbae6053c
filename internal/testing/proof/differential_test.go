package proof

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestAgainstDuckDB draws groups, windows, joins and lookups with their SQL. Unlike the model, DuckDB shares no reading
// of the manual with Sluice.
func TestAgainstDuckDB(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	needDuckDB(t)
	dir := workDir(t, "duckdb")
	var binary bundle
	var all []*queries
	var checkers []*checker
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed += seedsPerQueries {
		q := drawQueries(seed)
		definition := object{"version": 1, "pipeline": "queries", "timezone": q.zone.String(), "steps": q.steps}
		all, checkers = append(all, q), append(checkers, binary.compile(t, dir, q.name, definition))
	}
	binary.build(t, dir)
	for i, q := range all {
		c := checkers[i]
		for _, shape := range shapes {
			q.check(c, shape)
		}
		if c.seen.runs["(spilled)"] == 0 {
			t.Errorf("%s never spilled", q.name)
		}
	}
}

// seedsPerQueries lets -seeds scale this test too, whose pipelines are larger than the model's.
const seedsPerQueries = 12

// shape describes the two inputs. Nulls and hot are percentages: of null cells, and of rows with the same keys.
type shape struct {
	name                            string
	left, right, spread, nulls, hot int
}

var shapes = []shape{
	{name: "no rows"},
	{name: "no left rows", right: 20, spread: 3, nulls: 10},
	{name: "no right rows", left: 20, spread: 3, nulls: 10},
	{name: "only nulls", left: 20, right: 5, nulls: 100},
	{name: "ties", left: 300, right: 100, spread: 2, nulls: 25},
	{name: "skew on the left", left: 3000, right: 10, spread: 300, nulls: 5, hot: 70},
	{name: "skew on the right", left: 10, right: 3000, spread: 300, nulls: 5, hot: 70},
	{name: "many keys", left: 3000, right: 3000, spread: 1000, nulls: 1},
}

// queries is a pipeline, and the SQL for each of its outputs.
type queries struct {
	dice
	*library
	name    string
	steps   []object
	outputs []output
}

type output struct {
	sink
	sql string
	// slack is how far the results that DuckDB works out in floats may be off, beside their last digits.
	slack map[string]float64
}

// arrival numbers the rows of an input, since SQL knows no order but that of values.
var arrival = column{field: field{"arrival", intType}, declared: "int"}

func (q *queries) inputColumns() []column { return append(q.columns(), arrival) }

func drawQueries(seed int) *queries {
	q := &queries{dice: newDice(seed, 4), name: "queries" + strconv.Itoa(seed)}
	q.library = libraryIn(zones[seed%len(zones)])
	var declared []object
	for _, c := range q.inputColumns() {
		declared = append(declared, object{c.name: c.declared})
	}
	for _, side := range []string{"lefts", "rights"} {
		options := object{"path": "../" + side + ".csv", "fields": declared}
		q.steps = append(q.steps, object{"name": side, "read_csv": options})
	}
	// Each function is in one of the groups or windows, which have no key, one and two.
	const mostKeys = 2
	totals := slices.DeleteFunc(slices.Clone(aggregateNames), func(name string) bool {
		return name == "percentile_exc" // DuckDB has none
	})
	// A list in each row of a large group would make a huge file.
	short := slices.DeleteFunc(slices.Clone(totals), func(name string) bool { return strings.HasPrefix(name, "list") })
	groupCalls, windowCalls := q.deal(totals, mostKeys+1), q.deal(windowNames, mostKeys+1)
	for n := range mostKeys + 1 {
		q.group(q.keys(n), append(groupCalls[n], "sum"))
		q.window(q.keys(n), append(windowCalls[n], pick(q.dice, short...), pick(q.dice, "first", "last_row")))
	}
	for _, kind := range []string{"inner", "left", "right", "full"} {
		q.join(kind)
	}
	for i, kinds := range [][]string{{"day"}, {"at"}, {"x"}, {"id", "price"}, {"wide", "n"}, {"price", "x"}} {
		q.asOf(q.keys((seed+i)%(mostKeys+1)), q.named(kinds...))
	}
	return q
}

func (q *queries) deal(names []string, hands int) [][]string {
	dealt := make([][]string, hands)
	for i, at := range q.Perm(len(names)) {
		dealt[i%hands] = append(dealt[i%hands], names[at])
	}
	return dealt
}

func (q *queries) named(names ...string) []field {
	return slices.DeleteFunc(fieldsOf(q.columns()), func(f field) bool { return !slices.Contains(names, f.name) })
}

// keys starts with a field whose number of values the shape sets.
func (q *queries) keys(n int) []field {
	first := pick(q.dice, q.named("id", "code", "price")...)
	others := slices.DeleteFunc(fieldsOf(q.columns()), func(f field) bool { return f == first })
	return []field{first, pick(q.dice, others...)}[:n:n]
}

func (q *queries) add(kind string, options object, fields []field, sql string, slack map[string]float64) {
	name := kind + strconv.Itoa(len(q.outputs))
	out := sink{stream: &stream{step: "write_" + name, fields: fields}, format: csvFormat, zone: q.zone}
	q.steps = append(q.steps,
		object{"name": name, "from": "lefts", kind: options},
		object{"name": out.step, "write_csv": object{"path": out.file(), "fields": names(fields)}})
	q.outputs = append(q.outputs, output{out, sql, slack})
}

// sqlFunctions has X for the argument and C for the constant after it. The column place gives the order of the rows.
var sqlFunctions = map[string]string{
	"count": "count(X)", "count_if": "count(*) FILTER (X)", "count_distinct": "count(DISTINCT X)",
	"sum": "sum(X)", "avg": "avg(X)", "min": "min(X)", "max": "max(X)",
	"first": "first(X ORDER BY place) FILTER (X IS NOT NULL)", "first_row": "first(X ORDER BY place)",
	"last": "last(X ORDER BY place) FILTER (X IS NOT NULL)", "last_row": "last(X ORDER BY place)",
	"median": "median(X::DOUBLE)", "percentile": "quantile_cont(X::DOUBLE, C / 100)",
	"percentile_disc": "quantile_disc(X, C * 0.01)", "stddev": "stddev_samp(X)", "stddev_pop": "stddev_pop(X)",
	"list":        "string_agg(X, C ORDER BY place)",
	"list_sorted": "array_to_string(list_sort(list(DISTINCT X) FILTER (X IS NOT NULL)), C)",
	"list_distinct": "array_to_string(list_filter(list(X ORDER BY place) FILTER (X IS NOT NULL), " +
		"lambda v, i: list_position(list(X ORDER BY place) FILTER (X IS NOT NULL), v) = i), C)",

	"row_number": "row_number() OVER w", "running_count": "count(X) OVER w", "running_sum": "sum(X) OVER w",
	"running_avg": "avg(X) OVER w", "running_min": "min(X) OVER w", "running_max": "max(X) OVER w",
	"running_last": "last_value(X IGNORE NULLS) OVER w", "lag": "lag(X, C) OVER w", "lead": "lead(X, C) OVER w",
	"moving_sum": "sum(X) OVER (w ROWS C - 1 PRECEDING)", "moving_avg": "avg(X) OVER (w ROWS C - 1 PRECEDING)",
}

var callParts = regexp.MustCompile(`^(\w+)\((\w*)(?:, (.*))?\)$`)

func sqlOf(a aggregate) string {
	m := callParts.FindStringSubmatch(a.text)
	argument, constant := "*", cmp.Or(strings.ReplaceAll(m[3], `"`, `'`), "1")
	if m[2] != "" {
		argument = strconv.Quote(m[2])
	}
	if strings.HasPrefix(m[1], "list") && m[3] == "" {
		constant = "', '"
	}
	sql := regexp.MustCompile(`\bC\b`).ReplaceAllString(sqlFunctions[m[1]], constant)
	return regexp.MustCompile(`\bX\b`).ReplaceAllString(sql, argument)
}

// calls is the results of a group or a window.
type calls struct {
	results []field
	entries []object
	// totals and frames are the SQL of those that cover a whole group, and of the others.
	totals, frames []string
	slack          map[string]float64
}

func (q *queries) calls(functions []string) calls {
	c := calls{slack: map[string]float64{}}
	for i, name := range functions {
		arguments := slices.DeleteFunc(fieldsOf(q.columns()), func(f field) bool { return !takes(name, f.kind) })
		if strings.HasPrefix(name, "list") { // these have few values, and are spelled alike
			arguments = q.named("n", "word", "flag", "day")
		}
		a := newAggregate(q.dice, name, pick(q.dice, arguments...).expr())
		result, cast := field{"r" + strconv.Itoa(i), a.typ}, ""
		switch numeric := slices.Contains(numericAggregates, name); {
		case a.kind == intKind:
			cast = "::BIGINT"
		case numeric && name != "percentile_disc" && (a.kind == floatKind || !strings.HasSuffix(name, "sum")):
			c.slack[result.name] = 0.5e-6
			if strings.HasPrefix(name, "stddev") && a.argument.text == "wide" {
				c.slack[result.name] = 0.125 // both sides first round to floats, which lie 1/16 apart there
			}
		}
		c.results, c.entries = append(c.results, result), append(c.entries, object{result.name: a.text})
		sql := "(" + sqlOf(a) + ")" + cast + " AS " + result.name
		if a.frame == nil {
			c.totals = append(c.totals, sql)
		} else {
			c.frames = append(c.frames, sql)
		}
	}
	return c
}

func sqlNames(fields []field) (list []string) {
	for _, f := range fields {
		list = append(list, strconv.Quote(f.name))
	}
	return list
}

func commas(lists ...[]string) string { return strings.Join(slices.Concat(lists...), ", ") }

func (q *queries) group(keys []field, functions []string) {
	c := q.calls(functions)
	options, by := object{"aggregate": c.entries}, "()"
	if len(keys) > 0 {
		options["by"], by = names(keys), commas(sqlNames(keys))
	}
	sql := fmt.Sprintf("SELECT %s FROM (SELECT *, arrival AS place FROM lefts) GROUP BY %s ORDER BY min(arrival)",
		commas(sqlNames(keys), c.totals), by)
	q.add("group", options, slices.Concat(keys, c.results), sql, c.slack)
}

func (q *queries) window(keys []field, functions []string) {
	c := q.calls(functions)
	var order, sqlOrder []string
	for _, f := range some(q.dice, 2, fieldsOf(q.columns())) {
		direction, nulls := pick(q.dice, "", " desc"), pick(q.dice, "", " nulls last")
		order = append(order, f.name+direction+nulls)
		sqlOrder = append(sqlOrder, strconv.Quote(f.name)+direction+cmp.Or(nulls, " nulls first"))
	}
	options := object{"compute": c.entries, "order_by": order}
	if len(keys) > 0 {
		options["by"] = names(keys)
	}
	fields := append([]field{arrival.field}, c.results...)
	sql := fmt.Sprintf(`WITH
		placed AS (SELECT *, dense_rank() OVER (ORDER BY %s) AS part,
			row_number() OVER (ORDER BY %s) AS place FROM lefts),
		totals AS (SELECT part, %s FROM placed GROUP BY part),
		frames AS (SELECT arrival, part, %s FROM placed WINDOW w AS (PARTITION BY part ORDER BY place))
		SELECT %s FROM frames JOIN totals USING (part) ORDER BY arrival`,
		commas(sqlNames(keys), []string{"0 * arrival"}), commas(sqlOrder, []string{"arrival"}),
		commas(c.totals), commas(c.frames), commas(sqlNames(fields)))
	q.add("window", options, fields, sql, c.slack)
}

func (q *queries) join(kind string) {
	keys, taken, nullsMatch := q.keys(1+q.IntN(2)), pick(q.dice, fieldsOf(q.columns())...), q.chance(50)
	equals := map[bool]string{false: "=", true: "IS NOT DISTINCT FROM"}[nullsMatch]
	var filled, conditions []string
	for _, key := range sqlNames(keys) {
		filled = append(filled, fmt.Sprintf("coalesce(l.%s, r.%[1]s)", key))
		conditions = append(conditions, fmt.Sprintf("l.%s %s r.%[1]s", key, equals))
	}
	options := object{
		"source": "rights", "type": kind, "keys": names(keys), "nulls_match": nullsMatch,
		"take": []object{{"partner": arrival.name}, {"taken": taken.name}},
	}
	sql := fmt.Sprintf(`SELECT %s, l.arrival, r.arrival, r.%q FROM lefts l %s JOIN rights r ON %s
		ORDER BY l.arrival NULLS LAST, r.arrival`, commas(filled), taken.name, kind, strings.Join(conditions, " AND "))
	q.add("join", options, append(keys, arrival.field, field{"partner", intType}, field{"taken", taken.typ}), sql, nil)
}

// asOf looks up by some keys, and by times that it draws from the given fields.
func (q *queries) asOf(keys, times []field) {
	ours, theirs, onDuplicate := pick(q.dice, times...), pick(q.dice, times...), pick(q.dice, "first", "last")
	taken, nullsMatch := pick(q.dice, fieldsOf(q.columns())...), q.chance(50)
	options := object{
		"source": "rights", "as_of": object{ours.name: theirs.name}, "on_duplicate": onDuplicate, "on_miss": "keep",
		"nulls_match": nullsMatch, "take": []object{{"partner": arrival.name}, {"taken": taken.name}},
	}
	if len(keys) > 0 {
		options["keys"] = names(keys)
	}
	conditions := []string{fmt.Sprintf("l.%q >= r.%q", ours.name, theirs.name)}
	for _, key := range sqlNames(keys) {
		equal := "l.%s = r.%[1]s"
		if nullsMatch { // an ASOF JOIN may pass over null keys whatever its condition, but a hash is never null
			equal = "hash(l.%s) = hash(r.%[1]s)"
		}
		conditions = append(conditions, fmt.Sprintf(equal, key))
	}
	on := strings.Join(conditions, " AND ")
	holds := on
	if end := times[0]; end != theirs || q.chance(30) {
		options["until"] = end.name
		holds += fmt.Sprintf(" AND (r.%q IS NULL OR l.%q < r.%[1]q)", end.name, ours.name)
	}
	// DuckDB takes any one of the rows that tie. It may also match nulls against the condition, which is tested again.
	sql := fmt.Sprintf(`SELECT l.arrival, if(%s, r.arrival, NULL), if(%[1]s, r.%q, NULL) FROM lefts l ASOF LEFT JOIN
		(FROM rights WHERE %q IS NOT NULL QUALIFY arrival = %s(arrival) OVER (PARTITION BY %s)) r ON %s
		ORDER BY l.arrival`,
		holds, taken.name, theirs.name, map[string]string{"first": "min", "last": "max"}[onDuplicate],
		commas(sqlNames(keys), sqlNames([]field{theirs})), on)
	q.add("lookup", options, []field{arrival.field, {"partner", intType}, {"taken", taken.typ}}, sql, nil)
}

// drawInput returns a CSV file. Its floats are such that the order of a sum hardly matters.
func (q *queries) drawInput(s shape, rows int, hot map[string]value) string {
	fields := fieldsOf(q.inputColumns())
	lines := []string{csvHeader(fields)}
	for i := range rows {
		r, isHot := row{cells: map[string]value{arrival.name: int64(i)}}, q.chance(s.hot)
		for _, c := range q.columns() {
			switch {
			case isHot && hot[c.name] != nil:
				r.cells[c.name] = hot[c.name]
			case q.chance(s.nulls):
			case c.kind == floatKind:
				r.cells[c.name] = float64(q.IntN(20*s.spread)-5*s.spread) / 10
			default:
				r.cells[c.name] = c.draw(q.dice, s.spread)
			}
		}
		lines = append(lines, csvRow(fields, r.values(fields))+"\n")
	}
	return strings.Join(lines, "")
}

// answers returns DuckDB's rows for each output.
func (q *queries) answers(c *checker) (all [][]row) {
	var texts, typed, statements []string
	for _, c := range q.inputColumns() {
		texts, typed = append(texts, fmt.Sprintf("%q: 'VARCHAR'", c.name)), append(typed, c.sqlFromText())
	}
	for _, side := range []string{"lefts", "rights"} {
		statements = append(statements, fmt.Sprintf(`CREATE TABLE %s AS SELECT %s FROM read_csv('%[1]s.csv',
			auto_detect = false, header = true, escape = '"', columns = {%[3]s})`, side, commas(typed), commas(texts)))
	}
	for _, out := range q.outputs {
		statements = append(statements, sqlExport("("+out.sql+")", out.sqlFields(), out.step+".export"))
	}
	duckDB(c.T, c.dir, statements...)
	for _, out := range q.outputs {
		var rows []row
		for _, values := range readExport(c.T, filepath.Join(c.dir, out.step+".export"), out.sqlFields()) {
			r := row{cells: map[string]value{}}
			for i, f := range out.fields {
				r.cells[f.name] = values[i]
				if x, ok := values[i].(float64); ok && out.slack[f.name] > 0 {
					r.cells[f.name] = rough{x, out.slack[f.name] + 1e-11*math.Abs(x)}
				}
			}
			rows = append(rows, r)
		}
		all = append(all, rows)
	}
	return all
}

// sqlFields are the output's fields in the types that DuckDB gives them.
func (o output) sqlFields() []field {
	fields := slices.Clone(o.fields)
	for i, f := range fields {
		if o.slack[f.name] > 0 {
			fields[i].typ = floatType
		}
	}
	return fields
}

func (q *queries) check(c *checker, s shape) {
	hot := map[string]value{"id": int64(7), "code": "customer-7", "price": rational("1.25")}
	writeFile(c.T, filepath.Join(c.dir, "lefts.csv"), q.drawInput(s, s.left, hot))
	writeFile(c.T, filepath.Join(c.dir, "rights.csv"), q.drawInput(s, s.right, hot))
	answers := q.answers(c)
	for _, settings := range [][]string{
		{"--threads", "1"},
		{"--threads", pick(q.dice, "2", "3", "8"), "--memory", pick(q.dice, "1KiB", "64KiB"), "--row-set-size", "100"},
	} {
		got := c.run(settings)
		for i, out := range q.outputs {
			if err := out.check(got, answers[i], len(answers[i])); err != nil {
				c.Fatalf("%s, %s, %v: %v\nThe query is %s\nThe cause is %+v",
					q.name, s.name, settings, err, out.sql, got.Cause)
			}
		}
	}
}
