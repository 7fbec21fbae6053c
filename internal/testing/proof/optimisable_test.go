package proof

// These draw steps in the arrangements that the optimiser rewrites, which chance alone would seldom bring together.

// heldThenFiltered draws some steps that hold rows, and a filter that might come before them.
func (p *pipeline) heldThenFiltered(in *stream) *stream {
	for range 1 + p.IntN(3) {
		in = pick(p.dice, (*pipeline).joinNew, (*pipeline).joinNew, (*pipeline).join, (*pipeline).lookup, (*pipeline).sort,
			(*pipeline).group)(p, in)
	}
	for range pick(p.dice, 0, 1, 2) {
		in = p.lookupNew(in)
	}
	return p.plainFilter(in)
}

// joinNew joins with the rows of a file of their own, so that either side can come first.
func (p *pipeline) joinNew(in *stream) *stream { return p.joinWith(in, p.read()) }

// joinedThenCounted draws a join that may run ahead, and a step that must remember its rows until the join's turn.
func (p *pipeline) joinedThenCounted(in *stream) *stream {
	return pick(p.dice, (*pipeline).limit, (*pipeline).limitAll, (*pipeline).unique)(p, p.joinNew(in))
}

// lookupNew looks rows up in a file of its own, which can be read before they are joined.
func (p *pipeline) lookupNew(in *stream) *stream {
	side := p.read()
	if k, ok := p.pair(in, side, true); ok {
		return p.lookupIn(in, side, k, "first")
	}
	p.offer(side)
	return in
}

// plainFilter draws a filter that cannot fail, and that mostly compares fields with constants.
func (p *pipeline) plainFilter(in *stream) *stream {
	where := p.scope(in.fields).plainCondition(2)
	s := p.add("filter", object{"where": where.text}, in)
	return s.maps(in, func(_ *world, rows []row) (kept []row) {
		for _, r := range rows {
			if where.eval(r) == true {
				kept = append(kept, r)
			}
		}
		return kept
	})
}

func (s scope) plainCondition(depth int) expr {
	f := pick(s.dice, s.fields...)
	switch n := s.IntN(10); {
	case n < 4 && depth > 0:
		return logic(pick(s.dice, "and", "and", "or"), s.plainCondition(depth-1), s.plainCondition(depth-1))
	case n == 4 && depth > 0:
		return not(s.plainCondition(depth - 1))
	case n == 5 || f.kind == boolKind:
		return s.safe(boolKind, 1)
	case n == 6:
		return among(f.expr(), s.constant(f.kind), s.constant(f.kind))
	}
	return comparison(f.expr(), pick(s.dice, "<", "<=", ">", ">=", "!=", "=="), s.constant(f.kind))
}

// ranked draws a sort of which only the first rows are wanted.
func (p *pipeline) ranked(in *stream) *stream {
	return pick(p.dice, (*pipeline).limit, (*pipeline).limitAll, (*pipeline).unique)(p, p.sort(in))
}

func (p *pipeline) limitAll(in *stream) *stream { return p.limitBy(in, nil) }

// computedThenLimited draws some row steps, and a limit that might come before them.
func (p *pipeline) computedThenLimited(in *stream) *stream {
	for range 1 + p.IntN(3) {
		in = pick(p.dice, (*pipeline).compute, (*pipeline).compute, (*pipeline).lookupNew,
			(*pipeline).plainFilter)(p, in)
	}
	return p.limitAll(in)
}
