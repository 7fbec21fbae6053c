package codegen

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// constantNames names the constants of package spec that would be cryptic as bare values.
var constantNames = map[any]string{
	spec.String: "String", spec.Int: "Int", spec.Float: "Float", spec.Decimal: "Decimal",
	spec.Bool: "Bool", spec.Date: "Date", spec.Timestamp: "Timestamp", spec.Bytes: "Bytes",
	spec.BranchHop: "BranchHop", spec.RejectHop: "RejectHop", spec.SideHop: "SideHop",
	spec.ReportAll: "ReportAll", spec.ReportConcatenate: "ReportConcatenate",
	spec.OnSuccess: "OnSuccess", spec.OnFailure: "OnFailure", spec.Always: "Always",
	spec.OnTrue: "OnTrue", spec.OnFalse: "OnFalse", spec.OnStopped: "OnStopped",
	spec.FirstWins: "FirstWins", spec.LastWins: "LastWins",
	spec.AbortFail: "AbortFail", spec.AbortStop: "AbortStop", spec.AbortStopInput: "AbortStopInput",
}

// literal writes plain data as Go. Zero fields are left out.
func (p *program) literal(v any) *jen.Statement { return p.reflected(reflect.ValueOf(v), true, nil) }

// indexes writes a list of numbers by the names of their constants.
func (p *program) indexes(list any, names []string) *jen.Statement {
	return p.reflected(reflect.ValueOf(list), true, names)
}

// namesFor returns the names of the numbers in a field of a struct of package spec, or nil if they are only numbers.
func (p *program) namesFor(owner reflect.Value, field string) []string {
	switch owner.Type().Name() + "." + field {
	case "Hop.Step", "Budget.Steps", "Balance.Step":
		return p.steps
	case "Base.Phase":
		return p.phases
	case "Step.Read", "Step.Added", "Step.Written", "Step.Filtered", "Step.Merged", "Hop.Rows", "Base.Rows",
		"Side.Read", "Side.Stored", "Side.Matched", "Side.Unmatched", "Balance.In", "Balance.Out", "Pipeline.Counters":
		return p.counters
	case "WriteTable.Keys":
		if list := p.declaredAs(owner.Interface().(spec.WriteTable).Fields); list != nil {
			return list.indexes
		}
	}
	return nil
}

// reflected writes a value. If there are names, its numbers are indexes into them.
func (p *program) reflected(v reflect.Value, withType bool, names []string) *jen.Statement {
	if v.Kind() == reflect.String || v.Kind() == reflect.Int {
		if name, ok := constantNames[v.Interface()]; ok {
			return p.runtime("spec", name).write()
		}
	}
	typeName := jen.Null()
	switch v.Kind() {
	case reflect.String:
		return jen.Lit(v.String())
	case reflect.Bool:
		return jen.Lit(v.Bool())
	case reflect.Uint8:
		return jen.LitRune(rune(v.Uint()))
	case reflect.Int, reflect.Int64:
		if i := int(v.Int()); 0 <= i && i < len(names) {
			return jen.Id(names[i])
		}
		return jen.Id(strconv.FormatInt(v.Int(), 10))
	case reflect.Pointer:
		switch {
		case v.IsNil():
			return jen.Nil()
		case v.Elem().Kind() == reflect.Struct:
			return jen.Op("&").Add(p.reflected(v.Elem(), true, nil))
		}
		return jen.New(p.reflected(v.Elem(), true, nil))
	case reflect.Slice:
		if fields, declared := p.declaredFields(v.Interface()); declared {
			return fields.write()
		}
		if withType {
			typeName = p.reflectedType(v.Type())
		}
		items := make([]jen.Code, v.Len())
		for i := range items {
			items[i] = p.reflected(v.Index(i), false, names)
		}
		return typeName.Custom(braces(p.isTable(v)), items...)
	case reflect.Struct:
		if withType {
			typeName = p.reflectedType(v.Type())
		}
		var fields []jen.Code
		for field, value := range v.Fields() {
			names := p.namesFor(v, field.Name)
			if !value.IsZero() || names != nil && value.CanInt() {
				fields = append(fields, keyed(field.Name, p.reflected(value, true, names)))
			}
		}
		return typeName.Custom(braces(p.isTable(v)), fields...)
	}
	panic(fmt.Sprint("codegen: no literal for ", v.Type()))
}

// isTable reports whether a value holds a list of records, which is best read one to a line.
func (p *program) isTable(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Slice:
		item := v.Type().Elem().Kind()
		if _, declared := p.declaredFields(v.Interface()); declared || v.Len() == 0 {
			return false
		}
		return v.Len() > 1 && (item == reflect.Struct || item == reflect.Slice) || p.isTable(v.Index(0))
	case reflect.Struct:
		for _, field := range v.Fields() {
			if p.isTable(field) {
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
