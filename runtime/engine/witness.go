package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value"
)

// No column is read under two conventions. A witness is the first value of a column to show one. Each worker notes
// its own first, which costs nothing once it has, and the judge keeps the earliest, since it takes blocks in order.

// witness is a value of the current block.
type witness struct {
	// The columns of the source have the even slots, and the conversions of the loops the odd ones.
	row, slot  int
	field      string
	convention value.Convention
}

// testimony is what a block has found out about its source, beyond the rows. It outlasts a replay.
type testimony struct {
	// row is the one that the source's cursor is at.
	row       int
	witnesses []witness
	// shown holds the conventions that each slot has shown in any block of this worker.
	shown []value.Convention
	// refusal, if set, ends the input before the row refusedAt.
	refusal   error
	refusedAt int
}

// At tells the block which row the source's cursor has moved to, for [Block.Show] and [Block.Refuse].
func (b *Block) At(row int) { b.testimony.row = row }

// Shown returns the conventions that a column of the source has shown to this worker.
func (b *Block) Shown(column int) value.Convention { return b.testimony.shownIn(2 * column) }

func (t *testimony) shownIn(slot int) value.Convention {
	if slot < len(t.shown) {
		return t.shown[slot]
	}
	return 0
}

// Show notes that a value of the current row was read under a convention. The run fails at the row if the column has
// shown the rival before.
func (b *Block) Show(column int, field string, convention value.Convention) {
	b.testimony.add(witness{b.testimony.row, 2 * column, field, convention})
}

// ShowConverted is [Block.Show] for the text that one of a phase's conversions has read in a row.
func (b *Block) ShowConverted(row, conversion int, field string, convention value.Convention) {
	b.testimony.add(witness{row, 2*conversion + 1, field, convention})
}

func (t *testimony) add(w witness) {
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
		t.witnesses = append(t.witnesses, w)
	}
}

// Refuse lets a source say that the input is unreadable from the current row on. The run fails there, unless it has
// ended earlier.
func (b *Block) Refuse(err error) { b.testimony.refuse(b.testimony.row, err) }

func (t *testimony) refuse(row int, err error) {
	if t.refusal == nil || row < t.refusedAt {
		t.refusal, t.refusedAt = err, row
	}
}

// hear takes a block's testimony, and cuts the block short at a row that cannot be read.
func (p *phaseRun) hear(b *Block) {
	t := &b.testimony
	// A later loop adds its witnesses after those of an earlier one.
	slices.SortStableFunc(t.witnesses, func(x, y witness) int { return cmp.Or(x.row-y.row, x.slot-y.slot) })
	for _, w := range t.witnesses {
		own := exchange.Witness{Slot: w.slot, Field: w.field, Convention: w.convention}
		if b.locate != nil {
			origin := b.locate(w.row)
			own.File, own.Line = p.run.MaskPath(origin.File), origin.Line // a shard leaves it in the work folder
		}
		if rival, found := p.run.witnesses.rivalOf(p.number, own); found {
			t.refuse(w.row, twoConventions(own, rival))
		}
		p.run.witnesses.add(p.number, own)
	}
	if t.refusal != nil {
		if !p.Serial { // its loops cannot run twice, and it has no rejects to publish
			b.process(t.refusedAt)
		}
		b.FailAfter(t.refusal)
	}
	t.witnesses, t.refusal = t.witnesses[:0], nil
}

func twoConventions(own, rival exchange.Witness) error {
	there := "in an earlier row"
	if rival.Line != 0 {
		there = fmt.Sprint("on line ", rival.Line)
	}
	if rival.File != own.File {
		there += " of " + rival.File
	}
	message := fmt.Sprintf("%s would be read %s here, but %s %s; %s",
		own.Field, own.Convention, rival.Convention, there, remedyFor(own))
	return InputErrorf(own.File, own.Line, "%s", report.Safe(message))
}

// witnesses holds the first witness of each convention in each column.
type witnesses map[witnessKey]exchange.Witness

type witnessKey struct {
	phase, slot int
	convention  value.Convention
}

func (known *witnesses) add(phase int, more ...exchange.Witness) {
	if *known == nil {
		*known = witnesses{}
	}
	for _, w := range more {
		key := witnessKey{phase, w.Slot, w.Convention}
		if _, found := (*known)[key]; !found {
			(*known)[key] = w
		}
	}
}

func (known witnesses) rivalOf(phase int, w exchange.Witness) (rival exchange.Witness, found bool) {
	rival, found = known[witnessKey{phase, w.Slot, w.Convention.Opposite()}]
	return rival, found
}

// contradict reports whether any of a slice's witnesses has a rival in the slices before it.
func (known witnesses) contradict(phase int, slice []exchange.Witness) bool {
	return slices.ContainsFunc(slice, func(w exchange.Witness) bool {
		_, found := known.rivalOf(phase, w)
		return found
	})
}

// of returns the witnesses of a phase, in a fixed order.
func (known witnesses) of(phase int) (all []exchange.Witness) {
	for key, w := range known {
		if key.phase == phase {
			all = append(all, w)
		}
	}
	slices.SortFunc(all, func(x, y exchange.Witness) int {
		return cmp.Or(x.Slot-y.Slot, cmp.Compare(x.Convention, y.Convention))
	})
	return all
}
