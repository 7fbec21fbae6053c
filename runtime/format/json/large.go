package json

import (
	"cmp"
	"io"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

// descent is how far a text that is read in order has come into large parents. A chunk never crosses the start or the
// end of one, so all its records have the same.
type descent struct {
	tape tape
	// open lists the large parents around the current place, from the outside in.
	open []*outer
	// closing says that the current place is the closing bracket of the last one's array.
	closing bool
	// line counts the line feeds before the current place, and begun says that a record has come before it.
	line    int
	begun   bool
	skimmer skimmer
}

// descend is readOn for a text whose parents may be large.
func (k *chunk) descend(t *sequence) {
	d, shape := t.descent, k.Source.shape
	k.firstLine, k.within = d.line, d.open
	if d.closing {
		k.closeParent(t)
	} else {
		t.nesting.parent, t.nesting.large = shape.opener(len(d.open)), shape.large
		t.nesting.inParent = len(d.open) > 0
		k.readOn(t)
		d.begun, d.closing = d.begun || len(k.records) > 0, k.stop == atArrayEnd
		if k.stop != nowhere {
			d.tape.unread(t.carried)
			t.carried, k.Last, k.err = t.carried[:0], false, nil // the tape gives all three again
		}
		if k.stop == atLargeParent {
			k.openParent(t)
		}
	}
	d.line += k.lines
	k.err = cmp.Or(d.tape.spillErr, k.err)
}

// openParent reads a large parent up to its array. If a field may follow that, it looks ahead for the rest.
func (k *chunk) openParent(t *sequence) {
	d, shape := t.descent, k.Source.shape
	depth, o := len(d.open), &outer{line: d.line + k.lines, first: !d.begun}
	atArray := k.skim(d, o, depth)
	d.open, d.begun, t.nesting.last = append(slices.Clip(d.open), o), true, 0
	if !atArray {
		d.closing, o.ended = true, true
		return
	}
	o.text = append(slices.Clone(o.head), ']')
	for range o.routes {
		o.text = append(o.text, '}')
	}
	p := newParser(shape.levels[depth])
	isAbsent := func(slot int) bool { return p.values[slot].kind == absent }
	lacksField := p.parse(value.View(pad(o.text))) && slices.ContainsFunc(p.paths.ofField, isAbsent)
	if !d.tape.canLook() || !lacksField {
		return
	}
	whole := o.clone()
	k.finish(d.skimmer.start(d.tape.ahead()), whole, depth)
	o.text = whole.head
}

// closeParent reads what follows the array of a large parent. The chunk has no elements, but has all of that checked.
func (k *chunk) closeParent(t *sequence) {
	d := t.descent
	depth := len(d.open) - 1
	o := d.open[depth].clone()
	if !o.ended {
		k.finish(d.skimmer.start(&d.tape), o, depth)
		k.giveBack(d)
	}
	if k.failed() {
		k.within = nil
		return
	}
	o.text, k.within = o.head, append(slices.Clip(d.open[:depth]), o)
	k.isEmpty = t.nesting.last == 0
	if k.isEmpty {
		k.buffer = pad(append(k.buffer[:0], o.text...))
	}
	d.open, d.closing, t.nesting.last = d.open[:depth], false, element
}

func (o *outer) clone() *outer {
	c := *o
	c.head, c.routes = slices.Clone(o.head), slices.Clone(o.routes)
	return &c
}

func (s *skimmer) start(from io.Reader) *skimmer {
	*s = skimmer{from: from, buffer: s.buffer[:0], nesting: s.nesting}
	return s
}

// skim reads the members of a parent off the tape, and reports whether it has come to the array.
func (k *chunk) skim(d *descent, o *outer, depth int) bool {
	s := d.skimmer.start(&d.tape)
	atArray, ok := s.members(o, k.Source.shape, depth)
	if !ok {
		k.noteStop(s)
	}
	k.giveBack(d)
	return atArray
}

// finish passes what is left of a parent's array, and reads the members that follow it.
func (k *chunk) finish(s *skimmer, o *outer, depth int) {
	s.pass('[', func([]byte) {})
	o.head = append(o.head, ']')
	again, ok := false, len(s.nesting.open) == 0 && s.problem == ""
	if ok && len(o.routes) > 0 {
		again, ok = s.members(o, k.Source.shape, depth)
	}
	if again {
		s.problem = "the record has the key of " + k.Source.shape.arrayOf(depth) + " more than once"
	}
	if again || !ok {
		k.noteStop(s)
	}
}

// noteStop ends the input where a skimmer could not go on.
func (k *chunk) noteStop(s *skimmer) {
	if s.problem != "" {
		k.fail(k.lines+s.lines, s.problem)
	} else {
		k.err = inputs.Failure(k.Source.Name, s.err)
	}
}

// giveBack leaves the tape where its skimmer is.
func (k *chunk) giveBack(d *descent) {
	d.tape.unread(d.skimmer.buffer[d.skimmer.at:])
	k.lines += d.skimmer.lines
}
