package plan

import "slices"

// Walk visits a flow and every flow that its rows can reach within the loop.
func (f *Flow) Walk(visit func(*Flow)) {
	visit(f)
	for _, op := range f.Ops {
		switch op := op.(type) {
		case *Divert:
			op.To.Walk(visit)
		case *Drain:
			op.Body.Walk(visit)
		case *Guard:
			if op.Rejects != nil {
				op.Rejects.Walk(visit)
			}
		}
	}
	for _, next := range f.Next {
		next.Walk(visit)
	}
}

// Steps returns the steps that are fused in the loop, in the order of the definition.
func (l *Loop) Steps() (steps []int) {
	l.Body.Walk(func(f *Flow) { steps = append(steps, f.Step) })
	slices.Sort(steps)
	return slices.Compact(steps)
}
