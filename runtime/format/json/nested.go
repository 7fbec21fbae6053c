package json

import (
	"fmt"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/rowpath"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// unfold replaces the records of a chunk with the rows that are in them.
func (k *chunk) unfold() {
	t := k.tree
	if t == nil {
		return
	}
	k.watchOthers()
	t.split(k.buffer, k.records, k.within)
	last := len(k.within) - 1
	if k.isEmpty {
		t.addRow(record{0, int32(len(k.buffer)), int32(k.within[last].line - k.firstLine)}, last, 0)
	}
	for _, f := range t.readParents() {
		if !k.settle(f) {
			break
		}
	}
	if k.isEmpty && !k.failed() && k.within[last].first && !k.reader.options.AllowEmpty && t.shape.lacksArray(value.View(k.buffer)) {
		t.endAt(0)
		k.fail(k.within[last].line-k.firstLine, t.shape.lacking(0, leavesOf(value.View(k.buffer))))
	}
	t.prune()
	k.records, t.rows = t.rows, k.records
}

// lacksArray reports whether a sound record does not even have the key of its array.
func (s *shape) lacksArray(record string) bool {
	p := newParser(s.levels[0])
	return s.path[0] != "" && p.parse(record) && p.values[p.paths.slots[s.path[0]]].kind == absent
}

// settle acts on what is amiss with a parent, and reports whether the chunk goes on after it.
func (k *chunk) settle(f finding) bool {
	t := k.tree
	it, held := t.parentOf(f), t.levels[f.depth].held
	line := int(it.raw.line)
	if held != nil {
		line = held.line - k.firstLine
	}
	for i, keys := range f.others {
		f.others[i] = t.shape.path.Spell(rowpath.Column{Level: f.depth, Keys: keys})
	}
	switch {
	case k.reader.others.Note(k.Source.Name, 0, f.others...) != nil:
		k.others, k.problemLine = f.others, line
	case f.flaw.code == "":
		return true
	case held == nil:
		t.reject(f)
		return true
	default:
		k.fail(line, largeFlaw(f.flaw, held))
	}
	t.endAt(int(it.firstRow))
	return false
}

func largeFlaw(f flaw, o *outer) string {
	if f.code == badJSON {
		_, cause, _ := strings.Cut(f.problem, ": ")
		f.problem = fmt.Sprintf("the record is not valid JSON after %q: %s", o.text[max(f.at-40, 0):f.at], cause)
	}
	return f.problem + "; a parent of over 1 MiB cannot be rejected, so mend the file"
}

// watchOthers makes the parsers of the parents forget their keys at each new file.
func (k *chunk) watchOthers() {
	if k.reader.options.OtherColumns == spec.IgnoreOthers || k.watched == k.Source {
		return
	}
	k.watched = k.Source
	for _, l := range k.tree.levels {
		l.parser.watchOthers()
	}
}

// placeEmpties is called for each chunk in turn. An empty parent counts with the row that follows it, or else with
// the end of the input, so that a run which ends early has the same count wherever the chunks were cut.
func (k *chunk) placeEmpties() {
	t, waiting := k.tree, &k.reader.empties
	k.emptiesBefore = *waiting
	switch {
	case k.Source == nil:
	case len(k.records) == 0:
		*waiting += int64(t.empties)
	default:
		*waiting = int64(t.empties - t.owners[len(k.records)-1].empties)
	}
}

// emptiesUpTo counts those that come before any of so many rows.
func (k *chunk) emptiesUpTo(rows int) int64 {
	if rows == 0 {
		return 0
	}
	return k.emptiesBefore + int64(k.tree.owners[rows-1].empties)
}

func (c *cursor) countEmpties() error {
	k := &c.chunk
	count := k.emptiesUpTo(k.FirstRow+c.block.Rows) - k.emptiesUpTo(k.FirstRow)
	if k.Source == nil && k.OpenErr == nil {
		count = k.emptiesBefore
	}
	if count > 0 {
		c.reader.run.Ledger.CountEmptyParents(c.reader.step, count)
	}
	return nil
}

// standIns returns a bit for each row of the batch that stands for a parent, and one for each that is rejected.
func (c *cursor) standIns(rows int) (parents, rejected uint64) {
	t := c.chunk.tree
	if t == nil || !t.unusual {
		return 0, 0
	}
	for at, o := range c.owners[c.first:][:rows] {
		if int(o.level) < len(t.levels) {
			parents |= 1 << at
		}
		if o.flaw != 0 {
			rejected |= 1 << at
		}
	}
	return parents, rejected
}

// inherited returns a field of a parent, by the parent's index in its level.
func (col *column) inherited(index int) span {
	if index < 0 {
		return span{}
	}
	return col.level.values[index*len(col.level.parser.paths.ofField)+col.index]
}

// inherit reads a parent's field for every row of the batch. It converts each value once.
func (c *cursor) inherit(col *column, into *format.Column, rows int) {
	t, text, owners := c.chunk.tree, value.View(col.level.text), c.owners[c.first:][:rows]
	into.Nulls, into.Pending = 0, 0
	for at := 0; at < rows; {
		o, end := owners[at], at+1
		for end < rows && owners[end].parent == o.parent && owners[end].level == o.level {
			end++
		}
		places := uint64(1)<<end - uint64(1)<<at
		switch v := col.inherited(t.ancestor(o, col.depth)); {
		case v.kind <= null:
			into.Clear(at)
			into.Nulls |= places
		case !c.readUsual(col, text, v, into, at):
			into.SetNull(at, false)
			into.Pending |= places
		}
		repeat(into, at, end)
		at = end
	}
	if col.Required || col.Default != nil {
		into.Pending |= into.Nulls
	}
}

// repeat copies the value at a place to those after it, up to an end.
func repeat(column *format.Column, at, end int) {
	switch column.Kind {
	case format.String, format.Bytes:
		spread(column.Texts[at:end])
	case format.Float:
		spread(column.Floats[at:end])
	case format.Wide:
		spread(column.Wides[at:end])
	case format.Bool:
		spread(column.Bools[at:end])
	default:
		spread(column.Ints[at:end])
	}
}

func spread[T any](values []T) {
	for i := 1; i < len(values); i++ {
		values[i] = values[0]
	}
}
