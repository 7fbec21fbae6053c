package compiler

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/fragment"
	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/steps"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// complete checks a pipeline against the schema, and writes out in it all that it takes from other files. It returns
// the parameters that the project has lent, and reports false after a mistake that leaves the steps unknown.
func (p project) complete(definition *load.Node, diags *diag.List) (lent []string, ok bool) {
	load.NewSchema().Check(definition, "#Pipeline", diags)
	p.lendLists(definition.Get("steps"), diags)
	if !p.expander(definition, diags).Expand(definition) {
		return nil, false
	}
	return p.lend(definition, nil), true
}

func (p project) expander(definition *load.Node, diags *diag.List) *fragment.Expander {
	kinds := steps.Kinds()
	return &fragment.Expander{
		Diags:   diags,
		ShapeOf: func(kind string) graph.Shape { return kinds[kind].Shape },
		Locate: func(file *load.Node) (string, bool) {
			return p.locate(filepath.Dir(file.Pos().Source.Name), file, diags)
		},
		LendLists: func(steps *load.Node) []*load.Node { return p.lendLists(steps, diags) },
		ParamType: func(name string) spec.Type {
			if name == "run.date" {
				return expr.Date
			}
			declared := cmp.Or(definition.Get("params").Get(name), p.declared.Get("params").Get(name))
			t, _ := expr.ParseType(cmp.Or(declared.Get("type").Text(), "string")) // a wrong one is reported later
			return t
		},
	}
}

// lendLists replaces each name of a list of fields or of rules by the project's list, and returns the new items.
func (p project) lendLists(steps *load.Node, diags *diag.List) (lent []*load.Node) {
	steps.Walk(func(n *load.Node, _ string, _ []*load.Node) {
		section := n.Attribute("shared")["from"]
		if section == "" || n.Broken() || !slices.ContainsFunc(n.Items(), (*load.Node).IsScalar) {
			return
		}
		var items []*load.Node
		for _, item := range n.Items() {
			if !item.IsScalar() {
				items = append(items, item)
			} else if list := p.declared.Get(section).Get(item.Text()); list != nil {
				copied := list.Clone(item.Pos().String()).Items()
				items, lent = append(items, copied...), append(lent, copied...)
			} else {
				p.refuseList(section, item, diags)
				n.Refuse()
			}
		}
		n.SetItems(items)
	})
	return lent
}

func (p project) refuseList(section string, name *load.Node, diags *diag.List) {
	if p.declared.Get(section).Has(name.Text()) { // it has a mistake
		return
	}
	own := map[string]string{"fields": "{" + name.Text() + ": TYPE}",
		"rules": "{field: FIELD, required: true}"}[section]
	d := diags.Errorf(name.Pos(), diag.UnknownKey, "the project shares no %s called %q", section, name.Text()).
		Fixf("write them here, as in %s, or declare that list under %s in %s", own, section, projectFiles[0])
	if near, ok := diag.Nearest(name.Text(), p.declared.Get(section).Keys()); ok {
		d.Fixf("did you mean %q?", near)
	}
}

// lendFunctions adds those of the project that a definition calls, however indirectly, and does not declare itself.
func (p project) lendFunctions(definition *load.Node) {
	if p.declared.Get("functions") == nil {
		return
	}
	own, called := definition.Get("functions").Entries(), map[string]bool{}
	note := func(n *load.Node) {
		n.Scalars("", func(_, text string) {
			for _, name := range expr.Called(text) {
				called[name] = true
			}
		})
	}
	note(definition)
	var lent []load.Entry
	for {
		wanted := lists.Filter(p.declared.Get("functions").Entries(), func(e load.Entry) bool {
			alike := func(other load.Entry) bool { return strings.EqualFold(other.Key, e.Key) }
			return called[strings.ToLower(e.Key)] && !slices.ContainsFunc(own, alike) &&
				!slices.ContainsFunc(lent, alike)
		})
		if len(wanted) == 0 {
			break
		}
		for _, e := range wanted {
			note(e.Value)
		}
		lent = append(lent, wanted...)
	}
	definition.SetEntries("functions", append(lent, own...))
}

// IsFragment reports whether a path names a fragment.
func IsFragment(path string) bool {
	return !IsProjectFile(path) && !IsTest(path) && load.Path(path, &diag.List{}).Has("fragment")
}
