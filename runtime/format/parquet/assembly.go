package parquet

import (
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// assembly says how a field's value is put together from the levels and values of some columns. The result is JSON
// text or, for a single value that is picked out of a list or a map, its own text.
type assembly struct {
	root   *shape
	leaves []binding
	json   bool
	// sound says that no value can have a fault.
	sound bool
}

// shape is a node of the schema, with only those of its members that an assembly needs.
type shape struct {
	*pages.Node
	// members has the element of a list, the key and the value of a map, or those of a struct.
	members []*shape
	// Its columns are the leaves from first up to end.
	first, end int
	// label comes before it in the text of its struct.
	label string
	// pick is set on the way to the field's value.
	pick *choice
}

func (s *source) newAssembly(t target, field *cells.Field) *assembly {
	a := &assembly{json: field.AsJSON || t.node.Kind != pages.Leaf, sound: field.Type.Kind == spec.String}
	var build func(n *pages.Node, picks []choice) *shape
	build = func(n *pages.Node, picks []choice) *shape {
		sh := &shape{Node: n, first: len(a.leaves)}
		if len(picks) > 0 {
			sh.Node, sh.pick = picks[0].from, &picks[0]
		}
		members := sh.Members
		if sh.Kind == pages.Map {
			members = members[0].Members
			nullKeys := members[0].Defined > sh.Defined+1
			a.sound = a.sound && sh.pick == nil && !nullKeys
		}
		for i, member := range members {
			if sh.pick != nil && i == len(members)-1 {
				sh.members = append(sh.members, build(n, picks[1:]))
			} else {
				sh.members = append(sh.members, build(member, nil))
			}
			if sh.Kind == pages.Struct {
				sh.members[i].label = string(scan.AppendString([]byte{"{,"[min(i, 1)]}, member.Name)) + ":"
			}
		}
		if sh.Kind == pages.Leaf {
			leaf := s.bindLeaf(sh.First, t.level, field)
			a.leaves, a.sound = append(a.leaves, leaf), a.sound && leaf.Meaning != pages.Float && (a.json || !leaf.Bare)
		}
		sh.end = len(a.leaves)
		return sh
	}
	a.root = build(t.node, t.picks)
	return a
}
