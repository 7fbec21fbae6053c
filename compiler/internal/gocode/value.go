package gocode

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// formOf returns "" for a type that holds no value of the language.
func formOf(t types.Type) string {
	t = types.Unalias(t)
	name := types.TypeString(t, nil)
	if pointer, isPointer := t.(*types.Pointer); isPointer {
		name = "*" + types.TypeString(types.Unalias(pointer.Elem()), nil)
	}
	forms := map[string]string{"time.Time": plan.GoTime, "*math/big.Int": plan.GoInt, "*math/big.Rat": plan.GoRat}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		isInteger := u.Info()&types.IsInteger != 0 && u.Kind() != types.Uintptr
		if isInteger || slices.Contains([]types.BasicKind{types.String, types.Bool, types.Float64}, u.Kind()) {
			return types.Typ[u.Kind()].Name()
		}
	case *types.Slice:
		if types.Identical(u.Elem(), types.Typ[types.Byte]) {
			return plan.GoBytes
		}
	}
	return forms[name]
}

// kindsOf returns those that a form can hold. The first goes without saying, unless it is a decimal.
func kindsOf(form string) []spec.Kind {
	switch form {
	case "string":
		return []spec.Kind{spec.String}
	case "bool":
		return []spec.Kind{spec.Bool}
	case "float64":
		return []spec.Kind{spec.Float}
	case "int64":
		return []spec.Kind{spec.Int, spec.Decimal}
	case plan.GoBytes:
		return []spec.Kind{spec.Bytes}
	case plan.GoTime:
		return []spec.Kind{spec.Timestamp, spec.Date}
	case plan.GoInt, plan.GoRat:
		return []spec.Kind{spec.Decimal}
	}
	return []spec.Kind{spec.Int}
}

// value types a parameter or a result. The template shows how to state its type.
func (r reader) value(what string, t types.Type, stated Stated, template string, isParam bool) (v plan.GoValue) {
	shown := types.TypeString(t, (*types.Package).Name)
	if pointer, isPointer := types.Unalias(t).(*types.Pointer); isPointer && formOf(t) == "" {
		t, v.Pointer = pointer.Elem(), true
	}
	if v.Form = formOf(t); v.Form == "" {
		r.refuse("use string, []byte, bool, an integer, float64, time.Time, *big.Rat or *big.Int, or a pointer to one",
			"%s of %s has the Go type %s, which no field can have", what, r.Name, shown)
		return v
	}
	if named, isNamed := types.Unalias(t).(*types.Named); isNamed && isParam && v.Form != plan.GoTime {
		v.TypePackage, v.TypeName = named.Obj().Pkg().Path(), named.Obj().Name()
		if !named.Obj().Exported() || isInternal(v.TypePackage) || named.TypeArgs().Len() > 0 {
			r.refuse("use "+v.Form, "%s of %s has the type %s, which is generic or not exported", what, r.Name, shown)
		}
	}
	kinds := kindsOf(v.Form)
	switch v.Type = stated.Type; {
	case v.Type.Kind == "" && kinds[0] == spec.Decimal:
		r.refuse("add "+fmt.Sprintf(template, `"decimal(12,2)"`), "%s of %s needs a precision and a scale", what, r.Name)
	case v.Type.Kind == "":
		v.Type.Kind = kinds[0]
	case !slices.Contains(kinds, v.Type.Kind) || v.Type.Wide() && v.Form == "int64":
		r.diags.Errorf(stated.Pos, diag.TypeMismatch, "%s of %s has the Go type %s, which cannot hold %s",
			what, r.Name, shown, v.Type).
			Fixf("a date is a time.Time, and a decimal a *big.Rat, a *big.Int or, up to 18 digits, an int64")
	}
	return v
}
