package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// keepWinners lets a sort drop the rows that a limit or a unique right behind it would. The sort then holds only the
// first rows, or the first of each key. It counts the others as if they had gone on, and been dropped there.
//
// They are counted last. With keys that is not where they would have come, which a run that stops midway would show.
func keepWinners(o *optimizer) {
	for _, phase := range o.Plan.Phases {
		if _, replays := phase.Source.(*plan.Replay); !replays || len(phase.Loops[0].Inlets) != 1 {
			continue
		}
		inlet := phase.Loops[0].Inlets[0]
		store := inlet.Op.(*plan.Store)
		op, counters, known := soleOp(phase.Loops[0])
		enqueue, _ := op.(*plan.Enqueue)
		if enqueue == nil || enqueue.Loop.Gate == nil {
			continue
		}
		gate := enqueue.Loop.Gate
		filter, dropped, _ := firstFilter(enqueue.Loop)
		if filter == nil {
			continue
		}
		kept, sorter := keptBy(filter.When, gate.Answer), store.Target.Part
		switch {
		case kept == nil:
			continue
		case gate.Kind == plan.Sequence:
			sorter.Make.Name, store.Selective = "NewTop", true
			o.note(sorter.Step, "keeps only the rows that can pass %s", o.name(enqueue.Loop.Step))
			o.testFirstKey(phase.Needs[0], store)
		case gate.Kind == plan.Occurrences && fewEnough(kept) && !o.Plan.CanStop():
			keys := lists.Map(enqueue.Hash, known.inline)
			if slices.ContainsFunc(keys, func(key *plan.Expr) bool { return !readsOnly(key, inlet.Carry.Columns) }) {
				continue
			}
			sorter.Make.Name, store.Hashed, store.Hash = "NewBest", true, keys
			o.note(sorter.Step, "keeps only the rows of each key that can pass %s", o.name(enqueue.Loop.Step))
		default:
			continue
		}
		phase.PassedOver = slices.Concat(counters, dropped)
		sorter.Make.Args = append(sorter.Make.Args, lists.Map(kept, asArgument)...)
		// A part is made after those that it takes.
		others := lists.Filter(o.Plan.Parts, func(part *plan.Part) bool { return part != sorter })
		o.Plan.Parts = slices.Concat(others, []*plan.Part{sorter})
	}
}

func asArgument(term *plan.Expr) any {
	if term.Kind == plan.Shared {
		return term.Part
	}
	return plan.Labelled{Label: "rows", Value: int(term.Value.(int64))}
}

// testFirstKey lets a reader whose rows go straight into a top pass over those that lose by their first key.
func (o *optimizer) testFirstKey(phase *plan.Phase, top *plan.Store) {
	scan, reads := phase.Source.(*plan.Scan)
	op, counters, known := soleOp(phase.Loops[0])
	if !reads || !scan.Part.Format.Bounded || op != top {
		return
	}
	key := known.inline(top.Order[0].Value)
	if key.Kind != plan.Ref || !isInt64(key.Type) {
		return
	}
	if fields := fieldsOf(scan, []*plan.Column{key.Column}); fields != nil {
		scan.Tests, phase.PassedOver = []plan.Test{{Field: fields[0], Top: top}}, counters
		o.note(phase.Step, "fetches only the rows whose %s can still win", key.Column.Name)
	}
}

// isInt64 reports whether the values of a type are held as one.
func isInt64(t spec.Type) bool {
	return !t.Variable() && !t.Wide() && t.Kind != spec.Float && t.Kind != spec.Bool
}

// soleOp returns the operator of a loop that does nothing else but count its rows, or nil.
func soleOp(loop *plan.Loop) (_ plan.Op, counters []int, _ definitions) {
	ops, whole := trunk(loop.Body)
	before, rest := onlyCounted(ops)
	if !whole || len(rest) == 0 {
		return nil, nil, nil
	}
	op := rest[0].Op
	after, rest := onlyCounted(rest[1:])
	if len(rest) > 0 {
		return nil, nil, nil
	}
	return op, append(before, after...), definitionsIn(ops)
}

// keptBy takes the condition on which a row is dropped, given how many came before it. It returns terms whose sum is
// a number from which on all rows are, or nil.
func keptBy(drops *plan.Expr, before *plan.Column) []*plan.Expr {
	isFixed := func(e *plan.Expr) bool { return e.Kind == plan.Const || e.Kind == plan.Shared }
	isBefore := func(e *plan.Expr) bool { return e.Kind == plan.Ref && e.Column == before }
	if drops.Kind == plan.Or {
		return keptBy(drops.Args[1], before)
	}
	if drops.Kind != plan.Compare || !isFixed(drops.Args[1]) {
		return nil
	}
	switch left, right := drops.Args[0], drops.Args[1]; {
	case isBefore(left) && drops.Symbol == ">=":
		return []*plan.Expr{right}
	case isBefore(left) && drops.Symbol == ">" && right.Value == int64(0):
		return []*plan.Expr{{Kind: plan.Const, Type: right.Type, Value: int64(1)}}
	case left.Kind == plan.Infix && left.Symbol == "-" && isBefore(left.Args[0]) && isFixed(left.Args[1]) &&
		drops.Symbol == ">=":
		return []*plan.Expr{left.Args[1], right}
	}
	return nil
}

// mostOfKey is the most rows of each key that a sort keeps apart. It goes through them for each row that comes.
const mostOfKey = 16

func fewEnough(terms []*plan.Expr) bool {
	var sum int64
	for _, term := range terms {
		n, isConst := term.Value.(int64)
		if !isConst || n > mostOfKey {
			return false
		}
		sum += n
	}
	return 0 < sum && sum <= mostOfKey
}
