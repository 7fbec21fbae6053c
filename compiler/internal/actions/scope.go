package actions

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Field implements [expr.Scope]. A name is a variable or a parameter.
func (a *action) Field(name string, pos diag.Pos) (*plan.Expr, *diag.Diagnostic) {
	if a.param(name) != nil {
		return a.ParamValue(name, pos), nil
	}
	if v := a.variable(name, pos); v != nil {
		a.require(name, emptyAfterFailure)
		return a.typed(a.ask(name+" text", expr.String, "Variable", name), v.Type), nil
	}
	return nil, a.reportUnknown(name, pos)
}

// Meant implements [expr.Scope].
func (a *action) Meant(name string) string {
	switch {
	case a.param(name) != nil:
		return "param(" + strconv.Quote(name) + ")"
	case a.variables[name] != nil:
		return expr.Reference(name)
	}
	return ""
}

// ask calls a method of the run's scope.
func (a *action) ask(hint string, t spec.Type, method string, args ...any) *plan.Expr {
	return a.Share(hint, t, 0, plan.Invoke{Name: method, Args: args})
}

// typed reads a value back from the text in which it was handed over.
func (a *action) typed(text *plan.Expr, t spec.Type) *plan.Expr {
	value, _ := a.Convert(a.NullWhen(text, expr.Text("")), t, expr.PointFormat) // text converts to any type
	return value
}

// Call implements [expr.Scope].
func (a *action) Call(call *expr.Call) (*plan.Expr, bool) {
	switch call.Name {
	case "param", "status", "rows_read", "rows_written", "rows_rejected", "result_rows", "result_field":
	default:
		return nil, false
	}
	args := make([]string, 2)
	for i := range call.Len() {
		text, ok := call.TextArg(i)
		if !ok {
			return nil, true
		}
		args[i] = text
	}
	if call.Name == "param" {
		return a.ParamValue(args[0], call.Pos()), true
	}
	other := a.earlier(args[0], call.Pos())
	if other == nil {
		return nil, true
	}
	if call.Name == "status" {
		return a.ask(other.Name+" status", expr.String, "Status", other.Name), true
	}
	if figure, ok := strings.CutPrefix(call.Name, "rows_"); ok {
		return a.rows(call, other, args[1], figure), true
	}
	if !a.handsUp(other, call.Pos()) {
		return nil, true
	}
	a.WantsRows = append(a.WantsRows, other.Name)
	if call.Name == "result_rows" {
		return a.ask(other.Name+" rows", expr.Int, "ResultRows", other.Name), true
	}
	if field, ok := a.resultField(other.result, args[1], call.Pos()); ok {
		return a.typed(a.ask(field.Name+" text", expr.String, "ResultField", other.Name, field.Name), field.Type), true
	}
	return nil, true
}

func (a *action) rows(call *expr.Call, other *action, step, figure string) *plan.Expr {
	callee := other.Callee()
	if callee == nil {
		if !other.calls && other.Kind != "" {
			call.Errorf(diag.TypeMismatch, "%q is a %s action, which has no rows", other.Name, other.Kind).
				Fixf("name a pipeline or workflow action")
		}
		return nil
	}
	var steps []string
	for _, s := range callee.Steps {
		steps = append(steps, s.Name)
	}
	if call.Len() == 2 && !slices.Contains(steps, step) {
		call.Errorf(diag.UnknownStep, "%s has no step %q", callee.File, step).
			Fixf("leave the step out").Suggest(step, steps)
		return nil
	}
	return a.ask(other.Name+" "+step+" "+figure, expr.Int, "Rows", other.Name, step, figure)
}

func (a *action) handsUp(other *action, pos diag.Pos) bool {
	if other.result == nil && !a.hidden {
		a.Diags.Errorf(pos, diag.NoResult, "%q hands up no result rows", other.Name).
			Fixf("name an action whose pipeline has a write_result step")
	}
	return other.result != nil
}
