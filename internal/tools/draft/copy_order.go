package draft

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/database"
	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// link is a foreign key between two of the copied tables.
type link struct {
	parent  *copiedTable
	columns []string
	// enforced marks a key of the target. Those of the source only give an order, since a created table has none.
	enforced bool
}

func addLinks(tables []*copiedTable, source, target *side) {
	for _, s := range []*side{source, target} {
		find := func(name driver.Name) *copiedTable {
			return lists.Find(tables, func(t *copiedTable) bool {
				return s == source && t.from == name || s == target && s.same(t.to, name)
			})
		}
		for _, key := range s.Keys {
			switch child, parent := find(key.Table), find(key.Parent); {
			case child == nil:
			case parent != nil:
				child.links = append(child.links, link{parent, key.Columns, s == target})
			case s == target:
				child.check("the table refers to %s, which is not copied, and must have those rows already", key.Parent)
			}
		}
	}
}

// inKeyOrder returns the tables, each after those that it refers to. It breaks a cycle where that does least harm.
func inKeyOrder(tables []*copiedTable) (order []*copiedTable) {
	placed := map[*copiedTable]bool{}
	open := func(t *copiedTable) []link {
		return lists.Filter(t.links, func(l link) bool { return !placed[l.parent] })
	}
	parents := func(t *copiedTable) []*copiedTable {
		others := lists.Filter(open(t), func(l link) bool { return l.parent != t })
		return lists.Map(others, func(l link) *copiedTable { return l.parent })
	}
	for len(order) < len(tables) {
		left := lists.Filter(tables, func(t *copiedTable) bool { return !placed[t] })
		next := lists.Find(left, func(t *copiedTable) bool { return parents(t) == nil })
		if next == nil {
			next = slices.MinFunc(firstCycle(left, parents), func(a, b *copiedTable) int {
				return a.harm(open(a)) - b.harm(open(b))
			})
		}
		for _, l := range open(next) {
			next.putOff(l)
		}
		order, placed[next] = append(order, next), true
	}
	return order
}

// firstCycle returns some tables that refer to each other, and to no others. Every table must have a parent.
func firstCycle(tables []*copiedTable, parents func(*copiedTable) []*copiedTable) []*copiedTable {
	fewest := tables
	for _, t := range tables {
		if above, _ := lists.Reach([]*copiedTable{t}, parents); len(above) < len(fewest) {
			fewest = above
		}
	}
	return fewest
}

// harm ranks what it takes to load a table before the parents of some links: nothing, a second pass, or luck.
func (t *copiedTable) harm(links []link) (worst int) {
	for _, l := range links {
		switch {
		case !l.enforced || l.parent == t:
		case t.nullable(l) != nil:
			worst = max(worst, 1)
		default:
			worst = 2
		}
	}
	return worst
}

// nullable returns the columns of a link that a first pass can leave out, and a second fill in.
func (t *copiedTable) nullable(l link) []string {
	columns := lists.Filter(t.columns, func(c database.Column) bool {
		namesIt := func(name string) bool { return keyOf(name, true) == keyOf(c.Name, true) }
		return slices.ContainsFunc(l.columns, namesIt) && !c.Required && c.Key == 0 && t.hasKey()
	})
	return lists.Map(columns, func(c database.Column) string { return c.Name })
}

// putOff deals with a link whose parent is not loaded before the table.
func (t *copiedTable) putOff(l link) {
	subject := strings.Join(l.columns, ", ") + " refers to the table itself"
	if l.parent != t {
		subject = strings.Join(l.columns, ", ") + " refers to " + l.parent.from.Table + ", in a cycle of foreign keys"
	}
	alsoEnforced := slices.ContainsFunc(t.links, func(other link) bool {
		return other.enforced && other.parent == l.parent
	})
	switch columns := t.nullable(l); {
	case !l.enforced && alsoEnforced:
	case !l.enforced:
		t.check("%s; the target has no such foreign key, "+
			"so add it only after the copy, or add it and draft again", subject)
	case columns != nil:
		t.later = lists.AppendNew(t.later, columns...)
		t.check("%s, so %s fills it in once all the rows are there", subject, t.name+laterSuffix+".yaml")
	default:
		t.check("%s, and cannot be filled in later; the run fails if a row comes before the one that it refers to, "+
			"unless you drop that foreign key of the target for the first copy", subject)
	}
}
