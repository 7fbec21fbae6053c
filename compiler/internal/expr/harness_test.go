package expr_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/value"
)

// scope is a row of fields, and a parameter called region.
type scope struct {
	*expr.Builder
	fields map[string]*plan.Column
	diags  diag.List
}

// newScope takes fields such as "n:int", or "n:int?" for one that may be null.
func newScope(t *testing.T, fields string) *scope {
	t.Helper()
	s := &scope{Builder: &expr.Builder{Plan: &plan.Pipeline{}}, fields: map[string]*plan.Column{}}
	for field := range strings.FieldsSeq(fields) {
		name, typeName, _ := strings.Cut(field, ":")
		typeName, nullable := strings.CutSuffix(typeName, "?")
		fieldType, err := expr.ParseType(typeName)
		if err != nil {
			t.Fatal(err)
		}
		s.fields[name] = s.Column(name, fieldType, nullable)
	}
	return s
}

const sampleFields = "i:int n:int? f:float s:string ns:string? b:bool nb:bool? d:date t:timestamp raw:bytes " +
	"price:decimal(12,2) rate:decimal(5,4)? big:decimal(38,18)"

func (s *scope) HasField(name string) bool { return s.fields[name] != nil }

func (s *scope) Field(name string, pos diag.Pos) (*plan.Expr, *diag.Diagnostic) {
	if !s.HasField(name) {
		return nil, s.diags.Errorf(pos, diag.UnknownField, "there is no field %q", name)
	}
	return s.fields[name].Expr(), nil
}

func (s *scope) Call(*expr.Call) (*plan.Expr, bool) { return nil, false }

func (s *scope) Meant(name string) string {
	return map[string]string{"region": `param("region")`}[name]
}

// sourceColumn is where an expression starts in the YAML that holds it.
const sourceColumn = len("e: '") + 1

// compile returns nil after a mistake, which is then in s.diags.
func (s *scope) compile(t *testing.T, source string) *plan.Expr {
	t.Helper()
	s.diags = diag.List{}
	definition := load.Bytes("e.yaml", []byte("e: '"+strings.ReplaceAll(source, "'", "''")+"'"), &s.diags)
	if definition == nil {
		t.Fatal(source, s.diags.All())
	}
	return s.Compile(definition.Get("e"), s, "result", &s.diags)
}

func (s *scope) mustCompile(t *testing.T, source string) *plan.Expr {
	t.Helper()
	e := s.compile(t, source)
	if e == nil || len(s.diags.All()) > 0 {
		t.Fatalf("%s: %v", source, s.diags.All())
	}
	return e
}

// typeOf gives the type, with ? if the value may be null and ! if it may be a fault.
func typeOf(e *plan.Expr) string {
	text := e.Type.String()
	if e.Nullable {
		text += "?"
	}
	if e.Fallible() {
		text += "!"
	}
	return text
}

var kindNames = map[plan.ExprKind]string{
	plan.And: "and", plan.Or: "or", plan.Not: "not", plan.IsTrue: "isTrue", plan.IsNull: "isNull", plan.If: "if",
	plan.Coalesce: "coalesce", plan.In: "in", plan.Shape: "shape", plan.Join: "join", plan.Bind: "bind",
}

// show writes an expression as nested calls. A decimal constant is its digits, with no point.
func show(e *plan.Expr) string {
	name := kindNames[e.Kind]
	switch e.Kind {
	case plan.Const, plan.Setting:
		switch v := e.Value.(type) {
		case string:
			return strconv.Quote(v)
		case value.Int128:
			return string(value.AppendWide(nil, v, 0))
		}
		return fmt.Sprint(e.Value)
	case plan.Null:
		return "null"
	case plan.Ref:
		return e.Column.Name
	case plan.Shared:
		return e.Part.Name
	case plan.Call:
		name = e.Func.Name
	case plan.Compare, plan.Infix:
		name = e.Symbol
	}
	var args []string
	for _, arg := range e.Args {
		args = append(args, show(arg))
	}
	return name + "(" + strings.Join(args, " ") + ")"
}
