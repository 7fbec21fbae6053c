package parquet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/format/rowpath"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// target is a value that a field can read: one for each record, or for each element of a list on the path of the rows.
type target struct {
	// name is the column that a field gives for it.
	name string
	// level is that of package rowpath.
	level int
	node  *pages.Node
	// picks are the lists and maps that the way to it goes through.
	picks []choice
}

// choice picks an element of a list by its index, or a value of a map by its key.
type choice struct {
	from  *pages.Node
	index int
	key   string
}

// outline is a file's schema as the path of the rows divides it.
type outline struct {
	path rowpath.Path
	// levels holds the record, and then the element of each of the lists.
	levels, lists []*pages.Node
}

func newOutline(file *pages.File, path rowpath.Path) (outline, error) {
	o := outline{levels: []*pages.Node{file.Root}}
	for _, keys := range path {
		list, picks := follow(o.levels[len(o.lists)], keys)
		if list == nil || picks != nil || !repeats(list) {
			return o, fmt.Errorf("rows: %s is not a list of this file; %s", path[:len(o.lists)+1], o.advice())
		}
		o.levels, o.lists = append(o.levels, list.Members[0]), append(o.lists, list)
		o.path = path[:len(o.lists)]
	}
	return o, nil
}

func repeats(n *pages.Node) bool { return n.Kind == pages.List || n.Kind == pages.Map }

// advice says how the path could go on.
func (o outline) advice() string {
	var paths []string
	for keys, n := range members(o.levels[len(o.lists)]) {
		if repeats(n) {
			paths = append(paths, append(slices.Clone(o.path), keys).String())
		}
	}
	switch {
	case paths != nil:
		return "it has " + inputs.ListNames(paths)
	case o.lists != nil:
		return fmt.Sprintf("the elements of %s hold none, so end the path there", o.path)
	}
	return "it has none, so remove rows"
}

// members yields all that a node holds through structs alone, with the keys that lead there.
// Any other node yields itself.
func members(n *pages.Node) func(yield func(keys string, n *pages.Node) bool) {
	return func(yield func(string, *pages.Node) bool) {
		if n.Kind != pages.Struct {
			yield("", n)
			return
		}
		for _, member := range n.Members {
			for keys, inner := range members(member) {
				if keys != "" {
					keys = "." + keys
				}
				if !yield(member.Name+keys, inner) {
					return
				}
			}
		}
	}
}

// targets lists the columns as a user sees them, where a list or a map is one. After those come the structs and the
// parts of lists and maps that some fields ask for.
func (o outline) targets(fields []spec.Field) (all []target) {
	for level, element := range o.levels {
		for keys, n := range members(element) {
			if !slices.Contains(o.lists, n) {
				name := o.path.Spell(rowpath.Column{Level: level, Keys: keys})
				all = append(all, target{name: name, level: level, node: n})
			}
		}
	}
	taken, asked := map[string]bool{}, map[string]bool{}
	for _, t := range all {
		taken[inputs.Fold(t.name)] = true
	}
	for _, field := range fields {
		name := inputs.ColumnName(field)
		column, err := o.path.Column(name)
		if err != nil || taken[inputs.Fold(name)] || asked[name] {
			continue
		}
		if n, picks := follow(o.levels[column.Level], column.Keys); n != nil {
			all, asked[name] = append(all, target{name, column.Level, n, picks}), true
		}
	}
	return all
}

// follow returns the node that some keys lead to, or nil. A name may itself hold points and brackets.
func follow(n *pages.Node, keys string) (*pages.Node, []choice) {
	if keys == "" {
		return n, nil
	}
	for end := 1; end <= len(keys); end++ {
		if end < len(keys) && keys[end] != '.' && keys[end] != '[' {
			continue
		}
		next, picks := step(n, keys[:end])
		if next == nil {
			continue
		}
		if found, more := follow(next, strings.TrimPrefix(keys[end:], ".")); found != nil {
			return found, append(picks, more...)
		}
	}
	return nil, nil
}

// step is follow for one name, key or index. A name is matched as that of a column is.
func step(n *pages.Node, key string) (*pages.Node, []choice) {
	switch n.Kind {
	case pages.Struct:
		names := make([]string, len(n.Members))
		for i, member := range n.Members {
			names[i] = member.Name
		}
		if at := inputs.Bind([]spec.Field{{Name: key}}, names).Columns[0]; at >= 0 {
			return n.Members[at], nil
		}
	case pages.List:
		index, err := strconv.Atoi(strings.Trim(key, "[]"))
		if err == nil && index >= 0 && key == "["+strconv.Itoa(index)+"]" {
			return n.Members[0], []choice{{from: n, index: index}}
		}
	case pages.Map:
		if key[0] != '[' {
			return n.Members[0].Members[1], []choice{{from: n, key: key}}
		}
	}
	return nil, nil
}

// unreadable says what a target is, such as "an interval", if no field can hold it.
func (t target) unreadable(file *pages.File) string {
	nodes := []*pages.Node{t.node}
	for _, p := range t.picks {
		if p.from.Kind == pages.Map {
			nodes = append(nodes, p.from.Members[0].Members[0])
		}
	}
	for _, n := range nodes {
		for _, c := range file.Columns[n.First:n.End] {
			switch {
			case c.Unreadable == "":
			case n == t.node && len(n.Members) == 0:
				return c.Unreadable
			default:
				return fmt.Sprintf("nested, and its part %s is %s", c.Name, c.Unreadable)
			}
		}
	}
	return ""
}

// kindNames holds the words for the values that are read as JSON text.
var kindNames = map[pages.Kind]string{pages.Struct: "a struct", pages.List: "a list", pages.Map: "a map"}
