package proof

// asOf is the fields by which a lookup goes by time. Its methods do nothing if it is nil.
type asOf struct {
	ours, theirs field
	// until has no name if the matches do not end.
	until field
}

func (p *pipeline) lookupAsOf(in *stream) *stream {
	side := p.anyStream()
	kinds := pick(p.dice, []kind{dateKind}, []kind{timestampKind}, []kind{floatKind}, []kind{intKind, decimalKind})
	ours, theirs := ofKind(in.fields, kinds...), ofKind(side.fields, kinds...)
	if len(ours) == 0 || len(theirs) == 0 {
		return p.lookupOwnGroup(in)
	}
	var k pairing
	if p.chance(70) {
		k, _ = p.pair(in, side, true)
	}
	k.asOf = &asOf{ours: pick(p.dice, ours...), theirs: pick(p.dice, theirs...)}
	if end := pick(p.dice, theirs...); end != k.asOf.theirs || p.chance(10) {
		k.asOf.until = end
	}
	return p.lookupIn(in, side, k, pick(p.dice, "first", "last"))
}

func (a *asOf) declare(s *step) {
	if a == nil {
		return
	}
	s.options["as_of"] = object{a.ours.name: a.theirs.name}
	if a.until.name != "" {
		s.options["until"] = a.until.name
	}
	if len(s.options["keys"].([]object)) == 0 {
		delete(s.options, "keys")
	}
}

// latest returns those of a row's partners that have the last time at or before its own.
func (a *asOf) latest(r row, side []row, partners []int) (last []int) {
	if a == nil {
		return partners
	}
	for _, j := range partners {
		switch ours, theirs := r.cells[a.ours.name], side[j].cells[a.theirs.name]; {
		case ours == nil || theirs == nil || compare(theirs, ours) > 0:
		case last == nil || compare(theirs, side[last[0]].cells[a.theirs.name]) > 0:
			last = []int{j}
		case compare(theirs, side[last[0]].cells[a.theirs.name]) == 0:
			last = append(last, j)
		}
	}
	return last
}

func (a *asOf) hasEnded(r, match row) bool {
	return a != nil && match.cells[a.until.name] != nil &&
		compare(match.cells[a.until.name], r.cells[a.ours.name]) <= 0
}
