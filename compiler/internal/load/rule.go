package load

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"github.com/sluice-etl/sluice/internal/lists"
)

// A rule is what the schema allows in one place. It is worked out on first
// use, so a check pays only for the steps that a pipeline has.
type rule struct {
	value cue.Value
	forms []*form
	attrs map[string]Attribute
}

// A form is one alternative of a rule.
type form struct {
	value cue.Value
	kind  cue.Kind
	name  string // of the innermost definition that it comes from, such as #Param
	doc   string // of that definition

	admitted map[any]bool // a scalar: what CUE said of each value so far

	keys   []*key  // a map: its named keys
	others *rule   // a map: the rule for any other key, or nil; a list: for the items after first
	first  []*rule // a list: the items that must be there
}

// A key is a named key of a map.
type key struct {
	name       string
	rule       *rule
	constraint cue.SelectorType
	fallback   *Node // the default, once worked out
	resolved   bool
}

func (r *rule) alternatives() []*form {
	if r.forms == nil {
		r.collect(r.value, "", "")
	}
	return r.forms
}

// collect flattens references and disjunctions into forms.
func (r *rule) collect(v cue.Value, name, doc string) {
	if root, path := v.ReferencePath(); len(path.Selectors()) > 0 {
		if target := root.LookupPath(path); target.Exists() {
			r.collect(target, path.String(), docOf(target))
			return
		}
	}
	op, parts := v.Expr()
	_, hasDefault := v.Default()
	if op == cue.AndOp && (hasDefault || isMixed(v.IncompleteKind())) {
		// A conjunction with a disjunction inside shows its alternatives only once evaluated.
		op, parts = v.Eval().Expr()
	}
	switch {
	case op == cue.OrOp:
		for _, part := range parts {
			r.collect(part, name, doc)
		}
	case op == cue.NoOp && hasDefault && len(parts) == 1 && isDisjunction(v):
		// Expr leaves out a default that the other alternative covers.
		r.collect(parts[0], name, doc)
	default:
		r.forms = append(r.forms, newForm(v, name, doc))
	}
}

// isMixed reports whether a kind covers several shapes, short of all of them.
func isMixed(kind cue.Kind) bool {
	return kind != cue.TopKind && kind != cue.NumberKind && kind&(kind-1) != 0
}

// isDisjunction tells `*[] | [...T]` from a bare `[...T]`, which has a default too.
func isDisjunction(v cue.Value) bool { return v.Kind() == cue.BottomKind && v.Len().Err() != nil }

func newForm(v cue.Value, name, doc string) *form {
	f := &form{value: v, kind: v.IncompleteKind(), name: name, doc: doc, admitted: map[any]bool{}}
	switch f.kind {
	case cue.StructKind:
		for fields, err := v.Fields(cue.Optional(true)); err == nil && fields.Next(); {
			selector := fields.Selector()
			f.keys = append(f.keys, &key{
				name: selector.Unquoted(), rule: &rule{value: fields.Value()}, constraint: selector.ConstraintType(),
			})
		}
		// CUE interleaves embedded keys with the others; readers expect them as written.
		slices.SortStableFunc(f.keys, func(a, b *key) int { return a.rule.value.Pos().Compare(b.rule.value.Pos()) })
		f.others = ruleAt(v, cue.AnyString)
	case cue.ListKind:
		for items, err := v.List(); err == nil && items.Next(); {
			f.first = append(f.first, &rule{value: items.Value()})
		}
		f.others = ruleAt(v, cue.AnyIndex)
	}
	return f
}

func ruleAt(v cue.Value, selector cue.Selector) *rule {
	if found := v.LookupPath(cue.MakePath(selector)); found.Exists() {
		return &rule{value: found}
	}
	return nil
}

func (f *form) key(name string) *key {
	return lists.Find(f.keys, func(k *key) bool { return k.name == name })
}

func (f *form) keyNames() []string { return lists.Map(f.keys, func(k *key) string { return k.name }) }

// item returns the rule for an item of a list, or nil if the list cannot be that long.
func (f *form) item(i int) *rule {
	if i < len(f.first) {
		return f.first[i]
	}
	return f.others
}

// admits reports whether CUE unifies the form with a scalar.
func (f *form) admits(scalar any) bool {
	ok, known := f.admitted[scalar]
	if !known {
		ok = f.value.FillPath(cue.Path{}, scalar).Validate(cue.Concrete(true)) == nil
		f.admitted[scalar] = ok
	}
	return ok
}

// required reports whether the key must be written.
func (k *key) required() bool {
	return k.constraint == cue.RequiredConstraint || k.constraint != cue.OptionalConstraint && k.defaultValue() == nil
}

// defaultValue returns what the schema gives a key that is left out, or nil.
func (k *key) defaultValue() *Node {
	if !k.resolved && k.constraint != cue.OptionalConstraint && k.constraint != cue.RequiredConstraint {
		if v, _ := k.rule.value.Default(); v.Validate(cue.Concrete(true)) == nil {
			k.fallback = newCUEReader("", "", &reporter{}).node(v, nil, &Node{}, 0)
		}
	}
	k.resolved = true
	return k.fallback
}

// doc returns the key's doc comment, or else that of the definition that it names.
func (k *key) doc() string {
	if doc := docOf(k.rule.value); doc != "" {
		return doc
	}
	return docOf(cue.Dereference(k.rule.value))
}

func docOf(v cue.Value) string {
	if comments := v.Doc(); len(comments) > 0 {
		return strings.TrimSpace(comments[0].Text())
	}
	return ""
}

// An Attribute holds the arguments of one of a key's attributes in the schema: those of @diff(permit, topic=routing)
// are {"permit": "", "topic": "routing"}. It is nil if the key has no such attribute. schema/README.md lists them all.
type Attribute map[string]string

// Has reports whether the attribute has an argument, with or without a value.
func (a Attribute) Has(argument string) bool {
	_, ok := a[argument]
	return ok
}

// attributes returns those of the rule's key and of the definition that it names, by name.
func (r *rule) attributes() map[string]Attribute {
	if r.attrs != nil {
		return r.attrs
	}
	r.attrs = map[string]Attribute{}
	for _, v := range []cue.Value{cue.Dereference(r.value), r.value} {
		for _, attr := range v.Attributes(cue.FieldAttr) {
			if r.attrs[attr.Name()] == nil {
				r.attrs[attr.Name()] = Attribute{}
			}
			for i := range attr.NumArgs() {
				argument, value := attr.Arg(i)
				r.attrs[attr.Name()][argument] = value
			}
		}
	}
	return r.attrs
}

// shortKey returns the key that a value stands for if it is written in place of the rule's map, or nil.
func (r *rule) shortKey() *key {
	for _, f := range r.alternatives() {
		for _, k := range f.keys {
			if k.rule.attributes()["short"] != nil {
				return k
			}
		}
	}
	return nil
}

// Attribute returns an attribute of the key that the node is the value of. The node must have been checked.
func (n *Node) Attribute(name string) Attribute {
	if n == nil {
		return nil
	}
	return n.attrs[name]
}

// LongForm returns the map that a lone value is short for, such as {where: x} for the x of `filter: x`. Any other node
// it returns as it is.
func (n *Node) LongForm() *Node {
	if n == nil || n.short == nil {
		return n
	}
	value := *n
	value.short, value.attrs = nil, n.short.rule.attrs
	return &Node{Kind: Map, pos: n.pos, attrs: n.attrs, entries: []Entry{{n.short.name, n.pos, &value}}}
}

// Attribute returns an attribute of a key, such as "#ActionKinds.mail".
func (s *Schema) Attribute(key, name string) Attribute {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rule(key).attributes()[name]
}
