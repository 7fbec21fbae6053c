package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// limitEarly drops rows as near to their source as it can, once a limit has had all that it passes on. That takes a way
// to the limit on which nothing happens to a row but being counted, computed on and looked up.
//
// The rows are counted as if they had gone all the way. So it does not matter which block is the first to know.
func limitEarly(o *optimizer) {
	for _, phase := range o.Plan.Phases {
		if _, replays := phase.Source.(*plan.Replay); replays && phase.PassedOver != nil { // the sort keeps them back
			continue
		}
		for _, loop := range phase.Loops {
			if loop.Gate != nil && loop.Gate.Kind == plan.Sequence {
				o.moveLimit(phase, loop)
			}
		}
	}
}

func (o *optimizer) moveLimit(phase *plan.Phase, loop *plan.Loop) {
	filter, counters, _ := firstFilter(loop)
	if filter == nil {
		return
	}
	quota := &plan.Quota{Gate: loop.Gate, Terms: keptBy(filter.When, loop.Gate.Answer)}
	if quota.Terms == nil {
		return
	}
	flow, at, passed := wayBack(phase, loop)
	if flow == nil {
		return
	}
	dropped := &plan.Flow{Step: flow.Step}
	for _, counter := range slices.Concat(passed, counters) {
		dropped.Ops = append(dropped.Ops, &plan.Count{Counter: counter})
	}
	met := &plan.Expr{Kind: plan.Met, Type: expr.Bool, Value: quota}
	flow.Ops = slices.Insert(flow.Ops, at, plan.Op(&plan.Divert{When: met, To: dropped}))
	phase.Quotas = append(phase.Quotas, quota)
	o.note(loop.Step, "has the rest of the rows dropped in %s, once it has had enough", o.name(flow.Step))
}

// wayBack returns the earliest place from which every row comes to a loop with a gate, and nothing else sees it. With
// it come the counters on that way. The flow is nil if there is no such place.
func wayBack(phase *plan.Phase, loop *plan.Loop) (flow *plan.Flow, at int, counters []int) {
	var from *plan.Flow
	soleParent, loopOf := map[*plan.Flow]*plan.Flow{}, map[*plan.Flow]*plan.Loop{}
	for _, earlier := range phase.Loops {
		loopOf[earlier.Body] = earlier
		earlier.Body.Walk(func(flow *plan.Flow) {
			if len(flow.Next) == 1 {
				soleParent[flow.Next[0]] = flow
			}
			if slices.ContainsFunc(flow.Ops, func(op plan.Op) bool { return enters(op, loop) }) {
				from = flow
			}
		})
	}
	if from == nil || len(from.Next) > 0 {
		return nil, 0, nil
	}
	for entered := false; from != nil; from = soleParent[from] {
		for i, op := range slices.Backward(from.Ops) {
			// A row with a fault must come to its guard.
			_, guards := op.(*plan.Guard)
			counted, rest := onlyCounted([]placed{{Op: op}})
			if entered = entered || enters(op, loop); guards || len(rest) > 0 && !enters(op, loop) {
				return flow, at, counters
			}
			if counters = append(counted, counters...); entered {
				flow, at = from, i
			}
		}
		if earlier := loopOf[from]; earlier != nil && consultsTable(earlier) {
			if before, at, passed := wayBack(phase, earlier); before != nil {
				return before, at, append(passed, counters...)
			}
		}
	}
	return flow, at, counters
}

// enters reports whether an operator hands its rows to a loop, and does nothing else.
func enters(op plan.Op, loop *plan.Loop) bool {
	enqueue, enqueues := op.(*plan.Enqueue)
	return enqueues && enqueue.Loop == loop && !slices.ContainsFunc(enqueue.Hash, isImpure) &&
		(enqueue.Time == nil || isPure(enqueue.Time))
}

func consultsTable(loop *plan.Loop) bool {
	return loop.Gate != nil && (loop.Gate.Kind == plan.Probe || loop.Gate.Kind == plan.AsOf)
}
