package load

import (
	"encoding/json"
	"strings"

	"cuelang.org/go/cue"

	"github.com/sluice-etl/sluice/internal/lists"
)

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
		document("#Project"), document("#Pipeline"), document("#Workflow"), document("#Test"),
	}}
	kinds := [][]string{{"#Test", "cases"}, {"#Workflow", "workflow", "actions"}, {"#Pipeline", "pipeline", "steps"}}
	for _, kind := range kinds {
		signs := lists.Map(kind[1:], func(key string) object { return object{"required": []string{key}} })
		root = object{"if": object{"anyOf": signs}, "then": document(kind[0]), "else": root}
	}
	root["$schema"], root["definitions"] = "http://json-schema.org/draft-07/schema#", e.definitions
	root["title"] = "A Sluice pipeline, workflow, test or project"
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
