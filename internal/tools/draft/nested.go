package draft

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format/rowpath"
)

// setRows drafts the options of nested rows, for JSON and Parquet.
func (p *Pipeline) setRows(path rowpath.Path, why remark, anyEmpty bool) {
	if len(path) > 0 {
		p.set("rows", quoted(path.String()), why)
	}
	if anyEmpty {
		p.set("keep_empty_parents", "true", note("some parents have no elements; without this they are only counted"))
	}
}

// oneRowEach is the remark on a path that goes on from an outer one into an array.
func oneRowEach(array string, outer rowpath.Path) remark {
	otherwise := "remove this and each ../"
	if len(outer) > 0 {
		otherwise = "write " + quoted(outer.String()) + " and one ../ less"
	}
	return doubt("one row for each element of %s, which repeats the fields of its parent; for one row "+
		"for each parent, %s", excerpt(array), otherwise)
}

// rowsOf returns the option rows that would give the elements of a column.
func rowsOf(path rowpath.Path, column string) string {
	place, _ := path.Column(column)
	return quoted(append(slices.Clone(path[:max(place.Level, 0)]), place.Keys).String())
}

// labelOf names a parent's column after its key, and after the parent too if another column has that key.
func labelOf(path rowpath.Path, columns []string, column string) string {
	place, _ := path.Column(column)
	if place.Level >= len(path) || place.Level < 0 {
		return ""
	}
	isBelow := func(other string) bool { return other != column && strings.HasSuffix(column, "../"+other) }
	if !slices.ContainsFunc(columns, isBelow) {
		return place.Keys
	}
	parent := "parent"
	if place.Level > 0 {
		array := path[place.Level-1]
		parent = strings.TrimSuffix(array[strings.LastIndexByte(array, '.')+1:], "s")
	}
	return parent + "_" + place.Keys
}
