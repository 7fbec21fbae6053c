package aggregate

import (
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// sortedList joins the different values of a group in ascending order.
type sortedList struct {
	value, list *plan.Column
	separator   string
}

func (l *sortedList) results() []*plan.Column { return []*plan.Column{l.list} }

func (l *sortedList) rank(step *lower.Step, rows *lower.Stream, key []*plan.Column) *lower.Stream {
	rows.Sort(lower.Ascending(l.value))
	joining := New(step, rows, key)
	joining.join(l.list.Expr(), l.value.Expr(), l.separator, true)
	return joining.Group()
}
