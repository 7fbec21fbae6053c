package steps

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func unpivot(s *lower.Step, in *lower.Stream) *lower.Stream {
	o := s.Options
	name, value := o.Get("name"), o.Get("value")
	fields, all := in.AllNamed(o.Get("fields"))
	if listed := o.Get("fields"); all && fields == nil && listed != nil && !listed.Broken() {
		s.Errorf(listed, diag.BadValue, "there is no field to turn into rows").Fixf("name at least one")
	}
	t, fit := commonType(s, fields)
	if !all || !fit || name == nil || value == nil {
		return s.Unknown()
	}

	// All the values are converted first, so that a row is rejected once, and before it has given any other.
	converted := lists.Map(fields, func(f lower.Field) *plan.Expr {
		return in.Let(f.Name, expr.Blame(s.Lossless(f.Expr(), t), f.Name)).Expr()
	})
	chosen, index := in.Repeat(value.Text(), converted)
	s.Spec.Added = append(s.Spec.Added, in.CountIf(s.Relate(index.Expr(), ">", expr.Number(0))))

	list := plan.Invoke{Package: "slices", Name: "Clone", Args: []any{lower.Names(fields)}}
	names := s.Share(s.Name+" names", spec.Type{}, s.Index, list)
	in.Fields = without(in.Fields, fields)
	label := in.Let(name.Text(), expr.Index(names, index.Expr()))
	// The keys have defaults, so the fix names the one to write.
	in.Add(name.Text(), label, name.Pos(), `give the new field another name, as "name: NEW_NAME"`)
	in.Add(value.Text(), chosen, value.Pos(), `give the new field another name, as "value: NEW_NAME"`)
	return in
}

// commonType returns the type that holds the values of all the fields of an unpivot, if there is one.
func commonType(s *lower.Step, fields []lower.Field) (t spec.Type, ok bool) {
	for i, field := range fields {
		if i == 0 {
			t = field.Column.Type
		}
		if t, ok = expr.Common(t, field.Column.Type); !ok {
			s.Errorf(s.Options.Get("fields"), diag.TypeMismatch, "%q is %s and %q is %s, so no one field can hold both",
				fields[0].Name, expr.Describe(fields[0].Column.Type), field.Name, expr.Describe(field.Column.Type)).
				Fixf("declare them with one type, or convert them with a select")
			break
		}
	}
	return t, ok
}
