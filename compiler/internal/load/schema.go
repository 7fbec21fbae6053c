package load

import (
	"fmt"
	"io/fs"
	"path"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/parser"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/schema"
)

// A Schema knows the keys, defaults and documentation of the language. It is
// safe for concurrent use. Its methods take a definition such as "#Pipeline",
// or a path within one such as "#Kinds.sort", and panic if there is none.
type Schema struct {
	mu    sync.Mutex
	root  cue.Value
	rules map[string]*rule
}

var embedded = sync.OnceValue(func() *Schema {
	s, err := compileSchema(schema.Files)
	if err != nil {
		panic("the embedded schema does not compile: " + cueerrors.Details(err, nil))
	}
	return s
})

// NewSchema returns the embedded schema, which it compiles on the first call.
func NewSchema() *Schema { return embedded() }

// compileSchema unifies all the CUE files of a tree as one package.
func compileSchema(files fs.FS) (*Schema, error) {
	instance := build.NewContext().NewInstance("", nil)
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".cue" {
			return err
		}
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		syntax, err := parser.ParseFile(name, text, parser.ParseComments)
		if err != nil {
			return err
		}
		lowerComments(syntax)
		return instance.AddSyntax(syntax)
	})
	if err != nil {
		return nil, err
	}
	root := cuecontext.New().BuildInstance(instance)
	return &Schema{root: root, rules: map[string]*rule{}}, root.Err()
}

// lowerComments gives the comment above `#Kinds: sort?: ...` to sort, which it is about.
func lowerComments(syntax *ast.File) {
	for _, decl := range syntax.Decls {
		outer, ok := decl.(*ast.Field)
		if !ok {
			continue
		}
		if body, ok := outer.Value.(*ast.StructLit); ok && !body.Lbrace.IsValid() && len(body.Elts) == 1 {
			ast.SetComments(body.Elts[0], ast.Comments(outer))
		}
	}
}

func (s *Schema) rule(definition string) *rule {
	if s.rules[definition] == nil {
		v := s.root
		for _, selector := range cue.ParsePath(definition).Selectors() {
			if selector.LabelType() == cue.StringLabel {
				selector = selector.Optional()
			}
			v = v.LookupPath(cue.MakePath(selector))
		}
		if !v.Exists() {
			panic(fmt.Sprintf("the schema has no %s", definition))
		}
		s.rules[definition] = &rule{value: v}
	}
	return s.rules[definition]
}

// Check reports every way in which n departs from a definition, marks those
// places Broken, and fills in the defaults. It does nothing to a nil node.
func (s *Schema) Check(n *Node, definition string, diags *diag.List) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n != nil {
		c := checker{&reporter{diags: diags}}
		c.check(n, s.rule(definition), subject{pos: n.pos})
	}
}

// Keys returns the names of a definition's keys, in the schema's order.
func (s *Schema) Keys(definition string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for _, f := range s.rule(definition).alternatives() {
		names = append(names, f.keyNames()...)
	}
	return names
}

// Decode stores a definition that is concrete, such as "#StepExamples", in a Go value.
func (s *Schema) Decode(definition string, target any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rule(definition).value.Decode(target)
}

// A Key describes a key of the language, for the reference.
type Key struct {
	Name     string
	Doc      string
	Type     string // in words, such as "a whole number of at least 1"
	Default  string // as one would write it; empty if there is none
	Required bool
	Keys     []Key // of its value, or of the items or entries of its value
}

// Describe returns the keys of a definition, in the schema's order.
func (s *Schema) Describe(definition string) []Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	return describeKeys(s.rule(definition), map[string]bool{definition: true})
}

// describeKeys describes the keys found in or under a rule. It does not enter
// a definition that it is already inside.
func describeKeys(r *rule, inside map[string]bool) []Key {
	if r == nil {
		return nil
	}
	var keys []Key
	listed := map[string]bool{}
	for _, f := range r.alternatives() {
		if f.name != "" && inside[f.name] {
			continue
		}
		inside[f.name] = true
		var found []Key
		for _, k := range f.keys {
			found = append(found, Key{
				k.name, k.doc(), k.rule.words(), k.defaultValue().flow(), k.required(), describeKeys(k.rule, inside),
			})
		}
		for _, k := range append(found, describeKeys(f.item(0), inside)...) {
			if !listed[k.Name] {
				listed[k.Name] = true
				keys = append(keys, k)
			}
		}
		delete(inside, f.name)
	}
	return keys
}
