package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// formatEarly lets rows that wait only to be written as CSV wait as their text. That spares taking each apart and
// putting it together again, and before a sort most cells can still be copied from the source.
func formatEarly(o *optimizer) {
	formatting := map[*plan.Carry]*plan.FormatLine{}
	for _, phase := range o.Plan.Phases {
		replay, ok := phase.Source.(*plan.Replay)
		if write := soleWrite(phase); ok && write != nil && write.Verbatim && len(write.Route) == 0 {
			format := &plan.FormatLine{Write: *write, Into: o.Column("line", expr.String, false)}
			formatting[replay.Carry] = format
			o.note(phase.Step, "holds its rows as the lines that %s writes", o.name(write.Part.Step))
			write.Lines, write.Verbatim, write.Values = true, false, []*plan.Expr{format.Into.Expr()}
		}
	}
	for _, phase := range o.Plan.Phases {
		for _, loop := range phase.Loops {
			loop.Body.Walk(func(flow *plan.Flow) {
				for i, op := range slices.Backward(flow.Ops) {
					if store, ok := op.(*plan.Store); ok && formatting[store.Carry] != nil {
						flow.Ops = slices.Insert(flow.Ops, i, plan.Op(formatting[store.Carry]))
					}
				}
			})
		}
	}
}

// soleWrite returns the operator of a phase that does nothing else but count; or nil.
func soleWrite(phase *plan.Phase) *plan.Write {
	var ops []plan.Op
	phase.Loops[0].Body.Walk(func(flow *plan.Flow) {
		for _, op := range flow.Ops {
			switch op.(type) {
			case *plan.Count, *plan.Number:
			default:
				ops = append(ops, op)
			}
		}
	})
	if len(ops) != 1 {
		return nil
	}
	write, _ := ops[0].(*plan.Write)
	return write
}
