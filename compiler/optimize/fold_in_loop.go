package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// foldInLoop lets each worker total the rows of its block by itself, for a group whose states can be merged and hold
// no text. Where the keys are fields of a reader that has dictionaries, it finds their states by code.
func foldInLoop(o *optimizer) {
	for _, phase := range o.Plan.Phases {
		eachOp(phase, func(_ *plan.Flow, op plan.Op) {
			fold, folds := op.(*plan.Fold)
			if !folds {
				return
			}
			g := fold.Part.Grouping
			g.InLoop = g.Mergeable() && !slices.ContainsFunc(g.State, func(c *plan.Column) bool { return c.Type.Variable() })
			if g.InLoop {
				o.note(fold.Part.Step, "totals each block on its own thread")
			}
		})
		if scan, reads := phase.Source.(*plan.Scan); reads && scan.Part.Format.Coded {
			o.foldByCode(scan, phase.Loops[0].Body)
		}
	}
}

func (o *optimizer) foldByCode(scan *plan.Scan, flow *plan.Flow) {
	for _, op := range flow.Ops {
		if fold, folds := op.(*plan.Fold); folds && fold.Part.Grouping.InLoop {
			fold.Coded = fieldsOf(scan, fold.Part.Grouping.Keys)
			if fold.Coded != nil {
				o.note(fold.Part.Step, "finds its groups by the file's dictionary codes, where it has them")
			}
		}
	}
	for _, next := range flow.Next {
		o.foldByCode(scan, next)
	}
}

// fieldsOf returns the index of each column among the fields of a scan, or nil if one is not there.
func fieldsOf(scan *plan.Scan, columns []*plan.Column) (fields []int) {
	for _, column := range columns {
		k := slices.IndexFunc(scan.Fields, func(field plan.ScanField) bool { return field.Column == column })
		if k < 0 {
			return nil
		}
		fields = append(fields, k)
	}
	return fields
}
