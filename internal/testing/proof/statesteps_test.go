package proof

import (
	"slices"
	"strings"
)

// keys draws up to two key fields, and sometimes none if that is allowed.
func (p *pipeline) keys(in *stream, optional bool) []field {
	if optional && p.chance(20) {
		return nil
	}
	return some(p.dice, 2, in.fields)
}

func (s *step) by(keys []field) {
	if len(keys) > 0 {
		s.options["by"] = names(keys)
	}
	s.partition(keys)
}

// groups returns the indexes of the rows of each key, in order of first appearance.
func groups(rows []row, key func(row) string) (all [][]int) {
	places := map[string]int{}
	for i, r := range rows {
		k := key(r)
		if _, known := places[k]; !known {
			places[k], all = len(all), append(all, nil)
		}
		all[places[k]] = append(all[places[k]], i)
	}
	return all
}

func byKey(fields []field) func(row) string { return func(r row) string { return r.key(fields) } }

func (p *pipeline) limit(in *stream) *stream { return p.limitBy(in, p.keys(in, true)) }

func (p *pipeline) limitBy(in *stream, keys []field) *stream {
	most, skip := pick(p.dice, 1, 3, 40, 900), pick(p.dice, 0, 0, 1, 7)
	s := p.add("limit", object{"rows": most}, in)
	if s.by(keys); skip > 0 {
		s.options["skip"] = skip
	}
	return s.maps(in, func(_ *world, rows []row) []row {
		seen := map[string]int{}
		return slices.DeleteFunc(rows, func(r row) bool {
			key := r.key(keys)
			seen[key]++
			return seen[key] <= skip || seen[key] > skip+most
		})
	})
}

func (p *pipeline) unique(in *stream) *stream {
	keys := p.keys(in, true)
	s := p.add("unique", object{}, in)
	ignoreCase := p.chance(30)
	if s.by(keys); keys == nil {
		keys = in.fields
	}
	key := byKey(keys)
	if ignoreCase && !s.out.partitioned {
		s.options["ignore_case"], key = true, func(r row) string { return strings.ToLower(r.key(keys)) }
	}
	entered, count := s.out.copy(), p.newField(intType)
	if p.chance(40) {
		s.options["count"], s.out.fields = count.name, append(s.out.fields, count)
		s.startPass(in)
		entered.pass = s.out.pass
	}
	sift := func(w *world, first, repeat func(row)) {
		w.give(entered, w.rows[in], false, entered.pass != in.pass)
		sizes := map[int]int64{}
		for _, group := range groups(w.rows[entered], key) {
			sizes[group[0]] = int64(len(group))
		}
		for i, r := range w.rows[entered] {
			if sizes[i] == 0 {
				repeat(r)
				continue
			}
			first(r)
			w.rows[s.out] = append(w.rows[s.out], r.with(count.name, sizes[i]))
		}
		c := counts{read: len(w.rows[in]), written: len(sizes)}
		if s.options["count"] != nil && s.options["on_duplicate"] == nil { // they live on in the count
			c.merged = c.read - c.written
		}
		w.counts[s.name] = c
	}
	if p.chance(50) {
		s.options["on_duplicate"] = "reject"
		s.onError(entered, withCodes).means(func(w *world, j *judge) { sift(w, j.accept, func(r row) { j.reject(r, "DUPLICATE") }) })
	} else {
		s.means(func(w *world) { sift(w, func(row) {}, func(row) {}) })
	}
	return s.out
}

// order draws sort keys, and returns them with their meaning.
func (p *pipeline) order(fields []field) (keys []string, compareRows func(a, b row) int) {
	type sortKey struct {
		name                              string
		descending, nullsLast, ignoreCase bool
	}
	var drawn []sortKey
	for _, f := range some(p.dice, 3, fields) {
		k := sortKey{f.name, p.chance(40), p.chance(30), f.kind == stringKind && p.chance(30)}
		suffix := func(wanted bool, words string) string { return map[bool]string{true: words}[wanted] }
		drawn = append(drawn, k)
		keys = append(keys, k.name+suffix(k.descending, " desc")+suffix(k.ignoreCase, " ignore_case")+suffix(k.nullsLast, " nulls last"))
	}
	sign := map[bool]int{false: 1, true: -1}
	return keys, func(a, b row) int {
		for _, k := range drawn {
			x, y := a.cells[k.name], b.cells[k.name]
			switch {
			case x == nil && y == nil:
				continue
			case x == nil || y == nil:
				return sign[(x == nil) != k.nullsLast]
			case k.ignoreCase:
				x, y = strings.ToLower(x.(string)), strings.ToLower(y.(string))
			}
			if order := compare(x, y); order != 0 {
				return order * sign[k.descending]
			}
		}
		return 0
	}
}

func (p *pipeline) sort(in *stream) *stream {
	keys, compareRows := p.order(in.fields)
	return p.sortBy(in, keys, compareRows)
}

func (p *pipeline) sortBy(in *stream, keys []string, compareRows func(a, b row) int) *stream {
	s := p.add("sort", object{"by": keys}, in)
	s.startSource(in)
	sorted := s.maps(in, func(_ *world, rows []row) []row { return slices.SortedStableFunc(slices.Values(rows), compareRows) })
	if p.chance(60) {
		return sorted
	}
	s.spread(in)
	return p.add("sorted_merge", object{"by": keys}, sorted).maps(sorted, func(_ *world, rows []row) []row { return rows })
}

func (p *pipeline) sortedMerge(in *stream) *stream {
	inputs := p.alike(in, p.anyStream())
	keys, compareRows := p.order(inputs[0].fields)
	for i := range inputs {
		inputs[i] = p.sortBy(inputs[i], keys, compareRows)
	}
	s := p.add("sorted_merge", object{"by": keys}, inputs...)
	s.startSource(inputs...)
	s.means(func(w *world) {
		rows := slices.Concat(w.rows[inputs[0]], w.rows[inputs[1]])
		slices.SortStableFunc(rows, compareRows)
		s.finish(w, in, len(rows), rows)
	})
	return s.out
}

func (p *pipeline) ifEmpty(in *stream) *stream {
	keepRows, stand := p.chance(80), row{cells: map[string]value{}}
	s := p.add("if_empty", object{"keep_rows": keepRows}, in)
	if f := pick(p.dice, in.fields...); f.kind != decimalKind {
		stand.cells[f.name] = p.scope(nil).constant(f.kind).eval(stand)
		s.options["values"] = object{f.name: f.spell(stand.cells[f.name])}
	}
	s.startSource(in)
	return s.maps(in, func(w *world, rows []row) []row {
		switch {
		case len(rows) == 0:
			w.counts[s.name] = counts{added: 1}
			return s.newRows(w, []row{stand})
		case keepRows:
			return rows
		}
		return nil
	})
}
