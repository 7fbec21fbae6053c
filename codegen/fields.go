package codegen

import (
	"reflect"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// fieldList is the fields of a reader or a writer. It is declared once, however many have the same.
type fieldList struct {
	owner  *program
	name   string
	fields []spec.Field
	// indexes holds the name of the constant that numbers each field.
	indexes []string
}

// declareFields declares the list of each part that has fields.
func (p *program) declareFields() (declarations []jen.Code) {
	for _, part := range p.Parts {
		fields := fieldsOf(part)
		p.fields[part] = p.declaredAs(fields)
		if len(fields) == 0 || p.fields[part] != nil {
			continue
		}
		list := &fieldList{owner: p, name: p.globals.take("fields of " + part.Name), fields: fields}
		if p.folder != "" { // the description of a workflow's binary has them too
			list.name = "F" + list.name[1:]
		}
		items := make([]jen.Code, len(fields))
		for k, field := range fields {
			list.indexes = append(list.indexes, p.globals.take(part.Name+" "+field.Name))
			item, _ := p.reflected(reflect.ValueOf(field), false, nil)
			items[k] = keyed(list.indexes[k], item)
		}
		p.fields[part], p.module.allFields = list, append(p.module.allFields, list)
		declarations = append(declarations, enumerate(p.stepComment(part.Step), list.indexes),
			jen.Var().Id(list.name).Op("=").Add(composite(sliceOf(p.runtime("spec", "Field")), items...).write()))
	}
	return declarations
}

// fieldsOf returns the fields that a part is made with, as an argument or as the Fields of its options.
func fieldsOf(part *plan.Part) []spec.Field {
	for _, arg := range part.Make.Args {
		options := reflect.ValueOf(arg)
		if options.Kind() == reflect.Struct && options.FieldByName("Fields").IsValid() {
			arg = options.FieldByName("Fields").Interface()
		}
		if fields, ok := arg.([]spec.Field); ok {
			return fields
		}
	}
	return nil
}

// declaredAs returns the package's list of exactly these fields, or nil.
func (p *program) declaredAs(fields []spec.Field) *fieldList {
	for _, list := range p.module.allFields {
		if list.owner == p && reflect.DeepEqual(list.fields, fields) {
			return list
		}
	}
	return nil
}

// fieldIndex returns the number by which a part knows one of its fields.
func (p *program) fieldIndex(part *plan.Part, k int) code {
	if list := p.fields[part]; list != nil && k < len(list.indexes) {
		return id(list.indexes[k])
	}
	return number(k)
}

// declaredFields returns the code for a list of fields, or of their descriptions, if some package declares that list.
func (p *program) declaredFields(v any) (c code, declared bool) {
	switch v := v.(type) {
	case []spec.Field:
		if list := p.declaredAs(v); list != nil {
			return id(list.name), true
		}
	case []spec.EndpointField:
		for _, list := range p.module.allFields {
			if len(list.fields) != len(v) || !slices.Equal(spec.EndpointFields(list.fields), v) {
				continue
			}
			c = id(list.name)
			if list.owner != p {
				c = p.qualified(modulePath+list.owner.folder, list.name)
			}
			return p.runtime("spec", "EndpointFields").call(c), true
		}
	}
	return code{}, false
}
