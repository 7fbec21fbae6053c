package proof

import "slices"

// folding is the functions of a group or a window, and the fields that take their results.
type folding struct {
	functions []aggregate
	results   []field
	// resultOf is set for a pivot. It returns the one result that a row counts for, or -1 if its value is not listed.
	resultOf func(row) int
}

// covered returns the rows of a group that count for a result.
func (f *folding) covered(rows []row, group []int, result int) []int {
	return slices.DeleteFunc(slices.Clone(group), func(at int) bool { return f.resultOf != nil && f.resultOf(rows[at]) != result })
}

func (f *folding) add(p *pipeline, a aggregate) {
	f.functions, f.results = append(f.functions, a), append(f.results, p.newField(a.typ))
}

func (f *folding) entries() (list []object) {
	for i, a := range f.functions {
		list = append(list, object{f.results[i].name: a.text})
	}
	return list
}

// admit returns the rows in which no argument fails, with each argument's value in the place of its result.
func (f *folding) admit(rows []row, judge *judge) (admitted []row) {
	arguments := make([]assignment, len(f.results))
	for i, result := range f.results {
		arguments[i] = assignment{result, f.functions[i].argument}
	}
	for _, r := range rows {
		if computed, ok := assigned(r, arguments); ok && (f.resultOf == nil || f.resultOf(r) >= 0) {
			admitted = append(admitted, computed)
			judge.accept(r)
		} else {
			judge.reject(r, "")
		}
	}
	return admitted
}

func cellsOf(rows []row, indexes []int, f field) []value {
	values := make([]value, len(indexes))
	for i, at := range indexes {
		values[i] = rows[at].cells[f.name]
	}
	return values
}

// exactPart writes rough results, and goes on without them.
func (f *folding) exactPart(p *pipeline, out *stream) *stream {
	fields := slices.DeleteFunc(slices.Clone(out.fields), func(result field) bool {
		i := slices.Index(f.results, result)
		return i >= 0 && f.functions[i].rough
	})
	if len(fields) == len(out.fields) {
		return out
	}
	p.writeAs(csvFormat, out, false)
	return p.keep(out, fields)
}

func (p *pipeline) group(in *stream) *stream { return p.groupBy(in, p.keys(in, true)) }

func (p *pipeline) groupBy(in *stream, keys []field) *stream {
	var f folding
	for range 1 + p.IntN(4) {
		f.add(p, p.scope(in.fields).aggregate(pick(p.dice, aggregateNames...)))
	}
	if keys == nil {
		f.add(p, p.scope(in.fields).aggregate("count()"))
	}
	return p.add("group", object{"aggregate": f.entries()}, in).folds(in, keys, &f)
}

// folds gives its meaning to a group or a pivot.
func (s *step) folds(in *stream, keys []field, f *folding) *stream {
	s.by(keys)
	s.startSource(in)
	s.out.fields = slices.Concat(keys, f.results)
	s.onError(in, inStages).means(func(w *world, judge *judge) {
		rows := f.admit(w.rows[in], judge)
		all := groups(rows, byKey(keys))
		if keys == nil && all == nil {
			all = [][]int{nil}
		}
		totals := make([]row, len(all))
		for g, group := range all {
			totals[g].cells = map[string]value{}
			for _, key := range keys {
				if totals[g].cells[key.name] = rows[group[0]].cells[key.name]; totals[g].cells[key.name] == 0.0 {
					totals[g].cells[key.name] = 0.0 // the two zeros are one key, which has no sign
				}
			}
			for i, result := range f.results {
				totals[g].cells[result.name] = inBounds(f.functions[i].fold(cellsOf(rows, f.covered(rows, group, i), result)))
			}
		}
		w.counts[s.name] = counts{added: max(len(all)-len(rows), 0), merged: max(len(rows)-len(all), 0)}
		s.finish(w, in, len(w.rows[in]), s.newRows(w, totals))
	})
	return f.exactPart(s.pipeline, s.out)
}

// inBounds gives up on a result that is long, or does not fit. The sweep of aggregates covers those that do not.
func inBounds(v value) value {
	if text, _ := v.(string); failed(v) || len(text) > maxListLength {
		panic(outOfBounds{})
	}
	return v
}

func (p *pipeline) window(in *stream) *stream {
	var f folding
	for range 1 + p.IntN(4) {
		if p.chance(70) {
			f.add(p, p.scope(in.fields).aggregate(pick(p.dice, windowNames...)))
		} else {
			f.add(p, p.scope(in.fields).aggregate(pick(p.dice, aggregateNames...)))
		}
	}
	ordered := p.chance(60)
	if ordered && p.chance(70) {
		f.add(p, newRank(p.dice, pick(p.dice, rankNames...)))
	}
	keys := p.keys(in, true)
	s := p.add("window", object{"compute": f.entries()}, in)
	s.by(keys)
	compareRows := func(_, _ row) int { return 0 }
	if ordered {
		s.options["order_by"], compareRows = p.order(in.fields)
	}
	s.startSource(in)
	s.out.fields = append(s.out.fields, f.results...)
	s.onError(in, inStages).means(func(w *world, judge *judge) {
		rows := f.admit(w.rows[in], judge)
		for _, group := range groups(rows, byKey(keys)) {
			ordered := slices.SortedStableFunc(slices.Values(group), func(a, b int) int { return compareRows(rows[a], rows[b]) })
			tied := func(i int) bool { return compareRows(rows[ordered[i]], rows[ordered[i-1]]) == 0 }
			for i, a := range f.functions {
				for nth, v := range a.over(cellsOf(rows, ordered, f.results[i]), tied) {
					rows[ordered[nth]].cells[f.results[i].name] = inBounds(v)
				}
			}
		}
		s.finish(w, in, len(w.rows[in]), rows)
	})
	return f.exactPart(p, s.out)
}
