// Package expr types the expressions of a definition and lowers them to plan expressions.
//
// A nil *plan.Expr is an expression with a mistake that has already been reported; it spreads without further
// messages. The methods of [Builder] take no nil.
package expr

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// The types without parameters. The literal null has no type until it meets one.
var (
	String    = spec.Type{Kind: spec.String}
	Int       = spec.Type{Kind: spec.Int}
	Float     = spec.Type{Kind: spec.Float}
	Bool      = spec.Type{Kind: spec.Bool}
	Date      = spec.Type{Kind: spec.Date}
	Timestamp = spec.Type{Kind: spec.Timestamp}
	Bytes     = spec.Type{Kind: spec.Bytes}
	untyped   = spec.Type{}
)

// Decimal returns a decimal type, with its precision capped.
func Decimal(precision, scale int) spec.Type {
	return spec.Type{Kind: spec.Decimal, Precision: min(precision, spec.MaxDigits), Scale: scale}
}

// Builder makes the expressions, columns and shared constants of one pipeline.
type Builder struct {
	Plan *plan.Pipeline
	// Zone is the pipeline's time zone; nil for UTC.
	Zone *value.Zone
	// Names are those of the pipeline's locale, as [spec.Spelling] holds them.
	Names string

	columns   int
	shared    map[string]*plan.Part
	functions map[string]Function
	declared  map[string]*Declared
	// conversions holds those of [Builder.Conversions], and parts counts the nodes of the expression being compiled.
	conversions map[diag.Pos][]string
	parts       int
	// lenient is set within a call of try.
	lenient bool
}

// Mistake is an error with advice.
type Mistake struct{ Message, Fix string }

func (m *Mistake) Error() string { return m.Message }

func mistakef(fix, format string, args ...any) error {
	return &Mistake{Message: fmt.Sprintf(format, args...), Fix: fix}
}

// Column returns a new column.
func (b *Builder) Column(name string, t spec.Type, nullable bool) *plan.Column {
	b.columns++
	return &plan.Column{ID: b.columns, Name: name, Type: t, Nullable: nullable}
}

// Share returns a value that is worked out once in a run. Equal calls share one part.
func (b *Builder) Share(name string, t spec.Type, step int, call plan.Invoke) *plan.Expr {
	key := fmt.Sprintf("%#v", call)
	if slices.Contains(call.Args, any(plan.TheStep)) {
		key += fmt.Sprint(step)
	}
	if b.shared[key] == nil {
		if b.shared == nil {
			b.shared = map[string]*plan.Part{}
		}
		b.shared[key] = &plan.Part{Name: name, Make: call, Step: step}
		b.Plan.Parts = append(b.Plan.Parts, b.shared[key])
	}
	return &plan.Expr{Kind: plan.Shared, Type: t, Part: b.shared[key]}
}

// Runtime returns the import path of a package of the runtime.
func Runtime(name string) string { return "github.com/sluice-etl/sluice/runtime/" + name }

// Invoke describes a call of a Go function.
func Invoke(function any, args ...any) plan.Invoke {
	full := runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name()
	dot := strings.LastIndexByte(full, '.')
	return plan.Invoke{Package: full[:dot], Name: full[dot+1:], Args: args}
}

// ZoneArg returns the argument by which a part gets a time zone; the empty name is UTC.
func (b *Builder) ZoneArg(name string) any {
	if name == "" {
		return plan.Nil("UTC")
	}
	return b.Share("timezone",
		untyped, 0, plan.Invoke{Package: Runtime("value/zone"), Name: "Must", Args: []any{name}}).Part
}

// Call applies a function of the runtime. Its signature says whether it needs scratch memory or the time zone, and
// whether it can fail.
func (b *Builder) Call(function any, result spec.Type, args ...*plan.Expr) *plan.Expr {
	signature, name := reflect.TypeOf(function), Invoke(function)
	f := &plan.Func{Package: name.Package, Name: name.Name, Fallible: signature.NumOut() == 2}
	args = slices.Clone(args)
	for i := range signature.NumIn() {
		switch signature.In(i) {
		case reflect.TypeFor[*value.Arena]():
			f.Arena = true
		case reflect.TypeFor[*value.Zone]():
			at := i
			if f.Arena {
				at--
			}
			args = slices.Insert(args, at, Setting(b.ZoneArg(b.Plan.Zone)))
		}
	}
	e := node(plan.Call, result, args...)
	e.Func, e.Symbol = f, ", "
	if f.Fallible && b.lenient {
		e.Lenient, e.Nullable = true, true
	}
	return e
}

// Advice returns what to add to a message that a field does not convert: the cause and the remedy, if it is a text
// for which there is one.
func Advice(field, converted *plan.Expr) *plan.Expr {
	for e := converted; field.Type == String && e.Kind == plan.Call; e = e.Args[0] {
		if e.Args[0] == field && e.Func.Fallible {
			advice := *e
			advice.Type, advice.Lenient, advice.Advises = String, true, true
			return Present(&advice)
		}
	}
	return Text("")
}

// node returns an expression that is null when an argument is.
func node(kind plan.ExprKind, t spec.Type, args ...*plan.Expr) *plan.Expr {
	nullable := slices.ContainsFunc(args, func(arg *plan.Expr) bool { return arg.Nullable })
	return &plan.Expr{Kind: kind, Type: t, Nullable: nullable, Args: args}
}

// Setting wraps an argument that is no value of the language: a part, a plan.Symbol or a plan.Labelled.
func Setting(v any) *plan.Expr { return &plan.Expr{Kind: plan.Setting, Value: v} }

// Labelled is the setting for a Go int, with a word on what it is.
func Labelled(label string, n int) *plan.Expr { return Setting(plan.Labelled{Label: label, Value: n}) }

// Text returns a string constant.
func Text(s string) *plan.Expr { return &plan.Expr{Kind: plan.Const, Type: String, Value: s} }

// Number returns an int constant.
func Number(n int64) *plan.Expr { return &plan.Expr{Kind: plan.Const, Type: Int, Value: n} }

// Truth returns a bool constant.
func Truth(v bool) *plan.Expr { return &plan.Expr{Kind: plan.Const, Type: Bool, Value: v} }

// Null returns the null of a type.
func Null(t spec.Type) *plan.Expr { return &plan.Expr{Kind: plan.Null, Type: t, Nullable: true} }

// Infix applies a Go operator that cannot fail to two values of one type.
func Infix(x *plan.Expr, symbol string, y *plan.Expr) *plan.Expr {
	e := node(plan.Infix, x.Type, x, y)
	e.Symbol = symbol
	return e
}

// Join puts strings end to end.
func Join(pieces ...*plan.Expr) *plan.Expr {
	var merged []*plan.Expr
	for _, piece := range pieces {
		if last := len(merged) - 1; last >= 0 && merged[last].Kind == plan.Const && piece.Kind == plan.Const {
			merged[last] = Text(merged[last].Value.(string) + piece.Value.(string))
		} else {
			merged = append(merged, piece)
		}
	}
	switch len(merged) {
	case 0:
		return Text("")
	case 1:
		return merged[0]
	}
	return node(plan.Join, String, merged...)
}

// Index picks one of a list of strings.
func Index(list, at *plan.Expr) *plan.Expr { return node(plan.Index, String, list, at) }

// Once lets use refer to x any number of times, though x is evaluated once.
func (b *Builder) Once(x *plan.Expr, use func(x *plan.Expr) *plan.Expr) *plan.Expr {
	if len(x.Args) == 0 {
		return use(x)
	}
	column := b.Column("operand", x.Type, x.Nullable)
	body := use(column.Expr())
	return &plan.Expr{
		Kind: plan.Bind, Type: body.Type, Nullable: body.Nullable, Args: []*plan.Expr{x, body}, Column: column,
	}
}

// Blame names the field that the faults of an expression belong to, where nothing has yet.
func Blame(e *plan.Expr, field string) *plan.Expr {
	if e.Kind == plan.Call && e.Subject == "" {
		e.Subject = field
	}
	for _, arg := range e.Args {
		Blame(arg, field)
	}
	return e
}

// Try returns a conversion that gives null where e would fail. It suits only calls, which pass a null on.
func Try(e *plan.Expr) *plan.Expr {
	if !e.Fallible() {
		return e
	}
	tried := *e
	tried.Args = lists.Map(e.Args, Try)
	tried.Lenient = e.Kind == plan.Call && e.Func.Fallible
	tried.Nullable = true
	return &tried
}

// as gives another type to a value whose Go form stays the same.
func as(e *plan.Expr, t spec.Type) *plan.Expr {
	retyped := *e
	retyped.Type = t
	return &retyped
}
