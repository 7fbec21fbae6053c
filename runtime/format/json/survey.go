package json

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// A missing key is a null, so the wrong file or a misspelled name would load nulls and tell nobody. A file is refused
// if none of the fields is in this many of its first records, or bytes.
const (
	surveyedRecords = 10_000
	surveyedBytes   = 4 << 20
)

// survey reads a file up to the first record that has one of the fields and is no wrapper, and sizes its chunks.
func (r *Reader) survey(s *source) error {
	if s.blank {
		return inputs.Empty(s.Name, r.options.Input)
	}
	if r.shape.isNested() {
		return r.surveyNested(s)
	}
	p := newParser(r.paths)
	var first []leaf
	var count, size int
	var found, sound bool
	var wrappers wrappers
	for text, err := range s.records() {
		if err != nil { // it is met again, after the rows that come before it
			found, wrappers.list = true, nil
			break
		}
		count, size = count+1, size+len(text)+1
		if p.parse(text) {
			if first == nil {
				first, sound = leavesOf(text), true
			}
			wrappers.add(r, p, s.isArray)
		}
		found = slices.ContainsFunc(r.paths.ofField, func(slot int) bool { return p.met[slot] })
		if found && !wrappers.mayAllBe() || count == surveyedRecords || size >= surveyedBytes {
			break
		}
	}
	s.SizeChunks(min(size/max(count, 1), maxChunk), r.run.RowSetSize, maxChunk*r.run.BlockScale)
	r.onBegin(s, first)
	switch {
	case found && wrappers.mayAllBe():
		return engine.InputErrorf(s.Name, 0, "the record may be a wrapper, since the objects in its array have the "+
			"fields too; %s; if the outer record is the row, declare a string field for that array",
			adviseRows(nil, *wrappers.list))
	case found || !sound || len(s.Constants) == len(r.options.Fields):
		return nil
	case first == nil:
		return engine.InputErrorf(s.Name, 0, "none of the fields is in the first records, which hold no values")
	}
	advice := "set each field's column to its key"
	if wrappers.list != nil {
		advice = adviseRows(nil, *wrappers.list)
	} else if at := slices.IndexFunc(first, leaf.holdsRecords); at >= 0 && count == 1 {
		advice = adviseRows(nil, first[at])
	}
	return engine.InputErrorf(s.Name, 0,
		"none of the fields is in the first records, whose keys include %s; %s", listKeys(first), advice)
}

// onBegin has a file's first keys noted in its turn, and the fields that its folders give.
func (r *Reader) onBegin(s *source, first []leaf) {
	keys := listKeys(first)
	s.OnBegin = func() {
		r.firstKeys = cmp.Or(r.firstKeys, keys)
		for _, c := range s.Constants {
			r.met[r.options.Fields[c.Field].Name] = true
		}
	}
}

func listKeys(leaves []leaf) string {
	var keys []string
	for _, l := range leaves {
		keys = append(keys, l.path)
	}
	return inputs.ListNames(keys)
}

func (r *Reader) noteFieldsMet() {
	for _, c := range r.cursors {
		r.noteMet(r.met, &c.parser, c.chunk.tree)
	}
}

// noteMet adds to a set the names of the fields that a worker has met, and what it knows of the levels.
func (r *Reader) noteMet(met map[string]bool, row *parser, t *tree) {
	note := func(name string, seen bool) {
		if seen {
			met[name] = true
		}
	}
	for i, field := range r.options.Fields {
		p := row
		if depth := r.shape.columns[i].Level; depth < len(r.shape.path) {
			p = &t.levels[depth].parser
		}
		note(field.Name, p.met[r.shape.slotOf(i)] || r.shape.columns[i].Keys == "")
	}
	for depth, keys := range r.shape.path {
		l := t.levels[depth]
		note(parentAt(depth), l.sound)
		note(arrayAt(depth), keys == "" || l.parser.met[l.parser.paths.slots[keys]])
	}
	note(parentAt(len(r.shape.path)), t != nil && row.hasRead())
}

// These name, among the fields that were met, a sound element of a level and the key of its array.
func parentAt(depth int) string { return fmt.Sprint("\x00element ", depth) }
func arrayAt(depth int) string  { return fmt.Sprint("\x00array ", depth) }

// hasRead reports whether the parser has been given any record.
func (p *parser) hasRead() bool { return p.text != "" }

// Findings implements [exchange.Surveyor]. They are the first keys, the fields that were met, an empty text, and the
// findings of other_columns.
func (r *Reader) Findings() []string {
	r.noteFieldsMet()
	return slices.Concat([]string{r.firstKeys}, slices.Sorted(maps.Keys(r.met)), []string{""}, r.others.Findings())
}

// Learn implements [exchange.Surveyor].
func (r *Reader) Learn(findings []string) {
	r.firstKeys = cmp.Or(r.firstKeys, findings[0])
	end := 1 + slices.Index(findings[1:], "")
	for _, name := range findings[1:end] {
		r.met[name] = true
	}
	r.others.Learn(findings[end+1:])
}

// Conclude implements [exchange.Surveyor]. It warns of the fields that no record has had.
func (r *Reader) Conclude() {
	r.noteFieldsMet()
	r.others.Conclude()
	for depth := range r.shape.path {
		if r.met[parentAt(depth)] && !r.met[arrayAt(depth)] {
			r.run.Warnf(r.step, "no record has %s, so no element was read; check the spelling of rows",
				r.shape.arrayOf(depth))
		}
	}
	var absent []leaf
	for i, field := range r.options.Fields {
		couldMeet := r.met[parentAt(r.shape.columns[i].Level)] || !r.shape.isNested() && r.firstKeys != ""
		if couldMeet && field.Default == nil && !field.Optional && !r.met[field.Name] {
			absent = append(absent, leaf{path: pathOf(field)})
		}
	}
	advice := "set the field's column to its key"
	if r.firstKeys != "" {
		advice = "the first has " + r.firstKeys + "; to read one of those, set the field's column"
	}
	isOfParent := func(l leaf) bool { return strings.HasPrefix(l.path, "../") }
	if !r.shape.isNested() && slices.ContainsFunc(absent, isOfParent) {
		advice = "../ leads to a parent only if rows names an array, so set that"
	}
	if absent != nil {
		r.run.Warnf(r.step, "no record has %s, so only nulls were read; %s, or else set optional: true",
			listKeys(absent), advice)
	}
}

// For other_columns, a parser notes each key that no field needs when it first meets it, so later records pay nothing.

// noteOthers hands over the keys that the current row was the first to have.
func (c *cursor) noteOthers(row int) {
	if err := c.reader.others.Note(c.File(), c.Line(row), c.parser.others...); err != nil {
		c.block.Refuse(err)
	}
	c.parser.others = c.parser.others[:0]
}

// watchOthers makes the parser forget its keys at each new file, since a warning names the files that have them.
func (c *cursor) watchOthers() {
	if c.reader.options.OtherColumns == spec.IgnoreOthers || c.watched == c.chunk.Source {
		return
	}
	c.watched = c.chunk.Source
	c.parser.watchOthers()
}

func (p *parser) watchOthers() {
	p.watchesOthers, p.spellings = true, spellings{}
	clear(p.members)
}

// holds reports whether a path lies within a value that a field reads whole.
func (p *paths) holds(path string) bool {
	for {
		end := strings.LastIndexAny(path, ".[")
		if end < 0 {
			return p.whole != unwanted
		}
		path = path[:end]
		if p.read[path] {
			return true
		}
	}
}
