package proof

import (
	"slices"
	"strconv"
)

// pairing is the keys and the taken fields of a step with two sides.
type pairing struct {
	ours, theirs []field
	taken, from  []field
	nullsMatch   bool
	// asOf is nil unless a lookup goes by time.
	asOf *asOf
}

// pair draws keys, and returns false if the sides have no type in common. Loose also pairs ints and decimals.
func (p *pipeline) pair(in, side *stream, loose bool) (k pairing, ok bool) {
	for _, ours := range some(p.dice, 2, in.fields) {
		fitting := ofKind(side.fields, ours.kind)
		switch {
		case slices.Contains(fitting, ours) && p.chance(70):
			fitting = []field{ours}
		case loose && (ours.kind == intKind || ours.kind == decimalKind):
			fitting = ofKind(side.fields, intKind, decimalKind)
		case ours.kind == decimalKind:
			fitting = nil
		}
		if len(fitting) == 0 {
			continue
		}
		if theirs := pick(p.dice, fitting...); !slices.Contains(k.theirs, theirs) {
			k.ours, k.theirs = append(k.ours, ours), append(k.theirs, theirs)
		}
	}
	return k, k.ours != nil
}

func pairs(here, there []field) (list []object) {
	for i := range here {
		list = append(list, object{here[i].name: there[i].name})
	}
	return list
}

// take completes a pairing, and puts it into the step.
func (s *step) take(k *pairing, side *stream) {
	k.from, k.nullsMatch, side.consumed = some(s.dice, 3, side.fields), s.chance(30), true
	for _, f := range k.from {
		k.taken = append(k.taken, s.newField(f.typ))
	}
	s.out.fields = append(s.out.fields, k.taken...)
	s.options["source"], s.options["nulls_match"] = side.step, k.nullsMatch
	s.options["keys"], s.options["take"] = pairs(k.ours, k.theirs), pairs(k.taken, k.from)
}

// index returns a function that finds the partners of a row.
func (k *pairing) index(side []row) func(row) []int {
	places := map[string][]int{}
	for i, r := range side {
		if key := r.key(k.theirs); k.nullsMatch || !r.hasNull(k.theirs) {
			places[key] = append(places[key], i)
		}
	}
	return func(r row) []int { return places[r.key(k.ours)] }
}

func copyCells(to row, here []field, from row, there []field) row {
	for i := range here {
		to = to.with(here[i].name, from.cells[there[i].name])
	}
	return to
}

func (p *pipeline) lookup(in *stream) *stream {
	side := p.anyStream()
	k, ok := p.pair(in, side, true)
	if !ok {
		return p.lookupOwnGroup(in)
	}
	return p.lookupIn(in, side, k, pick(p.dice, "first", "last"))
}

func (p *pipeline) lookupOwnGroup(in *stream) *stream {
	keys := p.keys(in, false)
	table := p.groupBy(in, keys)
	if p.chance(30) && !in.rejects {
		table = p.repeatSome(table)
	}
	return p.lookupIn(in, table, pairing{ours: keys, theirs: keys}, "fail")
}

// repeatSome gives the first rows twice in some trials.
func (p *pipeline) repeatSome(in *stream) *stream {
	s := p.add("limit", object{}, in)
	repeats := s.param("rows", 0)
	s.options["rows"] = placeholder(repeats)
	p.limits = append(p.limits, func(d dice, rows int) map[string]string {
		return map[string]string{repeats: strconv.Itoa(d.IntN(1 + rows))}
	})
	firsts := s.maps(in, func(w *world, rows []row) []row { return rows[:min(len(rows), w.setting(repeats))] })
	return p.mergeStep([]*stream{in, firsts}).out
}

func (p *pipeline) lookupIn(in, side *stream, k pairing, onDuplicate string) *stream {
	policy := pick(p.dice, [2]string{"reject", "keep"}, [2]string{"reject", "keep"}, [2]string{"keep", "keep"}, [2]string{"keep", "keep"},
		[2]string{"drop", "keep"}, [2]string{"keep", "reject"}, [2]string{"keep", "drop"})
	s := p.add("lookup", object{"on_miss": policy[0], "on_match": policy[1], "on_duplicate": onDuplicate}, in)
	s.spread(in)
	s.take(&k, side)
	k.asOf.declare(s)
	defaults := row{cells: map[string]value{}}
	if f := k.from[0]; policy[0] == "keep" && f.kind != decimalKind && p.chance(50) {
		defaults.cells[f.name] = p.scope(nil).constant(f.kind).eval(defaults)
		s.options["defaults"] = object{k.taken[0].name: f.spell(defaults.cells[f.name])}
	}
	entered := s.consult(in, side)
	s.onError(entered, withCodes).means(func(w *world, judge *judge) {
		w.give(entered, w.rows[in], false, entered.pass != in.pass)
		find := k.index(w.rows[side])
		if onDuplicate == "fail" && slices.ContainsFunc(w.rows[side], func(r row) bool { return len(find(r)) > 1 }) {
			w.events = append(w.events, event{pass: side.pass, at: endOfInput, step: s.name, kind: "bad_input"})
		}
		for _, r := range w.rows[entered] {
			match, action, code := defaults, policy[0], "NO_MATCH"
			found := k.asOf.latest(r, w.rows[side], find(r))
			if found != nil && onDuplicate == "last" {
				found = found[len(found)-1:]
			}
			if found != nil && !k.asOf.hasEnded(r, w.rows[side][found[0]]) {
				match, action, code = w.rows[side][found[0]], policy[1], "MATCH"
			}
			if action == "reject" {
				judge.reject(r, code)
				continue
			}
			if judge.accept(r); action == "keep" {
				w.rows[s.out] = append(w.rows[s.out], copyCells(r, k.taken, match, k.from))
			}
		}
	})
	return s.out
}

// consult makes the step wait for a table, and returns its input as it is then.
func (s *step) consult(in, table *stream) *stream {
	if table.consumed = true; table.pass == in.pass || table.pass.follows(in.pass) {
		s.startPass(in)
	}
	s.out.pass.after = append(s.out.pass.after, table.pass)
	entered := in.copy()
	entered.pass = s.out.pass
	return entered
}

// outerJoin calls pair for each left row in order, with its partners in order, and then for the right rows that had
// none. It counts each side, of which the rows that are missing here were rejected.
func (s *step) outerJoin(w *world, k pairing, read [2]int, left, right []row, pair func(left, right *row)) {
	find, matched := k.index(right), map[int]bool{}
	var c counts
	var pairs, matchedLeft int
	for i := range left {
		partners := find(left[i])
		pairs += len(partners)
		if pairs > maxRows {
			panic(outOfBounds{})
		}
		if partners == nil {
			pair(&left[i], nil)
			continue
		}
		// The first pair of a key merges two rows, and a pair of two rows that have both been used is added.
		matchedLeft++
		if matched[partners[0]] {
			c.added += len(partners) - 1
		} else {
			c.merged++
		}
		for _, j := range partners {
			matched[j] = true
			pair(&left[i], &right[j])
		}
	}
	for j := range right {
		if !matched[j] {
			pair(nil, &right[j])
		}
	}
	w.counts[s.name] = c
	w.sides[s.name] = [2][4]int{
		{read[0], read[0] - len(left), matchedLeft, len(left) - matchedLeft},
		{read[1], read[1] - len(right), len(matched), len(right) - len(matched)},
	}
}

func (p *pipeline) join(in *stream) *stream { return p.joinWith(in, p.anyStream()) }

func (p *pipeline) joinWith(in, side *stream) *stream {
	k, ok := p.pair(in, side, false)
	if !ok {
		if !slices.Contains(p.streams, side) {
			p.offer(side)
		}
		return p.lookupOwnGroup(in)
	}
	kind := pick(p.dice, "inner", "inner", "inner", "left", "right", "full")
	s := p.add("join", object{"type": kind}, in)
	if s.take(&k, side); !in.partitioned {
		s.partition(k.ours)
	}
	s.startSource(in, side)
	s.means(func(w *world) {
		var rows []row
		read := [2]int{len(w.rows[in]), len(w.rows[side])}
		s.outerJoin(w, k, read, w.rows[in], w.rows[side], func(left, right *row) {
			switch {
			case left != nil && right != nil:
				rows = append(rows, copyCells(*left, k.taken, *right, k.from))
			case left != nil && (kind == "left" || kind == "full"):
				rows = append(rows, copyCells(*left, k.taken, row{}, k.from))
			case right != nil && (kind == "right" || kind == "full"):
				rows = append(rows, copyCells(copyCells(row{cells: map[string]value{}}, k.ours, *right, k.theirs), k.taken, *right, k.from))
			}
		})
		s.finish(w, in, read[0]+read[1], s.newRows(w, rows))
	})
	return s.out
}

func (p *pipeline) diff(in *stream) *stream {
	sides := p.alike(in, p.anyStream())
	keys := p.keys(sides[0], false)
	now, before, flag := sides[0], sides[1], p.newField(stringType)
	s := p.add("diff", object{"source": before.step, "keys": names(keys), "flag": flag.name}, now)
	compared := slices.DeleteFunc(slices.Clone(now.fields), func(f field) bool { return slices.Contains(keys, f) })
	if len(compared) > 0 && p.chance(70) {
		compared = some(p.dice, 2, compared)
		s.options["compare"] = names(compared)
	}
	s.partition(keys)
	s.startSource(now, before)
	s.out.fields = append(s.out.fields, flag)
	s.onError(now, onTwoSides).means(func(w *world, judge *judge) {
		firsts := func(side *stream) []row {
			seen := map[string]bool{}
			return slices.DeleteFunc(slices.Clone(w.rows[side]), func(r row) bool {
				repeated := seen[r.key(keys)]
				if seen[r.key(keys)] = true; repeated {
					judge.reject(r, "DUPLICATE")
				}
				return repeated
			})
		}
		var rows []row
		k, read := pairing{ours: keys, theirs: keys, nullsMatch: true}, [2]int{len(w.rows[now]), len(w.rows[before])}
		s.outerJoin(w, k, read, firsts(now), firsts(before), func(left, right *row) {
			switch {
			case left == nil:
				rows = append(rows, row{cells: right.cells}.with(flag.name, "deleted"))
			case right == nil:
				rows = append(rows, left.with(flag.name, "new"))
			case left.key(compared) == right.key(compared):
				rows = append(rows, left.with(flag.name, "identical"))
			default:
				rows = append(rows, left.with(flag.name, "changed"))
			}
		})
		s.finish(w, now, read[0]+read[1], s.newRows(w, rows))
	})
	return s.out
}
