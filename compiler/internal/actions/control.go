package actions

import (
	"cmp"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func abort(a *action) plan.Invoke { return task("workflow", "Abort", a.message("ERROR")) }

func success(*action) plan.Invoke { return task("workflow", "Success") }

func logMessage(a *action) plan.Invoke { return task("workflow", "Log", a.message("BASIC")) }

func (a *action) message(shortFormLevel string) spec.Message {
	level := a.options.Get("level")
	parsed, err := logs.ParseLevel(cmp.Or(level.Text(), shortFormLevel))
	a.Fine(level, diag.BadValue, err)
	a.Detail = a.logged(a.options.LongForm().Get("message"))
	return spec.Message{Text: a.Detail, Level: parsed.String()}
}

func set(a *action) plan.Invoke {
	var assignments []any
	var names []string
	for _, entry := range a.Entries(a.options) {
		assignment, t := plan.Assignment{Name: entry.Key}, expr.String
		if !entry.Value.IsMap() {
			assignment.Template = a.template(entry.Value, use{shown: true})
		} else if e := a.Compile(entry.Value.Get("compute"), a, entry.Key, a.Diags); e != nil {
			assignment.Compute, t = expr.Coalesce(a.HandedOver(e), expr.Text("")), e.Type
		} else {
			a.hidden = true
			continue
		}
		a.define(entry.Key, t, entry.Pos)
		assignments, names = append(assignments, assignment), append(names, entry.Key)
	}
	a.Detail = strings.Join(names, ", ")
	return task("workflow", "Set", assignments...)
}

func check(a *action) plan.Invoke {
	source := a.options.LongForm().Get("that")
	a.Detail = strings.TrimSpace(source.Text())
	message := cmp.Or(a.logged(a.options.Get("message")), "the check is not true: "+spec.Escape(a.Detail))
	e := a.ConditionIn(a, source, "")
	if e == nil {
		return plan.Invoke{}
	}
	return task("workflow", "Check", expr.IsTrue(e), message)
}
