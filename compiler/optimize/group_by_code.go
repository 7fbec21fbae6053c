package optimize

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// groupByCode lets a group whose keys are fields of a reader with dictionaries know them by their codes.
func groupByCode(o *optimizer) {
	for _, phase := range o.Plan.Phases {
		if scan, reads := phase.Source.(*plan.Scan); reads && scan.Part.Format.Coded {
			o.foldByCode(scan, phase.Loops[0].Body)
		}
	}
}

func (o *optimizer) foldByCode(scan *plan.Scan, flow *plan.Flow) {
	for _, op := range flow.Ops {
		if fold, folds := op.(*plan.Fold); folds {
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
