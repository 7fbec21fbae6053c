package engine

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/value"
)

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
