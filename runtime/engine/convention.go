package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/value"
)

// No column is read under two conventions, such as a decimal point and a decimal comma. An example is the first value
// of a column to show one. Each worker notes its own first, which costs nothing once it has, and the judge keeps the
// earliest, since it takes blocks in order.

// Example is the first value to show a convention, in the column or conversion that has a slot.
type Example struct {
	Slot       int              `json:"slot"`
	Field      string           `json:"field"`
	Convention value.Convention `json:"convention"`
	File       string           `json:"file"`
	Line       int64            `json:"line"`
}

// sighting is an example in the current block, whose file and line are not yet worked out.
type sighting struct {
	// The columns of the source have the even slots, and the conversions of the loops the odd ones.
	row, slot  int
	field      string
	convention value.Convention
}

// observations is what a block has found out about its source, beyond the rows. It outlasts a replay.
type observations struct {
	// row is the one that the source's cursor is at.
	row       int
	sightings []sighting
	// shown holds the conventions that each slot has shown in any block of this worker.
	shown []value.Convention
	// refusal, if set, ends the input before the row refusedAt.
	refusal   error
	refusedAt int
}

// At tells the block which row the source's cursor has moved to, for [Block.Show] and [Block.Refuse].
func (b *Block) At(row int) { b.observed.row = row }

// Shown returns the conventions that a column of the source has shown to this worker.
func (b *Block) Shown(column int) value.Convention { return b.observed.shownIn(2 * column) }

func (t *observations) shownIn(slot int) value.Convention {
	if slot < len(t.shown) {
		return t.shown[slot]
	}
	return 0
}

// Show notes that a value of the current row was read under a convention. The run fails at the row if the column has
// shown the opposite before.
func (b *Block) Show(column int, field string, convention value.Convention) {
	b.observed.add(sighting{b.observed.row, 2 * column, field, convention})
}

// ShowConverted is [Block.Show] for the text that one of a phase's conversions has read in a row.
func (b *Block) ShowConverted(row, conversion int, field string, convention value.Convention) {
	b.observed.add(sighting{row, 2*conversion + 1, field, convention})
}

func (t *observations) add(w sighting) {
	fresh := w.convention &^ t.shownIn(w.slot)
	if fresh == 0 {
		return
	}
	for len(t.shown) <= w.slot {
		t.shown = append(t.shown, 0)
	}
	t.shown[w.slot] |= fresh
	for ; fresh != 0; fresh &= fresh - 1 {
		w.convention = fresh & -fresh
		t.sightings = append(t.sightings, w)
	}
}

// Refuse lets a source say that the input is unreadable from the current row on. The run fails there, unless it has
// ended earlier.
func (b *Block) Refuse(err error) { b.observed.refuse(b.observed.row, err) }

func (t *observations) refuse(row int, err error) {
	if t.refusal == nil || row < t.refusedAt {
		t.refusal, t.refusedAt = err, row
	}
}

// checkConventions takes a block's observations, and cuts the block short at a row that cannot be read.
func (p *pass) checkConventions(b *Block) {
	t := &b.observed
	// A later loop adds its examples after those of an earlier one.
	slices.SortStableFunc(t.sightings, func(x, y sighting) int { return cmp.Or(x.row-y.row, x.slot-y.slot) })
	for _, w := range t.sightings {
		own := Example{Slot: w.slot, Field: w.field, Convention: w.convention}
		if b.locate != nil {
			origin := b.locate(w.row)
			own.File, own.Line = p.run.Params.MaskPath(origin.File), origin.Line // a shard leaves it in the work folder
		}
		if opposite, found := p.ledger.examples.oppositeOf(p.Number, own); found {
			t.refuse(w.row, twoConventions(own, opposite))
		}
		p.ledger.examples.add(p.Number, own)
	}
	if t.refusal != nil {
		b.process(t.refusedAt)
		b.FailAfter(t.refusal)
	}
	t.sightings, t.refusal = t.sightings[:0], nil
}

func twoConventions(own, opposite Example) error {
	there := "in an earlier row"
	if opposite.Line != 0 {
		there = fmt.Sprint("on line ", opposite.Line)
	}
	if opposite.File != own.File {
		there += " of " + opposite.File
	}
	message := fmt.Sprintf("%s would be read %s here, but %s %s; %s",
		own.Field, own.Convention, opposite.Convention, there, remedyFor(own))
	return InputErrorf(own.File, own.Line, "%s", report.Safe(message))
}

// examples holds the first example of each convention in each column.
type examples map[exampleKey]Example

type exampleKey struct {
	phase, slot int
	convention  value.Convention
}

func (known examples) add(phase int, more ...Example) {
	for _, w := range more {
		key := exampleKey{phase, w.Slot, w.Convention}
		if _, found := known[key]; !found {
			known[key] = w
		}
	}
}

func (known examples) oppositeOf(phase int, w Example) (opposite Example, found bool) {
	opposite, found = known[exampleKey{phase, w.Slot, w.Convention.Opposite()}]
	return opposite, found
}

// contradict reports whether any of a slice's examples has an opposite in the slices before it.
func (known examples) contradict(phase int, slice []Example) bool {
	return slices.ContainsFunc(slice, func(w Example) bool {
		_, found := known.oppositeOf(phase, w)
		return found
	})
}

// of returns the examples of a phase, in a fixed order.
func (known examples) of(phase int) (all []Example) {
	for key, w := range known {
		if key.phase == phase {
			all = append(all, w)
		}
	}
	slices.SortFunc(all, func(x, y Example) int {
		return cmp.Or(x.Slot-y.Slot, cmp.Compare(x.Convention, y.Convention))
	})
	return all
}

// checkPoints takes the conventions that a whole input has shown, and refuses a column whose points may well group
// thousands. It waits for the last row, since any number such as 12.50 would show that they do not.
func checkPoints(shown []Example) error {
	for _, w := range shown {
		inColumn := func(c value.Convention) bool {
			return slices.ContainsFunc(shown, func(x Example) bool { return x.Convention == c && x.Slot == w.Slot })
		}
		// The columns of a source come from one file, so each speaks for the others.
		inSource := func(c value.Convention) bool {
			return slices.ContainsFunc(shown, func(x Example) bool { return x.Convention == c && !isConversion(x) })
		}
		var reason string
		switch {
		case w.Convention != value.DecimalPoint, inColumn(value.SurePoint), inSource(value.SurePoint):
			continue
		case inSource(value.DecimalComma):
			reason = "another column has decimal commas"
		case inColumn(value.PaddedPoint) && inColumn(value.FewPlaces):
			reason = "its type or its other numbers have fewer decimal places"
		default:
			continue
		}
		return InputErrorf(w.File, w.Line,
			"the point in %s may group thousands, since three digits always follow it and %s; %s",
			report.Safe(w.Field), report.Safe(reason), report.Safe(remedyFor(w)))
	}
	return nil
}

func isConversion(w Example) bool { return w.Slot%2 == 1 }

func remedyFor(w Example) string {
	if isConversion(w) {
		return w.Convention.Remedy() + ", in a select's convert"
	}
	return w.Convention.Remedy()
}
