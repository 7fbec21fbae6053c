package proof

import (
	"slices"
	"strings"
	"unicode/utf8"
)

func (p *pipeline) keep(in *stream, fields []field) *stream {
	s := p.add("select", object{"keep": names(fields)}, in)
	s.out.fields = slices.Clip(fields)
	return s.maps(in, func(_ *world, rows []row) []row { return rows })
}

type assignment struct {
	field
	value expr
}

func (p *pipeline) compute(in *stream) *stream {
	fields := slices.Clone(in.fields)
	var entries []assignment
	for range 1 + p.IntN(3) {
		scope := p.scope(fields)
		x := scope.risky(scope.anyKind(), p.IntN(3))
		if p.chance(10) {
			x = expr{"row_number()", intType, func(r row) value { return r.cells["row_number()"] }}
		}
		f := pick(p.dice, in.fields...)
		if f.typ != x.typ || f.kind == decimalKind || slices.ContainsFunc(entries, func(a assignment) bool { return a.field == f }) {
			f = p.newField(x.typ)
			fields = append(fields, f)
		}
		entries = append(entries, assignment{f, x})
	}
	s := p.assign(in, entries)
	s.out.fields = fields
	s.onError(in, withoutCodes).means(func(w *world, judge *judge) {
		for i, r := range w.rows[in] {
			if computed, ok := assigned(r.with("row_number()", int64(i+1)), entries); ok {
				w.rows[s.out] = append(w.rows[s.out], computed)
				judge.accept(r)
			} else {
				judge.reject(r, "")
			}
		}
	})
	return s.out
}

func (p *pipeline) assign(in *stream, entries []assignment) *step {
	var list []object
	for _, entry := range entries {
		list = append(list, object{entry.name: entry.value.text})
	}
	s := p.add("compute", nil, in)
	s.definition["compute"] = list
	s.spread(in)
	return s
}

func assigned(r row, entries []assignment) (result row, ok bool) {
	for _, entry := range entries {
		v := entry.value.eval(r)
		if failed(v) {
			return r, false
		}
		r = r.with(entry.name, v)
	}
	return r, true
}

// copyNumber shows which copy or partition handles each row.
func (p *pipeline) copyNumber(in *stream) *stream {
	number, keys := p.newField(intType), ofKind(in.fields, intKind)
	s := p.add("compute", object{number.name: "copy_nr()"}, in)
	s.out.fields = append(s.out.fields, number)
	copyOf := func(i int, _ row) value { return int64(i % 3) }
	if len(keys) == 0 || p.chance(50) {
		s.definition["copies"] = 3
	} else {
		key := pick(p.dice, keys...).name
		s.options[number.name] = key + " == null ? null : partition_nr()"
		s.definition["partition"], s.out.partitioned = object{"schema": "named", "by": key}, true
		copyOf = func(_ int, r row) value {
			if n, ok := r.cells[key].(int64); ok {
				return max(n%3, -n%3)
			}
			return nil
		}
	}
	return s.maps(in, func(_ *world, rows []row) []row {
		for i, r := range rows {
			rows[i] = r.with(number.name, copyOf(i, r))
		}
		return rows
	})
}

func (p *pipeline) filter(in *stream) *stream {
	passed, others := p.split(in, p.chance(50))
	if others != nil {
		p.offer(others)
	}
	return passed
}

func (p *pipeline) split(in *stream, hasElse bool) (passed, others *stream) {
	where := p.scope(in.fields).risky(boolKind, 2)
	s := p.add("filter", object{"where": where.text}, in)
	s.spread(in)
	if hasElse {
		others = s.target()
		s.options["else"] = others.step
	}
	s.route(in, []expr{where}, []*stream{s.out, others})
	return s.out, others
}

func (p *pipeline) switchCases(in *stream) *stream {
	s := p.add("switch", object{}, in)
	s.spread(in)
	var conditions []expr
	var targets []*stream
	var cases []object
	for i := range 1 + p.IntN(3) {
		conditions, targets = append(conditions, p.scope(in.fields).risky(boolKind, 1)), append(targets, p.offer(s.target()))
		cases = append(cases, object{"when": conditions[i].text, "to": targets[i].step})
	}
	s.options["cases"] = cases
	s.route(in, conditions, append(targets, s.out))
	return s.out
}

// route sends each row to the target of the first condition that it meets, or else to the last, which may be nil.
func (s *step) route(in *stream, conditions []expr, targets []*stream) {
	s.onError(in, withoutCodes).means(func(w *world, judge *judge) {
		written := 0
		for _, r := range w.rows[in] {
			var v value
			i := slices.IndexFunc(conditions, func(c expr) bool { v = c.eval(r); return v == true || failed(v) })
			if failed(v) {
				judge.reject(r, "")
				continue
			}
			judge.accept(r)
			if to := targets[(i+len(targets))%len(targets)]; to != nil {
				w.rows[to] = append(w.rows[to], r)
				written++
			}
		}
		w.counts[s.name] = counts{read: len(w.rows[in]), written: written}
	})
}

func (p *pipeline) validate(in *stream) *stream {
	var rules []object
	var breaks []func(row) bool
	for i := range 1 + p.IntN(3) {
		f, bound := pick(p.dice, in.fields...), p.IntN(10)
		rule, broken := object{"field": f.name, "required": true}, func(r row) bool { return r.cells[f.name] == nil }
		switch {
		case p.chance(25):
		case f.kind == stringKind:
			rule = object{"field": f.name, "max_length": 2 * bound}
			broken = func(r row) bool { return utf8.RuneCountInString(f.spell(r.cells[f.name])) > 2*bound }
		case f.kind == intKind:
			rule = object{"field": f.name, "min": f.spell(bound - 3)}
			broken = func(r row) bool { return r.cells[f.name] != nil && r.cells[f.name].(int64) < int64(bound-3) }
		default:
			holds := p.scope(in.fields).safe(boolKind, 2)
			rule, broken = object{"assert": holds.text}, func(r row) bool { return holds.eval(r) == false }
		}
		rule["code"] = "R" + intType.spell(i)
		rules, breaks = append(rules, rule), append(breaks, broken)
	}
	report, style := pick(p.dice, "first", "all", "concatenate"), withCodes
	if report == "all" && p.shared {
		report = "first"
	} else if report == "all" {
		style = withEachCode
	}
	side := p.anyStream()
	s := p.add("validate", object{"rules": rules, "report": report}, in)
	s.spread(in)
	entered := in.copy()
	k, listed := p.pair(in, side, true)
	if listed = listed && p.chance(40); listed {
		k.ours, k.theirs, entered = k.ours[:1], k.theirs[:1], s.consult(in, side)
		s.options["rules"] = append(rules, object{"field": k.ours[0].name, "one_of": object{"source": side.step, "field": k.theirs[0].name}})
	}
	s.onError(entered, style).means(func(w *world, judge *judge) {
		w.give(entered, w.rows[in], false, entered.pass != in.pass)
		find := k.index(w.rows[side])
		for _, r := range w.rows[entered] {
			var codes []string
			for i, broken := range breaks {
				if broken(r) {
					codes = append(codes, rules[i]["code"].(string))
				}
			}
			if listed && !r.hasNull(k.ours) && find(r) == nil {
				codes = append(codes, "ONE_OF")
			}
			switch {
			case codes == nil:
				w.rows[s.out] = append(w.rows[s.out], r)
				judge.accept(r)
			case report == "first":
				judge.reject(r, codes[0])
			case report == "all":
				judge.reject(r, codes...)
			default:
				judge.reject(r, strings.Join(codes, "; "))
			}
		}
	})
	return s.out
}

func (p *pipeline) explode(in *stream) *stream {
	texts := ofKind(in.fields, stringKind)
	if len(texts) == 0 {
		return p.compute(in)
	}
	if p.chance(25) {
		return p.explodeArray(in, pick(p.dice, texts...))
	}
	text, number, separator := pick(p.dice, texts...), p.newField(intType), pick(p.dice, "|", "|", "e")
	s := p.add("explode", object{"field": text.name, "separator": separator, "number": number.name}, in)
	s.spread(in)
	into := text
	if p.chance(50) {
		into = p.newField(stringType)
		s.options["into"], s.out.fields = into.name, append(s.out.fields, into)
	}
	s.out.fields, s.out.levels = append(s.out.fields, number), append(s.out.levels, s.name)
	return s.maps(in, func(w *world, rows []row) (pieces []row) {
		for _, r := range rows {
			for i, piece := range strings.Split(text.spell(r.cells[text.name]), separator) {
				r := r.with(into.name, nil)
				if r.cells[number.name] = int64(i + 1); strings.TrimSpace(piece) != "" {
					r.cells[into.name] = strings.TrimSpace(piece)
				}
				pieces = append(pieces, r)
			}
			if len(pieces) > maxRows {
				panic(outOfBounds{})
			}
		}
		w.counts[s.name] = counts{added: len(pieces) - len(rows)}
		return pieces
	})
}

// explodeArray makes a JSON array of a text and a null, and takes it apart again. A null text gives no array.
func (p *pipeline) explodeArray(in *stream, text field) *stream {
	array, number := p.newField(stringType), p.newField(intType)
	entries := []assignment{{array, expr{`"[" + json_string(` + text.name + `) + ", null]"`, stringType, func(r row) value {
		if r.cells[text.name] == nil {
			return nil
		}
		return "[" + jsonString(r.cells[text.name].(string)) + ", null]"
	}}}}
	made := p.assign(in, entries)
	made.out.fields = append(slices.Clone(in.fields), array)
	arrays := made.maps(in, func(_ *world, rows []row) (computed []row) {
		for _, r := range rows {
			r, _ = assigned(r, entries)
			computed = append(computed, r)
		}
		return computed
	})

	s := p.add("explode", object{"field": array.name, "json": true, "number": number.name}, arrays)
	s.spread(arrays)
	s.out.fields, s.out.levels = append(s.out.fields, number), append(s.out.levels, s.name)
	return s.maps(arrays, func(w *world, rows []row) (pieces []row) {
		for _, r := range rows {
			pieces = append(pieces, r.with(array.name, r.cells[text.name]).with(number.name, int64(1)))
			if r.cells[text.name] != nil {
				pieces = append(pieces, r.with(array.name, nil).with(number.name, int64(2)))
			}
		}
		if len(pieces) > maxRows {
			panic(outOfBounds{})
		}
		w.counts[s.name] = counts{added: len(pieces) - len(rows)}
		return pieces
	})
}
