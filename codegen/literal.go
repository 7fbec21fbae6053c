package codegen

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// constantNames spells the constants of package spec that would be cryptic as bare values.
var constantNames = map[any]string{
	spec.String: "String", spec.Int: "Int", spec.Float: "Float", spec.Decimal: "Decimal",
	spec.Bool: "Bool", spec.Date: "Date", spec.Timestamp: "Timestamp", spec.Bytes: "Bytes",
	spec.BranchHop: "BranchHop", spec.RejectHop: "RejectHop", spec.SideHop: "SideHop",
	spec.ReportAll: "ReportAll", spec.ReportConcatenate: "ReportConcatenate",
	spec.OnSuccess: "OnSuccess", spec.OnFailure: "OnFailure", spec.Always: "Always",
	spec.OnTrue: "OnTrue", spec.OnFalse: "OnFalse", spec.OnStopped: "OnStopped",
	spec.AbortFail: "AbortFail", spec.AbortStop: "AbortStop", spec.AbortStopInput: "AbortStopInput",
}

// stepFields are the fields of package spec whose numbers are steps.
var stepFields = map[string]bool{"Hop.Step": true, "Budget.Steps": true, "Balance.Step": true}

// literal writes plain data as Go. Zero fields are left out.
func (p *program) literal(v any) *jen.Statement { return p.reflected(reflect.ValueOf(v), true, false) }

func (p *program) reflected(v reflect.Value, withType, isStep bool) *jen.Statement {
	typeName := jen.Null()
	switch v.Kind() {
	case reflect.String:
		if name, ok := constantNames[v.Interface()]; ok {
			return p.runtime("spec", name).write()
		}
		return jen.Lit(v.String())
	case reflect.Bool:
		return jen.Lit(v.Bool())
	case reflect.Uint8:
		return jen.LitRune(rune(v.Uint()))
	case reflect.Int, reflect.Int64:
		if isStep {
			return p.step(int(v.Int())).write()
		}
		return jen.Id(strconv.FormatInt(v.Int(), 10))
	case reflect.Pointer:
		switch {
		case v.IsNil():
			return jen.Nil()
		case v.Elem().Kind() == reflect.Struct:
			return jen.Op("&").Add(p.reflected(v.Elem(), true, false))
		}
		return jen.New(p.reflected(v.Elem(), true, false))
	case reflect.Slice:
		if withType {
			typeName = p.reflectedType(v.Type())
		}
		items := make([]jen.Code, v.Len())
		for i := range items {
			items[i] = p.reflected(v.Index(i), false, isStep)
		}
		return typeName.Custom(braces(isTable(v)), items...)
	case reflect.Struct:
		if withType {
			typeName = p.reflectedType(v.Type())
		}
		var fields []jen.Code
		for field, value := range v.Fields() {
			if !value.IsZero() {
				fields = append(fields, keyed(field.Name, p.reflected(value, true, stepFields[v.Type().Name()+"."+field.Name])))
			}
		}
		return typeName.Custom(braces(isTable(v)), fields...)
	}
	panic(fmt.Sprint("codegen: no literal for ", v.Type()))
}

// isTable reports whether a value holds a list of records, which is best read one to a line.
func isTable(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Slice:
		item := v.Type().Elem().Kind()
		return v.Len() > 0 && (item == reflect.Struct || item == reflect.Slice)
	case reflect.Struct:
		for _, field := range v.Fields() {
			if isTable(field) {
				return true
			}
		}
	}
	return false
}

func (p *program) reflectedType(t reflect.Type) *jen.Statement {
	switch {
	case t.PkgPath() != "":
		return p.qualified(t.PkgPath(), t.Name()).write()
	case t.Kind() == reflect.Slice:
		return jen.Index().Add(p.reflectedType(t.Elem()))
	case t.Kind() == reflect.Pointer:
		return jen.Op("*").Add(p.reflectedType(t.Elem()))
	}
	return jen.Id(t.Name())
}

func braces(multiline bool) jen.Options {
	return jen.Options{Open: "{", Close: "}", Separator: ",", Multi: multiline}
}

func keyed(key string, value jen.Code) *jen.Statement { return jen.Id(key).Op(":").Add(value) }
