package proof

import (
	"maps"
	"slices"
	"strconv"
	"time"
)

func aggregateSweeps(d dice) (all []sweep) {
	l := libraryIn(zones[1])
	for _, of := range l.types() {
		if of != amounts {
			all = append(all, aggregateSweep(d, l.zone, of))
		}
	}
	return all
}

// aggregateSweep applies every aggregate and window function to many small groups of one type. A result that does not
// fit is null here, since it would take the others of its row with it.
func aggregateSweep(d dice, zone *time.Location, of *domain) sweep {
	x := of.column(0)
	s := sweep{name: "aggregates_" + x.name}
	const keys, rows = 300, 1000
	for range rows {
		// The values of a key come from few edges, so that they repeat.
		key := d.IntN(keys)
		v := pick(d, append(slices.Clip(of.edges), nil)...)
		if key%2 == 0 {
			v = pick(d, nil, of.edges[key%len(of.edges)], of.edges[key/7%len(of.edges)])
		}
		s.add([]field{{"key", intType}, {"place", intType}, x}, []value{int64(key), int64(d.IntN(4)), v})
	}

	inWindow := orderedAggregates
	if of == prices {
		inWindow = aggregateNames
	}
	totals, windows := sweepCalls(d, x, aggregateNames), sweepCalls(d, x, slices.Concat(windowNames, rankNames, inWindow))
	expected := map[string][]expectation{}
	expect := func(file string, id int, column string, a aggregate, want value, arguments []value) {
		if failed(want) {
			want = nil
		}
		expected[file] = append(expected[file], expectation{id, column, a.text, a.typ, want, arguments})
	}
	for _, group := range groups(s.input, byKey([]field{{"key", intType}})) {
		for column, a := range totals {
			values := a.arguments(s.input, group)
			expect("totals.jsonl", group[0], column, a, a.fold(values), values)
		}
		slices.SortStableFunc(group, func(a, b int) int {
			return compare(s.input[b].cells["place"], s.input[a].cells["place"])
		})
		tied := func(i int) bool { return s.input[group[i]].cells["place"] == s.input[group[i-1]].cells["place"] }
		for column, a := range windows {
			values := a.arguments(s.input, group)
			for nth, want := range a.over(values, tied) {
				expect("windows.jsonl", group[nth], column, a, want, values)
			}
		}
	}
	s.expected = func(result) map[string][]expectation { return expected }

	entries := func(calls map[string]aggregate, more object) object {
		for column, a := range calls {
			more[column] = "string(try(" + a.text + "))"
		}
		return more
	}
	window := object{"by": "key", "order_by": "place desc", "compute": entries(windows, object{})}
	s.definition = sweepDefinition(zone, object{"key": "int", "place": "int", x.name: of.declared},
		object{"name": "group", "group": object{"by": "key", "aggregate": entries(totals, object{"id": "first(id)"})}},
		writeStep("totals", slices.Sorted(maps.Keys(totals))...),
		object{"name": "window", "from": "in", "window": window},
		writeStep("windows", slices.Sorted(maps.Keys(windows))...))
	return s
}

// orderedAggregates depend on the order of a window. The others are tried there on one type only.
var orderedAggregates = []string{"sum", "avg", "first", "last", "first_row", "last_row", "list", "list_distinct"}

// sweepCalls returns a call of each function that takes a field, by the name of its result.
func sweepCalls(d dice, x field, names []string) map[string]aggregate {
	calls := map[string]aggregate{}
	for i, name := range names {
		if takes(name, x.kind) {
			calls["result"+strconv.Itoa(i)] = newAggregate(d, name, x.expr())
		}
	}
	return calls
}

func (a aggregate) arguments(rows []row, indexes []int) []value {
	values := make([]value, len(indexes))
	for i, at := range indexes {
		values[i] = a.argument.eval(rows[at])
	}
	return values
}

// keySweep matches numbers of one type with those of another: one way in a lookup, and the other in a join.
func keySweep() sweep {
	s, declared, fields, rows := sweep{name: "keys"}, object{}, []field{}, 0
	for _, d := range numbers {
		declared[d.column(0).name], fields, rows = d.declared, append(fields, d.column(0)), max(rows, len(d.edges))
	}
	for i := range rows {
		values := make([]value, len(numbers))
		for k, d := range numbers {
			values[k] = firstOf(d.edges[min(i, len(d.edges)):])
		}
		s.add(fields, values)
	}

	var steps []object
	expected := map[string][]expectation{}
	match := func(kind string, options object, ours, theirs field) {
		name := kind + "_" + ours.name + "_" + theirs.name
		options["source"], options["take"] = "in", []object{{"partner": "id"}}
		options["keys"] = []object{{ours.name: theirs.name}}
		steps = append(steps,
			object{"name": name + "_all", "from": "in", kind: options},
			object{"name": name + "_first", "unique": object{"by": "id"}},
			writeStep(name, "partner"))
		for _, r := range s.input {
			key := r.cells[ours.name]
			e := expectation{id: r.at, column: "partner", call: name, arguments: []value{key}}
			at := slices.IndexFunc(s.input, func(other row) bool {
				return key != nil && other.cells[theirs.name] != nil && compare(key, other.cells[theirs.name]) == 0
			})
			if at >= 0 {
				e.want = at
			}
			expected[name+".jsonl"] = append(expected[name+".jsonl"], e)
		}
	}
	for _, pair := range mixedNumbers {
		a, b := pair[0].column(0), pair[1].column(0)
		match("lookup", object{"on_miss": "keep", "on_duplicate": "first"}, a, b)
		match("join", object{"type": "left"}, b, a)
	}
	s.definition = sweepDefinition(time.UTC, declared, steps...)
	s.expected = func(result) map[string][]expectation { return expected }
	return s
}
