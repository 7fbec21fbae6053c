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
	spec.Inclusive: "Inclusive", spec.Exclusive: "Exclusive", spec.Discrete: "Discrete",
	spec.AbortFail: "AbortFail", spec.AbortStop: "AbortStop", spec.AbortStopInput: "AbortStopInput",
}

// literal writes plain data as Go. Zero fields are left out.
func (p *program) literal(v any) *jen.Statement {
	written, _ := p.reflected(reflect.ValueOf(v), true, nil)
	return written
}

// field writes plain data as a keyed field, unless it is zero. If there are names, its numbers are indexes into them.
func (p *program) field(key string, v any, names ...string) jen.Code {
	if reflect.ValueOf(v).IsZero() {
		return jen.Null()
	}
	written, _ := p.reflected(reflect.ValueOf(v), true, names)
	return keyed(key, written)
}

// namesFor returns the names of the numbers in a field of a struct of package spec, or nil if they are only numbers.
func (p *program) namesFor(owner reflect.Value, field string) []string {
	switch owner.Type().Name() + "." + field {
	case "Hop.Step", "Budget.Steps", "Balance.Step":
		return p.steps
	case "Base.Phase":
		return p.phases
	case "Step.Read", "Step.Added", "Step.Written", "Step.Filtered", "Step.Merged", "Step.Early", "Hop.Rows",
		"Base.Rows", "Side.Read", "Side.Stored", "Side.Matched", "Side.Unmatched", "Side.Early", "Balance.In",
		"Balance.Out", "Pipeline.Counters":
		return p.counters
	case "WriteTable.Keys":
		if list := p.declaredAs(owner.Interface().(spec.WriteTable).Fields); list != nil {
			return list.indexes
		}
	}
	return nil
}

// reflected writes a value, and reports whether that takes several lines: a list of records gets one for each.
func (p *program) reflected(v reflect.Value, withType bool, names []string) (written *jen.Statement, multiline bool) {
	var items []jen.Code
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return jen.Nil(), false
		}
		written, multiline = p.reflected(v.Elem(), true, nil)
		if v.Elem().Kind() == reflect.Struct {
			return jen.Op("&").Add(written), multiline
		}
		return jen.New(written), multiline
	case reflect.Slice:
		if fields, declared := p.declaredFields(v.Interface()); declared {
			return fields.write(), false
		}
		kind := v.Type().Elem().Kind()
		multiline = v.Len() > 1 && (kind == reflect.Struct || kind == reflect.Slice)
		for i := range v.Len() {
			item, long := p.reflected(v.Index(i), false, names)
			items, multiline = append(items, item), multiline || long
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			names := p.namesFor(v, field.Name)
			if !value.IsZero() || names != nil && value.CanInt() {
				item, long := p.reflected(value, true, names)
				items, multiline = append(items, keyed(field.Name, item)), multiline || long
			}
		}
	default:
		return p.scalar(v, names), false
	}
	if !withType {
		return jen.Custom(braces(multiline), items...), multiline
	}
	return p.reflectedType(v.Type()).Custom(braces(multiline), items...), multiline
}

func (p *program) scalar(v reflect.Value, names []string) *jen.Statement {
	if name, ok := constantNames[v.Interface()]; ok {
		return p.runtime("spec", name).write()
	}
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
	}
	panic(fmt.Sprint("codegen: no literal for ", v.Type()))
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
