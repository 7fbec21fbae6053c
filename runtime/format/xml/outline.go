package xml

import (
	"iter"

	"github.com/sluice-etl/sluice/runtime/format/xml/xpath"
)

// mostOutlined bounds an outline, since names may be data.
const mostOutlined = 5000

// Element stands for all the elements of a document that have one path, or for all such attributes.
type Element struct {
	xpath.Name
	// Prefix is that of the first.
	Prefix               string
	Parent               *Element
	Children, Attributes []*Element
	// Count is how many there are, and Parents how many of the parents have any.
	Count, Parents int
	// Repeats says that some parent has several, and HasText that some has more than white space of its own.
	Repeats, HasText bool

	// lastParent is the Count of the parent when the last was met.
	lastParent int
}

// Outline is the paths of some documents.
type Outline struct {
	// Top has the root elements as its children.
	Top Element
	// Partial says that the documents have more than was outlined.
	Partial bool

	known map[outlineKey]*Element
	// open holds a nil for an element that found no room.
	open []*Element
}

type outlineKey struct {
	parent      *Element
	name        xpath.Name
	isAttribute bool
}

// enter takes a start tag.
func (o *Outline) enter(s *scanner) {
	parent, tag := &o.Top, s.open[len(s.open)-1]
	if len(o.open) > 0 {
		parent = o.open[len(o.open)-1]
	} else {
		o.Top.Count++
	}
	e := o.count(outlineKey{parent, xpath.Name{Local: tag.local, Space: tag.space}, false}, tag.prefix)
	o.open = append(o.open, e)
	for i := range s.attributes {
		a := &s.attributes[i]
		o.count(outlineKey{e, xpath.Name{Local: a.local, Space: a.namespace()}, true}, a.prefix)
	}
}

func (o *Outline) leaveTo(depth int) { o.open = o.open[:min(depth, len(o.open))] }

func (o *Outline) count(key outlineKey, prefix string) *Element {
	e, parent := o.known[key], key.parent
	if e == nil {
		if parent == nil || len(o.known) == mostOutlined {
			o.Partial = true
			return nil
		}
		if o.known == nil {
			o.known = map[outlineKey]*Element{}
		}
		e = &Element{Name: key.name, Prefix: prefix, Parent: parent}
		if o.known[key] = e; key.isAttribute {
			parent.Attributes = append(parent.Attributes, e)
		} else {
			parent.Children = append(parent.Children, e)
		}
	}
	if e.Count++; e.lastParent == parent.Count {
		e.Repeats = true
	} else {
		e.Parents, e.lastParent = e.Parents+1, parent.Count
	}
	return e
}

// Below yields the elements below one, each before its children.
func (e *Element) Below() iter.Seq[*Element] {
	return func(yield func(*Element) bool) { e.walk(yield) }
}

func (e *Element) walk(yield func(*Element) bool) bool {
	for _, child := range e.Children {
		if !yield(child) || !child.walk(yield) {
			return false
		}
	}
	return true
}

// path returns the local names that lead to an element, each after a slash.
func (e *Element) path() string {
	if e.Parent == nil {
		return ""
	}
	return e.Parent.path() + "/" + e.Local
}

func attributeName(prefix, local string) string {
	if prefix == "" {
		return "@" + local
	}
	return "@" + prefix + ":" + local
}
