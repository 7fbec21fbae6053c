package load

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/parser"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/lists"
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

// object is a JSON Schema, or one of its maps.
type object = map[string]any

// JSONSchema returns the language in draft 7 of JSON Schema, which every editor reads. It tells the kinds of file
// apart by their keys. CUE's own converter would refuse `default: 5`, where we read any scalar as text.
func (s *Schema) JSONSchema() ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := exporter{definitions: object{}}
	document := func(name string) object {
		return e.refer(name, s.rule(name).alternatives()[0])
	}
	root := object{"anyOf": []object{
		document("#Project"), document("#Pipeline"), document("#Workflow"), document("#Test"), document("#Fragment"),
	}}
	kinds := [][]string{{"#Test", "cases"}, {"#Workflow", "workflow", "actions"}, {"#Pipeline", "pipeline", "steps"}}
	// The last has the first say. A fragment has steps too, and so may the test of one.
	kinds = append(kinds, []string{"#Fragment", "fragment"}, kinds[0])
	for _, kind := range kinds {
		signs := lists.Map(kind[1:], func(key string) object { return object{"required": []string{key}} })
		root = object{"if": object{"anyOf": signs}, "then": document(kind[0]), "else": root}
	}
	root["$schema"], root["definitions"] = "http://json-schema.org/draft-07/schema#", e.definitions
	root["title"] = "A Sluice pipeline, workflow, fragment, test or project"
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

type exporter struct{ definitions object }

// refer names a map of the language, and writes its definition the first time.
func (e exporter) refer(name string, f *form) object {
	name = strings.TrimPrefix(name, "#")
	if e.definitions[name] == nil {
		e.definitions[name] = object{} // in case it holds itself
		e.definitions[name] = e.mapping(f)
	}
	return object{"$ref": "#/definitions/" + name}
}

func (e exporter) rule(r *rule) object {
	var alternatives []object
	var constants []json.RawMessage
	for _, f := range r.alternatives() {
		switch {
		case f.kind == cue.StructKind && f.name != "" && len(f.keys) > 0:
			alternatives = append(alternatives, e.refer(f.name, f))
		case f.kind == cue.StructKind:
			alternatives = append(alternatives, e.mapping(f))
		case f.kind == cue.ListKind:
			alternatives = append(alternatives, e.list(f))
		case f.value.IsConcrete():
			constants = append(constants, spellings(f)...)
		default:
			alternatives = append(alternatives, scalar(f))
		}
	}
	if constants != nil {
		alternatives = append(alternatives, object{"enum": constants})
	}
	if len(alternatives) == 1 && alternatives[0]["$ref"] == nil { // draft 7 ignores a description beside a $ref
		return alternatives[0]
	}
	return object{"anyOf": alternatives}
}

func (e exporter) mapping(f *form) object {
	schema, properties := object{"type": "object", "additionalProperties": false}, object{}
	var required []string
	for _, k := range f.keys {
		property := e.rule(k.rule)
		if doc := k.doc(); doc != "" {
			property["description"] = doc
		}
		if k.defaultValue() != nil {
			property["default"], _ = k.rule.value.Default()
		}
		properties[k.name] = property
		if k.required() {
			required = append(required, k.name)
		}
	}
	if len(properties) > 0 {
		schema["properties"] = properties
	}
	if f.others != nil {
		schema["additionalProperties"] = e.rule(f.others)
	}
	if required != nil {
		schema["required"] = required
	} else {
		schema["type"] = []string{"object", "null"} // nothing after the colon is an empty map
	}
	return schema
}

// list relies on every list of the language having items of one kind.
func (e exporter) list(f *form) object {
	schema := object{"type": "array", "items": e.rule(f.item(0))}
	if len(f.first) > 0 {
		schema["minItems"] = len(f.first)
	}
	return schema
}

// spellings returns the ways to write a constant: the word "true" needs no quotes.
func spellings(f *form) []json.RawMessage {
	encoded, _ := f.value.MarshalJSON() // it is concrete
	if word, _ := f.value.String(); word == "true" || word == "false" {
		return []json.RawMessage{encoded, json.RawMessage(word)}
	}
	return []json.RawMessage{encoded}
}

func scalar(f *form) object {
	bounds, schema := boundsOf(f.value), object{}
	switch f.kind {
	case cue.BoolKind:
		schema["type"] = "boolean"
	case cue.IntKind:
		schema["type"] = "integer"
	case cue.NumberKind, cue.FloatKind:
		schema["type"] = "number"
	case cue.StringKind:
		schema["type"] = []string{"string", "number", "boolean"}
	}
	if bound, ok := bounds[cue.RegexMatchOp]; ok {
		if pattern, _ := bound.String(); isPortable(pattern) {
			schema["type"], schema["pattern"] = "string", pattern
		}
	}
	for op, keyword := range map[cue.Op]string{cue.GreaterThanEqualOp: "minimum", cue.LessThanEqualOp: "maximum"} {
		if bound, ok := bounds[op]; ok {
			schema[keyword] = bound
		}
	}
	return schema
}

// isPortable reports whether validators in other languages read a regular expression as Go does.
func isPortable(pattern string) bool {
	return !strings.Contains(pattern, `\p{`) && !strings.Contains(pattern, "(?")
}
