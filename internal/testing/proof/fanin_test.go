package proof

import (
	"cmp"
	"slices"
)

// diamond splits a stream, sends one branch through any step, and joins them again.
func (p *pipeline) diamond(in *stream) *stream {
	one, other := in, in
	if p.chance(50) {
		one, other = p.split(in, true)
	}
	return p.merge(p.alike(pick(p.dice, branchKinds...)(p, one), other))
}

var branchKinds = []func(*pipeline, *stream) *stream{
	(*pipeline).compute, (*pipeline).explode, (*pipeline).unique, (*pipeline).limit, (*pipeline).sort, (*pipeline).window, (*pipeline).lookupOwnGroup,
}

func (p *pipeline) fanIn(in *stream) *stream {
	inputs := []*stream{in}
	for range 1 + p.IntN(2) {
		inputs = append(inputs, p.anyStream())
	}
	return p.merge(p.alike(inputs...))
}

// alike gives streams the fields of the first, in any order, and shuffles them.
func (p *pipeline) alike(inputs ...*stream) []*stream {
	// A decimal that is computed would differ in precision, and rejects of different types are united as text.
	wanted := slices.DeleteFunc(slices.Clone(inputs[0].fields), func(f field) bool {
		return f.kind == decimalKind && slices.ContainsFunc(inputs, func(in *stream) bool { return !slices.Contains(in.fields, f) })
	})
	if len(wanted) == 0 {
		wanted = []field{p.newField(intType)}
	}
	for i, in := range inputs {
		var entries []assignment
		for _, f := range wanted {
			if !slices.Contains(in.fields, f) {
				unchanged := slices.DeleteFunc(slices.Clone(in.fields), func(old field) bool {
					return slices.ContainsFunc(entries, func(a assignment) bool { return a.name == old.name })
				})
				value := p.scope(nil).constant(f.kind)
				if len(unchanged) > 0 {
					value = p.scope(unchanged).safe(f.kind, 0)
				}
				entries = append(entries, assignment{f, value})
			}
		}
		if entries != nil {
			in = p.assign(in, entries).maps(in, func(_ *world, rows []row) []row {
				for i := range rows {
					rows[i], _ = assigned(rows[i], entries)
				}
				return rows
			})
		}
		p.Shuffle(len(wanted), func(i, j int) { wanted[i], wanted[j] = wanted[j], wanted[i] })
		inputs[i] = p.keep(in, slices.Clone(wanted))
	}
	p.Shuffle(len(inputs), func(i, j int) { inputs[i], inputs[j] = inputs[j], inputs[i] })
	return inputs
}

// merge joins streams, in a step of its own or at the entrance of one that does more.
func (p *pipeline) merge(inputs []*stream) *stream {
	s := p.mergeStep(inputs)
	if p.chance(40) {
		return s.out
	}
	s.out.parts, s.out.partitioned = s.definition["from"].([]string), false
	clear(s.definition)
	return pick(p.dice, (*pipeline).compute, (*pipeline).validate, (*pipeline).filter, (*pipeline).abort, (*pipeline).unique, (*pipeline).group)(p, s.out)
}

// mergeStep puts rows of one source in its order, with ties in the order of the inputs, and sources one after another.
func (p *pipeline) mergeStep(inputs []*stream) *step {
	s := p.add("pass", object{}, inputs...)
	s.spread(inputs[0])
	source, shared := map[string]int{}, map[string][]string{}
	for i, in := range slices.Backward(inputs) {
		name := in.levels[0]
		if source[name] = i; shared[name] == nil {
			shared[name] = in.levels
		}
		shared[name] = slices.DeleteFunc(slices.Clone(shared[name]), func(level string) bool { return !slices.Contains(in.levels, level) })
	}
	s.startSource(inputs...)
	if len(source) == 1 {
		s.out.levels = slices.Concat(shared[inputs[0].levels[0]], s.out.levels)
	}
	if !slices.ContainsFunc(inputs, func(in *stream) bool { return in.pass != inputs[0].pass }) {
		s.out.pass = inputs[0].pass
	}
	s.means(func(w *world) {
		type placed struct {
			row
			source int
		}
		var all []placed
		for _, in := range inputs {
			for _, r := range w.rows[in] {
				r.position = r.position[:len(shared[in.levels[0]])]
				all = append(all, placed{r, source[in.levels[0]]})
			}
		}
		slices.SortStableFunc(all, func(a, b placed) int { return cmp.Or(a.source-b.source, slices.Compare(a.position, b.position)) })
		rows := make([]row, len(all))
		for i := range all {
			rows[i] = all[i].row
		}
		s.finish(w, inputs[0], len(rows), rows)
	})
	return s
}
