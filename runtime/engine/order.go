package engine

import (
	"cmp"
	"slices"
)

// Join describes the phase of a join or a diff, which then has a say in the order of the phases before it.
type Join struct {
	// Left and Right are the phases that give its two sides.
	Left, Right int
	// DropsRight says that it drops the right rows without a match.
	DropsRight bool
}

// Sized is a [Source] that can tell the bytes of its input before it starts. They are 0 if it does not know them.
type Sized interface {
	Size() int64
}

// orderPhases lets each phase follow those that it needs. Beyond that, a join gets its right side first, so that the
// left rows need not wait for it. But if the right is much the larger, it gets the left first, and then holds only the
// right rows that match. Other phases keep their order.
//
// The order depends only on the definition and on the sizes of the files.
func (r *Run) orderPhases() (ordered []*Phase) {
	o := &ordering{phases: r.Phases, before: make([][]int, len(r.Phases)), sizes: map[int]int64{}}
	for i, p := range r.Phases {
		o.before[i] = p.sortedNeeds()
	}
	for _, p := range r.Phases {
		if p.Join != nil {
			o.arrange(p)
		}
	}
	o.vouchersFirst()
	o.walk(func(i int) { ordered = append(ordered, r.Phases[i]) }, indexes(len(r.Phases))...)
	return ordered
}

// Sides is what the sizes of their files say about those of a join.
type Sides struct {
	// LeftFirst says that the join would have its left side first, if it could.
	LeftFirst bool
	// RightBytes is 0 if it is not known.
	RightBytes int64
}

// SidesOf returns those of the join that is a source.
func (r *Run) SidesOf(source Source) Sides {
	if at := slices.IndexFunc(r.Phases, func(p *Phase) bool { return p.Source == source }); at >= 0 {
		return r.Phases[at].sides
	}
	return Sides{}
}

// sortedNeeds keeps the order of the list, which the optimiser may change, from having a say.
func (p *Phase) sortedNeeds() []int { return slices.Sorted(slices.Values(p.Needs)) }

type ordering struct {
	phases []*Phase
	// before lists what each phase is to follow. It has no cycle.
	before [][]int
	sizes  map[int]int64
}

func (o *ordering) arrange(p *Phase) {
	const muchLarger = 2
	join := p.Join
	if join.DropsRight {
		p.sides.RightBytes = o.size(join.Right)
	}
	if join.DropsRight && o.size(join.Left) > 0 && o.size(join.Right) > muchLarger*o.likelySize(join.Left) {
		p.sides.LeftFirst = true
		o.putBefore(join.Left, join.Right)
		return
	}
	// Rows go through a chain of joins only if all that the chain needs comes before its start.
	for at := join.Left; ; at = o.phases[at].Join.Left {
		for _, needed := range p.sortedNeeds() {
			if needed != join.Left {
				o.putBefore(needed, at)
			}
		}
		if o.phases[at].Join == nil {
			return
		}
	}
}

// likelySize is size, less what filters are likely to have dropped if the phase is a join that holds its larger side.
// The rows of that side wait anyway, so little is lost if they prove to be many.
func (o *ordering) likelySize(phase int) int64 {
	const keepsOneIn = 4
	size, p := o.size(phase), o.phases[phase]
	if !p.sides.LeftFirst {
		return size
	}
	for _, side := range []int{p.Join.Left, p.Join.Right} {
		if o.phases[side].Filters {
			size /= keepsOneIn
		}
	}
	return size
}

// vouchersFirst grants what phases prefer. Of two that would each follow the other, the larger does.
func (o *ordering) vouchersFirst() {
	wishing := slices.DeleteFunc(slices.Clone(o.phases), func(p *Phase) bool { return p.Prefers == nil })
	slices.SortStableFunc(wishing, func(a, b *Phase) int { return cmp.Compare(o.size(b.Number), o.size(a.Number)) })
	for _, p := range wishing {
		for _, voucher := range p.Prefers {
			o.putBefore(voucher, p.firstLeft().Number)
		}
	}
}

// firstLeft returns the phase at the start of the chain of joins that leads to this one, which may be itself.
func (p *Phase) firstLeft() *Phase {
	for p.Join != nil {
		p = p.run.Phases[p.Join.Left]
	}
	return p
}

// putBefore does nothing if the opposite order has been decided.
func (o *ordering) putBefore(first, then int) {
	waits := false
	o.walk(func(i int) { waits = waits || i == then }, first)
	if !waits {
		o.before[then] = append(o.before[then], first)
	}
}

// walk visits some phases and all that they follow, each once and after those that it follows.
func (o *ordering) walk(visit func(phase int), phases ...int) {
	seen := make([]bool, len(o.phases))
	var reach func(phases []int)
	reach = func(phases []int) {
		for _, i := range phases {
			if !seen[i] {
				seen[i] = true
				reach(o.before[i])
				visit(i)
			}
		}
	}
	reach(phases)
}

// size returns the bytes of the files that a phase's rows come from, or 0 if they are not known.
func (o *ordering) size(phase int) int64 {
	size, known := o.sizes[phase]
	if known {
		return size
	}
	p := o.phases[phase]
	switch source, sized := p.Source.(Sized); {
	case sized:
		size = source.Size()
	case p.Join != nil && o.size(p.Join.Left) > 0 && o.size(p.Join.Right) > 0:
		size = o.size(p.Join.Left) + o.size(p.Join.Right)
	case p.Join == nil && len(p.Needs) > 0 && o.phases[p.Needs[0]].fills(p.Source): // a group or a sort
		size = o.size(p.Needs[0])
	}
	o.sizes[phase] = size
	return size
}

func (p *Phase) fills(source Source) bool {
	return slices.ContainsFunc(p.Targets, func(output Output) bool {
		target, isSource := output.Target.(Source)
		return isSource && target == source
	})
}

func indexes(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// turn returns how many phases run before this one.
func (p *Phase) turn() int { return slices.Index(p.run.order, p) }
