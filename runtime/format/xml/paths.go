package xml

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-etl/sluice/runtime/format/xml/xpath"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// paths are those of a step, which the parsers of all its files share.
type paths struct {
	rows    []xpath.Step
	columns []xpath.Column
	// symbols numbers the local names of elements, from 1.
	symbols map[string]int
	// order lists the fields as a record has them: those of the row, and then those of each parent, outwards.
	order []int
}

func columnOf(field spec.Field) string { return cmp.Or(field.Column, field.Name) }

func newPaths(options spec.ReadXML) (*paths, error) {
	namespaces := xpath.Namespaces{}
	for _, n := range options.Namespaces {
		namespaces[n.Prefix] = n.Name
	}
	rows, err := namespaces.Rows(options.Rows)
	if err != nil {
		return nil, fmt.Errorf("rows %w", err)
	}
	p := &paths{rows: rows, symbols: map[string]int{}}
	p.number(rows)
	for k, field := range options.Fields {
		column, err := namespaces.Column(columnOf(field), rows)
		if err != nil {
			return nil, fmt.Errorf("the column of %s %w", field.Name, err)
		}
		p.number(column.Steps)
		p.columns, p.order = append(p.columns, column), append(p.order, k)
	}
	slices.SortStableFunc(p.order, func(a, b int) int { return p.columns[b].Level - p.columns[a].Level })
	return p, nil
}

func (p *paths) number(steps []xpath.Step) {
	for _, step := range steps {
		if p.symbols[step.Local] == 0 {
			p.symbols[step.Local] = len(p.symbols) + 1
		}
	}
}

// node is a step of one or more paths. An element may match several, but a node only one element at a time.
type node struct {
	xpath.Step
	// children go by the symbol of their name, and tested lists those that have predicates.
	children [][]*node
	tested   []*node
	// reached counts, for each predicate, the siblings that have come as far as that.
	reached []int
	// fields are those whose path ends here.
	fields []*field
	// level is set for a step of the rows.
	level *level
}

// level is a step of the rows: the row itself, or one of its parents.
type level struct {
	index int
	// fields are those whose path starts here.
	fields []*field
	// waits says that some field is not known from the start tag, so the rows below must wait for the end tag.
	waits bool

	// The rest is about the current element. Its values are set once its rows need wait no more.
	values   []byte
	waiting  queue
	released bool
	hasChild bool
	// line and tag are those of its start, if it may have to stand for a row.
	line int64
	tag  []byte
}

// field is what the current elements have given for one.
type field struct {
	*xpath.Column
	name  string
	level *level
	state state
	text  []byte
	// depth is that of the element whose text is being read, and isNil says that it has xsi:nil.
	depth int
	isNil bool
	// doubt is the flaw of a row that has no end tag, and so may have taken in the field.
	doubt *flaw
	// met says that the file has had the path.
	met bool
}

// tree returns the nodes for one parser, as the parent of the root element.
func (p *paths) tree(declared []spec.Field) (top *node, levels []*level, fields []field) {
	top = new(node)
	starts, at := make([]*node, len(p.rows)), top
	for i, step := range p.rows {
		at = p.child(at, step)
		at.level = &level{index: i}
		starts[i], levels = at, append(levels, at.level)
	}
	fields = make([]field, len(p.columns))
	for _, k := range p.order {
		column, f := &p.columns[k], &fields[k]
		*f = field{Column: column, name: declared[k].Name, level: levels[column.Level]}
		at = starts[column.Level]
		for _, step := range column.Steps {
			at = p.child(at, step)
		}
		at.fields, f.level.fields = append(at.fields, f), append(f.level.fields, f)
		f.level.waits = f.level.waits || column.Steps != nil || column.Part != xpath.Attribute
	}
	return top, levels, fields
}

func (p *paths) child(parent *node, step xpath.Step) *node {
	symbol := p.symbols[step.Local]
	if missing := symbol + 1 - len(parent.children); missing > 0 {
		parent.children = append(parent.children, make([][]*node, missing)...)
	}
	for _, child := range parent.children[symbol] {
		if child.Text == step.Text && child.level == nil {
			return child
		}
	}
	child := &node{Step: step, reached: make([]int, len(step.Tests))}
	parent.children[symbol] = append(parent.children[symbol], child)
	if step.Tests != nil {
		parent.tested = append(parent.tested, child)
	}
	return child
}

// passes applies the node's predicates to the current start tag.
func (n *node) passes(s *scanner) bool {
	for i := range n.Tests {
		test := &n.Tests[i]
		if n.reached[i]++; test.Position != 0 {
			if n.reached[i] != test.Position {
				return false
			}
			continue
		}
		a := s.find(&test.Attribute)
		if a == nil || test.Value != nil && string(a.value) != *test.Value {
			return false
		}
		a.used = a.used || a.flaw == nil
	}
	return true
}
