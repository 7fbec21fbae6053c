package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format/xml"
	"github.com/sluice-etl/sluice/runtime/format/xml/xpath"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// xmlDraft gathers the paths of a draft. Each element and attribute is in a column, or else in a check.
type xmlDraft struct {
	columns    []xmlColumn
	namespaces []spec.Namespace
	checks     []string
}

type xmlColumn struct {
	path string
	// words are the names on the path. The field is named after the last so many of them.
	words []string
	used  int
}

// addColumns adds those of an element, but for a child that leads to the rows. The path to it ends in a slash.
func (x *xmlDraft) addColumns(e, except *xml.Element, path string, words []string) {
	words = slices.Clip(words)
	own, used := cmp.Or(strings.TrimSuffix(path, "/"), "."), 1
	if strings.HasPrefix(path, "..") {
		used = 2
	}
	named := words
	if named == nil {
		named = []string{e.Local}
	}
	add := func(path string) { x.columns = append(x.columns, xmlColumn{path, named, used}) }
	switch {
	case e.Children == nil && (e.HasText || !slices.ContainsFunc(e.Attributes, isData)):
		add(own)
	case e.HasText && except != nil:
		add(path + "text()")
	case e.HasText:
		add(own + "//text()")
		x.checks = append(x.checks, fmt.Sprintf("%s has elements amid its text; their text is read with it, "+
			"and their names and attributes are left out", x.path(e)))
	}
	for _, a := range e.Attributes {
		switch {
		case isData(a):
			x.columns = append(x.columns, xmlColumn{path + "@" + x.name(a, a.Space != ""), append(words, a.Local), 2})
		case a.Local != "nil":
			x.checks = append(x.checks, fmt.Sprintf("%s/@xsi:%s is left out: it names a schema", x.path(e), a.Local))
		}
	}
	for _, child := range e.Children {
		switch childPath := path + x.step(child); {
		case child == except, e.HasText && except == nil:
		case child.Repeats:
			x.checks = append(x.checks, fmt.Sprintf("%s repeats, and is left out with all that it holds; "+
				"choose one, as in %s, or read them as the rows of another step",
				x.path(child), x.choice(child, childPath)))
		default:
			x.addColumns(child, nil, childPath+"/", append(words, child.Local))
		}
	}
}

func isData(attribute *xml.Element) bool {
	return attribute.Space != xpath.XSI || attribute.Local == "type"
}

// choice returns a column that reads from one of some elements.
func (x *xmlDraft) choice(e *xml.Element, path string) string {
	for path += "[1]"; e.Children != nil; e = e.Children[0] {
		path += "/" + x.step(e.Children[0])
	}
	if !e.HasText && e.Attributes != nil {
		path += "/@" + x.name(e.Attributes[0], e.Attributes[0].Space != "")
	}
	return path
}

// step has a prefix only where siblings differ in nothing but their namespace. A root has no siblings.
func (x *xmlDraft) step(e *xml.Element) string {
	isNamesake := func(other *xml.Element) bool { return other != e && other.Local == e.Local }
	return x.name(e, e.Parent.Parent != nil && slices.ContainsFunc(e.Parent.Children, isNamesake))
}

func (x *xmlDraft) name(e *xml.Element, prefixed bool) string {
	switch at := slices.IndexFunc(x.namespaces, func(n spec.Namespace) bool { return n.Name == e.Space }); {
	case !prefixed:
		return e.Local
	case e.Space == xpath.XML:
		return "xml:" + e.Local
	case e.Space == xpath.XSI:
		return "xsi:" + e.Local
	case at >= 0:
		return x.namespaces[at].Prefix + ":" + e.Local
	}
	prefix := cmp.Or(e.Prefix, "default")
	isTaken := func(n spec.Namespace) bool { return n.Prefix == prefix }
	for prefix == "xsi" || slices.ContainsFunc(x.namespaces, isTaken) {
		prefix += strconv.Itoa(len(x.namespaces) + 1)
	}
	x.namespaces = append(x.namespaces, spec.Namespace{Prefix: prefix, Name: e.Space})
	return prefix + ":" + e.Local
}

func (x *xmlDraft) path(e *xml.Element) string {
	if e.Parent == nil {
		return ""
	}
	return x.path(e.Parent) + "/" + x.step(e)
}

func (x *xmlDraft) paths(elements []*xml.Element) (paths []string) {
	for _, e := range elements {
		paths = append(paths, x.path(e))
	}
	return paths
}

// labelled returns the columns, each named after as much of its path as tells it from the others.
func (x *xmlDraft) labelled() (columns []column) {
	label := func(c xmlColumn) string { return strings.Join(c.words[max(len(c.words)-c.used, 0):], "_") }
	for longer := true; longer; {
		alike := map[string]int{}
		for _, c := range x.columns {
			alike[strings.ToLower(label(c))]++
		}
		longer = false
		for i, c := range x.columns {
			if alike[strings.ToLower(label(c))] > 1 && c.used < len(c.words) {
				x.columns[i].used, longer = c.used+1, true
			}
		}
	}
	for _, c := range x.columns {
		columns = append(columns, column{name: c.path, label: label(c), origin: anyText})
	}
	return columns
}
