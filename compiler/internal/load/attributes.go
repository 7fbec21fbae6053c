package load

import "cuelang.org/go/cue"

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
