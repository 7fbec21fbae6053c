package fragment

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// The kinds of argument that are no value.
const (
	fieldKind = "field"
	stepKind  = "step"
)

// arguments holds what one use step has passed, by the names that its fragment has for them.
type arguments struct {
	diags  *diag.List
	fields map[string]string
	steps  map[string]*load.Node
	values map[string]value
	// stepNames lists the keys of steps, in the fragment's order.
	stepNames []string
	// outer holds those of the fragment that the use step stands in, if any.
	outer *arguments
}

type value struct {
	// node is the value as a setting, and expression the same in an expression.
	node       *load.Node
	expression string
	// sql is the same in a query. It is "" for a value that the database might take for SQL.
	sql string
}

var plainNumber = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)

// bind returns nil after a mistake.
func (e *Expander) bind(fragment, use *load.Node, outer *arguments) *arguments {
	args := &arguments{
		diags: e.Diags, fields: map[string]string{}, steps: map[string]*load.Node{}, values: map[string]value{},
		outer: outer,
	}
	mistakes, declared, with := e.Diags.Errors(), fragment.Get("args"), use.Get("with")
	for _, entry := range with.Entries() {
		if !declared.Has(entry.Key) {
			e.Diags.Errorf(entry.Pos, diag.UnknownKey, "the fragment has no argument %q", entry.Key).
				Fixf("remove it").Suggest(entry.Key, declared.Keys())
		}
	}
	for _, entry := range declared.Entries() {
		options := entry.Value.LongForm()
		passed, kind := with.Get(entry.Key), options.Get("type").Text()
		if kind == fieldKind && passed != nil {
			passed = load.NewText(outer.field(passed.Text(), passed.Pos()), passed.Pos())
		} else if passed == nil {
			passed = options.Get("default")
		}
		switch {
		case !expr.IsPlainName(entry.Key) || entry.Key == Input:
			e.Diags.Errorf(entry.Pos, diag.BadValue, "an argument cannot be called %q", entry.Key).
				Fixf("use letters, digits and _, and no word of the expression language")
		case passed == nil:
			e.Diags.Errorf(use.Pos(), diag.MissingKey, "the fragment needs a value for its argument %q", entry.Key).
				Fixf("add \"with: {%s: %s}\"", entry.Key, strings.ToUpper(strings.TrimRight(kind, "(0123456789, )")))
		case kind == fieldKind:
			args.fields[entry.Key] = passed.Text()
		case kind == stepKind:
			args.steps[entry.Key], args.stepNames = passed, append(args.stepNames, entry.Key)
		default:
			args.values[entry.Key] = e.valueOf(entry.Key, passed, options.Get("type"))
		}
	}
	if e.Diags.Errors() > mistakes {
		return nil
	}
	return args
}

func (e *Expander) valueOf(name string, passed, typeName *load.Node) value {
	t, err := expr.ParseType(typeName.Text())
	if err != nil {
		e.Diags.Errorf(typeName.Pos(), diag.BadType, "%v", err).
			Fixf("write field, step, or a type such as string, int or decimal(12,2)")
		return value{}
	}
	text := passed.Text()
	if lower.IsFixed(passed) {
		text = spec.Expand(text, nil)
		if fault := engine.CheckText(text, t, nil); fault != 0 {
			e.Diags.Errorf(passed.Pos(), diag.TypeMismatch, "%q %s", text, fault.Problem()).
				Fixf("the argument %q is %s", name, expr.Describe(t))
		}
		v := value{node: passed, expression: expr.Literal(text, t)}
		if expr.Numeric(t) && plainNumber.MatchString(text) {
			v.sql = strings.Replace(text, "-", " -", 1) // two in a row would start a comment
		}
		return v
	}
	v, has := value{node: passed, expression: expr.TemplateText(text)}, expr.String
	if pieces := slices.Collect(spec.Pieces(text)); len(pieces) == 1 {
		v.sql = text
		if param := pieces[0].Text; lower.IsFreeName(param) || param == "run.date" {
			v.expression, has = "param("+strconv.Quote(param)+")", e.ParamType(param)
		}
	}
	if has != t {
		v.expression = expr.Converted(v.expression, t)
	}
	return v
}

// field returns the caller's name for a field that the fragment mentions.
func (a *arguments) field(name string, pos diag.Pos) string {
	if passed, isArgument := a.fields[name]; isArgument {
		return passed
	}
	// To an outer fragment, this one's fields are its own too.
	for level := a; level != nil; level = level.outer {
		for _, argument := range slices.Sorted(maps.Keys(level.fields)) {
			if level.fields[argument] == name && argument != name {
				a.diags.Errorf(pos, diag.Conflict,
					"the fragment has a use of its own for %q, which is also passed as %q", name, argument).
					Fixf("rename that field in the fragment, or in the caller with a select step")
				return name
			}
		}
	}
	return name
}
