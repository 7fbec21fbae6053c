package json

import (
	"fmt"
	"strings"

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
	t.split(k.buffer, k.records, k.within, k.Source.lines)
	last := len(k.within) - 1
	if k.isEmpty {
		t.addRow(record{0, int32(len(k.buffer)), int32(k.within[last].line - k.firstLine)}, last, 0)
	}
	for _, f := range t.readParents() {
		if !k.settle(f) {
			break
		}
	}
	startsFile := k.isEmpty && !k.failed() && k.within[last].first
	if startsFile && !k.reader.options.AllowEmpty && t.shape.lacksArray(value.View(k.buffer)) {
		t.endAt(0)
		k.fail(k.within[last].line-k.firstLine, t.shape.lacking(0, leavesOf(value.View(k.buffer))))
	}
	t.prune()
	k.records, t.rows = t.rows, k.records
	k.BlockRows = min(k.BlockRows, max(mostInherited/(1+t.inheritedSize()), 1))
}

// mostInherited bounds the bytes that the rows of a block have from their parents, since a writer copies them for each.
const mostInherited = 2 << 20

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
