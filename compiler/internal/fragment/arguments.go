package fragment

import (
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
}

type value struct {
	// node is the value as a setting, and expression the same in an expression.
	node       *load.Node
	expression string
}

// bind returns nil after a mistake.
func (e *Expander) bind(fragment, use *load.Node, outer *arguments) *arguments {
	args := &arguments{
		diags: e.Diags, fields: map[string]string{}, steps: map[string]*load.Node{}, values: map[string]value{},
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
		return value{passed, expr.Literal(text, t)}
	}
	expression, has := expr.TemplateText(text), expr.String
	if param := strings.TrimSuffix(strings.TrimPrefix(text, "${"), "}"); lower.IsFreeName(param) || param == "run.date" {
		if text == "${"+param+"}" {
			expression, has = "param("+strconv.Quote(param)+")", e.ParamType(param)
		}
	}
	if has != t {
		expression = expr.Converted(expression, t)
	}
	return value{passed, expression}
}

// field returns the caller's name for a field that the fragment mentions.
func (a *arguments) field(name string, pos diag.Pos) string {
	if passed, isArgument := a.fields[name]; isArgument {
		return passed
	}
	for argument, passed := range a.fields {
		if passed == name {
			a.diags.Errorf(pos, diag.Conflict, "the fragment has a use of its own for %q, which is also passed as %q",
				name, argument).Fixf("rename that field in the fragment, or in the caller with a select step")
			break
		}
	}
	return name
}

// fill puts the arguments in the places of their names, beneath a node of the fragment.
func (a *arguments) fill(root *load.Node) {
	root.Walk(func(n *load.Node, _ string, above []*load.Node) {
		// An item of a list means what the list does.
		owner := n
		if len(above) > 0 && above[len(above)-1].IsList() {
			owner = above[len(above)-1]
		}
		isExpression := func(n *load.Node) bool { return n.Meaning("diff").Has("expression") }
		switch meaning := owner.Meaning("fields"); {
		case n.IsMap():
			a.fillKeys(n, meaning)
		case !n.IsScalar():
		case isExpression(n) || slices.ContainsFunc(above, isExpression):
			a.fillExpression(n)
		case a.fillSetting(n):
		case meaning.Has("names"):
			n.SetText(a.field(n.Text(), n.Pos()))
		case meaning.Has("sorted"):
			name := sortWords.ReplaceAllString(n.Text(), "")
			n.SetText(a.field(name, n.Pos()) + n.Text()[len(name):])
		}
	})
}

// sortWords matches what follows the field in a sort key.
var sortWords = regexp.MustCompile(`(?i)( +(asc|desc|ignore_case|nulls +(first|last)))+ *$`)

func (a *arguments) fillKeys(n *load.Node, meaning load.Attribute) {
	repeated := n.RenameKeys(func(e load.Entry) string {
		key := load.NewText(e.Key, e.Pos)
		if meaning.Has("values") && e.Value.IsScalar() {
			e.Value.SetText(a.field(e.Value.Text(), e.Value.Pos()))
		}
		switch _, isArgument := a.fields[e.Key]; {
		case a.fillSetting(key):
		case meaning.Has("declared") && isArgument:
			a.diags.Errorf(e.Pos, diag.Conflict, "%q stands for a field of the caller, and cannot be declared here", e.Key).
				Fixf("call this field something else, and set its column if need be")
		case meaning.Has("keys") && !meaning.Has("none"):
			return a.field(e.Key, e.Pos)
		}
		return key.Text()
	})
	for _, e := range repeated {
		a.diags.Errorf(e.Pos, diag.DuplicateName, "with these arguments, %q is given twice", e.Key).
			Fixf("pass a field of its own for each")
	}
}

func (a *arguments) fillExpression(n *load.Node) {
	n.Edit(expr.Substitute(n.Text(), expr.Names{
		Field: func(name string, offset int) (string, bool) {
			passed := a.field(name, n.PosAt(offset))
			return expr.Reference(passed), passed != name
		},
		Value: func(name string) (string, bool) {
			if field, isField := a.fields[name]; isField {
				return expr.Reference(field), true
			}
			v, known := a.values[name]
			return v.expression, known
		},
		Text: func(name string) (string, bool) {
			v, known := a.values[name]
			return v.node.Text(), known
		},
	})...)
}

// placeholder matches a ${name}, and the $${ that is none.
var placeholder = regexp.MustCompile(`\$\$\{|\$\{([^}]*)\}`)

// fillSetting reports whether a scalar has had a value put in it.
func (a *arguments) fillSetting(n *load.Node) (filled bool) {
	text := n.Text()
	var edits []load.Edit
	for _, at := range placeholder.FindAllStringSubmatchIndex(text, -1) {
		if at[2] < 0 {
			continue
		}
		name := text[at[2]:at[3]]
		v, isValue := a.values[name]
		switch field, isField := strings.CutPrefix(name, "row."); {
		case isValue && at[1]-at[0] == len(text):
			n.Become(v.node) // so that a number stays one
			return true
		case isValue:
			edits, filled = append(edits, load.Edit{From: at[0], To: at[1], Text: v.node.Text()}), true
		case isField:
			edits = append(edits, load.Edit{From: at[2], To: at[3], Text: "row." + a.field(field, n.PosAt(at[0]))})
		case a.fields[name] != "":
			edits, filled = append(edits, load.Edit{From: at[0], To: at[1], Text: spec.Escape(a.fields[name])}), true
		}
	}
	n.Edit(edits...)
	return filled
}
