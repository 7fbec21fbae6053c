package json

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format/rowpath"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// wrappers finds out whether the records of a file are what an API puts around its rows. That often has an id or a
// name of its own, and would then be read as the only row.
type wrappers struct {
	// list is the array that seems to hold the rows, in each of count records.
	list  *leaf
	count int
	// sure says that more speaks for it than that both have the same fields, and refuted that some record is a row.
	sure, refuted bool
}

// mayAllBe reports whether every record so far seems to be a wrapper.
func (w *wrappers) mayAllBe() bool { return w.list != nil && (w.sure || w.count == 1) }

// add takes the record that a parser has just read. An element of an array that has every field is a row.
func (w *wrappers) add(r *Reader, p *parser, inArray bool) {
	if w.refuted || inArray && r.hasEveryField(p) {
		w.list, w.refuted = nil, true
		return
	}
	leaves := leavesOf(p.text)
	for _, l := range leaves {
		// The last page may have no rows.
		if w.list != nil && l.path == w.list.path && l.isEmptyArray() {
			return
		}
		if !l.holdsRecords() || r.paths.slots[l.path] != unwanted {
			continue
		}
		shared, lead := r.compareFields(p, l)
		sure := lead > 0 || lead == 0 && shared > 0 && isEnvelope(l, leaves)
		if sure || lead == 0 && shared > 1 {
			w.list, w.count, w.sure = &l, w.count+1, sure
			return
		}
	}
	w.list, w.refuted = nil, true
}

// hasEveryField reports whether the records so far have some of the fields, and lack only those that a row may lack.
func (r *Reader) hasEveryField(p *parser) (hasAny bool) {
	for i, field := range r.options.Fields {
		met := p.met[r.paths.ofField[i]]
		if !met && field.Default == nil && !field.Optional {
			return false
		}
		hasAny = hasAny || met
	}
	return hasAny
}

// compareFields counts the fields that both the records so far and the first object of an array have. Lead is how many
// more of the others that object has. Those that a row may lack do not count for it.
func (r *Reader) compareFields(p *parser, list leaf) (shared, lead int) {
	inner := leavesOf(strings.TrimSpace(list.text[1:]))
	for i, field := range r.options.Fields {
		inside := slices.ContainsFunc(inner, func(l leaf) bool { return l.path == pathOf(field) })
		switch outside := p.met[r.paths.ofField[i]]; {
		case outside && inside:
			shared++
		case outside:
			lead--
		case inside && field.Default == nil && !field.Optional:
			lead++
		}
	}
	return shared, lead
}

// The keys, folded, under which APIs give their rows, and those by which they tell of further pages. An order has
// items too, so that is none of them.
var (
	rowKeys  = []string{"data", "results", "result", "records", "rows", "value", "hits", "entries", "objects"}
	pageKeys = []string{
		"page", "perpage", "pagesize", "totalpages", "totalcount", "totalresults", "hasmore", "next", "nextpage",
		"nextpagetoken", "nextcursor", "nextlink", "pagination", "paging", "pageinfo",
	}
)

// isEnvelope reports whether the keys of a record are those that an API puts around an array of rows.
func isEnvelope(list leaf, record []leaf) bool {
	named := func(keys []string, key string) bool { return slices.Contains(keys, inputs.Fold(key)) }
	tellsOfPages := func(l leaf) bool {
		return slices.ContainsFunc(strings.Split(l.path, "."), func(key string) bool { return named(pageKeys, key) })
	}
	lastKey := list.path[strings.LastIndexByte(list.path, '.')+1:]
	return named(rowKeys, lastKey) || slices.ContainsFunc(record, tellsOfPages)
}

func (l leaf) holdsRecords() bool {
	return l.kind >= other && l.text[0] == '[' && strings.HasPrefix(strings.TrimSpace(l.text[1:]), "{")
}

func (l leaf) isEmptyArray() bool { return l.kind == other && strings.Trim(l.text, "[] \t\r\n") == "" }

// adviseRows names an array in the elements of a path.
func adviseRows(above rowpath.Path, list leaf) string {
	return fmt.Sprintf("if the rows are in %.60q, set rows: %q", list.path, append(slices.Clip(above), list.path).String())
}
