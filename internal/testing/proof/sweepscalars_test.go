package proof

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

func scalarSweeps(d dice) (all []sweep) {
	const callsPerPipeline = 60
	for i, zone := range zones {
		l := libraryIn(zone)
		functions := slices.Clone(l.functions)
		if i == 1 {
			functions = append(functions, l.operators()...)
		} else {
			functions = slices.DeleteFunc(functions, func(f function) bool {
				return f.onColumns().kind != timestampKind && !slices.Contains(f.params, l.instants)
			})
		}
		for chunk := range slices.Chunk(functions, callsPerPipeline) {
			all = append(all, scalarSweep(d, "scalars"+strconv.Itoa(len(all)), zone, chunk))
		}
	}
	return all
}

// scalarSweep makes one call in each row, so that a row's error is that of its call.
func scalarSweep(d dice, name string, zone *time.Location, functions []function) sweep {
	s, declared := sweep{name: name}, object{"call": "int"}
	var calls []string
	var expected []expectation
	for n, f := range functions {
		x, fields := f.onColumns(), []field{{"call", intType}}
		for i, param := range f.params {
			fields = append(fields, param.column(i))
			declared[param.column(i).name] = param.declared
		}
		calls = append(calls, "string("+x.text+")")
		for _, args := range combinations(d, f.params) {
			r := s.add(fields, append([]value{int64(n)}, args...))
			expected = append(expected, expectation{r.at, "result", x.text, x.typ, x.eval(r), args})
		}
	}
	s.definition = sweepDefinition(zone, declared,
		object{"name": "calls", "compute": object{"result": chooseCall(calls, 0)}, "on_error": object{"to": "rejects"}},
		writeStep("results", "result"), writeStep("rejects", "error_codes"))
	s.expected = func(result) map[string][]expectation { return map[string][]expectation{"results.jsonl": expected} }
	return s
}

// chooseCall returns an expression that makes the call whose number is in the field call.
func chooseCall(calls []string, first int) string {
	half := len(calls) / 2
	if half == 0 {
		return calls[0]
	}
	lower, upper := chooseCall(calls[:half], first), chooseCall(calls[half:], first+half)
	return fmt.Sprintf("(call < %d ? %s : %s)", first+half, lower, upper)
}

// combinations returns every choice of edges and nulls, or a sample if they are many.
func combinations(d dice, params []*domain) [][]value {
	const most = 700
	all := [][]value{nil}
	for _, param := range params {
		var longer [][]value
		for _, args := range all {
			for _, v := range append(slices.Clip(param.edges), nil) {
				longer = append(longer, append(slices.Clip(args), v))
			}
		}
		d.Shuffle(len(longer), func(i, j int) { longer[i], longer[j] = longer[j], longer[i] })
		all = longer[:min(len(longer), most)]
	}
	return all
}

// contextSweep is for the functions that look at the row or the run.
func contextSweep() sweep {
	const partitions = 3
	s := sweep{name: "context", args: []string{"-p", "price=1.5", "--run-date", "2024-02-29"}}
	key := field{"the key", intType}
	for i := range 10 {
		s.add([]field{key}, []value{int64(7 - 5*i)})
	}
	results := func(r row, started time.Time) map[string]value {
		partition := max(r.cells[key.name].(int64), -r.cells[key.name].(int64)) % partitions
		return map[string]value{
			`field("the key")`:               r.cells[key.name],
			`param("price")`:                 "1.50",
			"try(div(1, line_number() - 1))": inverse(r.at),
			"row_number()":                   r.at + 1,
			"line_number()":                  r.at + 1,
			"file_name()":                    "../in.jsonl",
			"copy_nr()":                      partition,
			"partition_nr()":                 partition,
			"partition_id()":                 fmt.Sprint("Partition-", partition+1),
			"today()":                        dateOf(2024, time.February, 29),
			"now()":                          around{started},
		}
	}
	calls, compute := slices.Sorted(maps.Keys(results(s.input[0], time.Time{}))), object{}
	for i, call := range calls {
		compute["result"+strconv.Itoa(i)] = "string(" + call + ")"
	}
	s.definition = sweepDefinition(zones[1], object{key.name: "int"},
		object{"name": "calls", "compute": compute, "partition": object{"schema": "counted", "by": key.name}},
		writeStep("results", slices.Sorted(maps.Keys(compute))...))
	s.definition["params"] = object{"price": object{"type": "decimal(8,2)"}}
	s.definition["partition_schemas"] = object{"counted": object{"partitions": partitions}}
	s.expected = func(got result) map[string][]expectation {
		var expected []expectation
		for _, r := range s.input {
			for i, call := range calls {
				column, want := "result"+strconv.Itoa(i), results(r, got.Started)[call]
				expected = append(expected, expectation{id: r.at, column: column, call: call, want: want})
			}
		}
		return map[string][]expectation{"results.jsonl": expected}
	}
	return s
}

func inverse(n int) value {
	if n == 0 {
		return nil
	}
	return 1 / n
}
