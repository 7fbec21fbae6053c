package json

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// A missing key is a null, so the wrong file or a misspelled name would load nulls and tell nobody. A file is refused
// if none of the fields is in this many of its first records, or bytes.
const (
	surveyedRecords = 10_000
	surveyedBytes   = 4 << 20
)

// survey reads a file up to the first record that has one of the fields, and sizes its chunks.
func (r *Reader) survey(s *source) error {
	if s.blank {
		return inputs.Empty(s.name, r.options.Input)
	}
	p := newParser(r.paths)
	var first []leaf
	var unwrapping string
	var count, size int
	var found, sound, wraps bool
	for text, err := range s.records() {
		if err != nil { // it is met again, after the rows that come before it
			found, wraps = true, false
			break
		}
		count, size = count+1, size+len(text)+1
		if p.parse(text) && first == nil {
			first, sound = leavesOf(text), true
			unwrapping = adviseUnwrapping(text, first)
			wraps = r.wrapsRows(p, first)
		}
		found = slices.ContainsFunc(r.paths.ofField, func(slot int) bool { return p.met[slot] })
		if found && (!wraps || count > 1) || count == surveyedRecords || size >= surveyedBytes {
			break
		}
	}
	s.sizeChunks(size/max(count, 1), r.run.RowSetSize, maxChunk*r.run.Stretch)
	if r.firstKeys == "" {
		r.firstKeys = listKeys(first)
	}
	switch {
	case found && wraps && count == 1:
		return engine.InputErrorf(s.name, 0, "the file is one record, which has fewer of the fields than those inside it; "+
			"%s; if it is the only row, set optional: true on the fields that it lacks", unwrapping)
	case found || !sound:
		return nil
	case first == nil:
		return engine.InputErrorf(s.name, 0, "none of the fields is in the first records, which hold no values")
	}
	advice := "set each field's column to its key"
	if unwrapping != "" && count == 1 {
		advice = unwrapping
	}
	return engine.InputErrorf(s.name, 0, "none of the fields is in the first records, whose keys include %s; %s", listKeys(first), advice)
}

// wrapsRows reports whether the record just parsed lacks more of the fields than the first object of its array does.
// What an API puts around its rows often has an id or a name of its own.
func (r *Reader) wrapsRows(p *parser, leaves []leaf) bool {
	at := slices.IndexFunc(leaves, leaf.holdsRecords)
	if at < 0 {
		return false
	}
	inner := leavesOf(strings.TrimSpace(leaves[at].text[1:]))
	lead := 0
	for i, field := range r.options.Fields {
		inside := slices.ContainsFunc(inner, func(l leaf) bool { return l.path == pathOf(field) })
		switch outside := p.met[r.paths.ofField[i]]; {
		case outside && !inside:
			lead--
		case inside && !outside && field.Default == nil && !field.Optional:
			lead++
		}
	}
	return lead > 0
}

// adviseUnwrapping says how to get at the first array of objects in a record, if it has one.
func adviseUnwrapping(record string, leaves []leaf) string {
	i := slices.IndexFunc(leaves, leaf.holdsRecords)
	if i < 0 {
		return ""
	}
	path := leaves[i].path
	filter := strconv.Quote(path)
	if !strings.Contains(record, filter) { // its points are not those of one key, such as odata.items
		filter = strings.ReplaceAll(filter, ".", `"."`)
	}
	return fmt.Sprintf("if the rows are in %.60q, that array must be the whole file, as jq '.%s' writes it",
		path, strings.ReplaceAll(filter, "'", `\u0027`))
}

func (l leaf) holdsRecords() bool {
	return l.kind >= other && l.text[0] == '[' && strings.HasPrefix(strings.TrimSpace(l.text[1:]), "{")
}

func listKeys(leaves []leaf) string {
	const most = 40
	var keys []string
	for _, l := range leaves[:min(len(leaves), most)] {
		keys = append(keys, fmt.Sprintf("%.60q", l.path))
	}
	if len(leaves) > most {
		keys = append(keys, fmt.Sprintf("and %d more", len(leaves)-most))
	}
	return strings.Join(keys, ", ")
}

func (r *Reader) noteFieldsMet() {
	for i, field := range r.options.Fields {
		if slices.ContainsFunc(r.cursors, func(c *cursor) bool { return c.parser.met[r.paths.ofField[i]] }) {
			r.met[field.Name] = true
		}
	}
}

// Findings implements [engine.Surveyor]. They are the first keys, the fields that were met, an empty text, and the
// findings of other_columns.
func (r *Reader) Findings() []string {
	r.noteFieldsMet()
	return slices.Concat([]string{r.firstKeys}, slices.Sorted(maps.Keys(r.met)), []string{""}, r.others.Findings())
}

// Learn implements [engine.Surveyor].
func (r *Reader) Learn(findings []string) {
	r.firstKeys = cmp.Or(r.firstKeys, findings[0])
	end := 1 + slices.Index(findings[1:], "")
	for _, name := range findings[1:end] {
		r.met[name] = true
	}
	r.others.Learn(findings[end+1:])
}

// Conclude implements [engine.Surveyor]. It warns of the fields that no record has had.
func (r *Reader) Conclude() {
	r.noteFieldsMet()
	r.others.Conclude()
	var absent []leaf
	for _, field := range r.options.Fields {
		if field.Default == nil && !field.Optional && !r.met[field.Name] {
			absent = append(absent, leaf{path: pathOf(field)})
		}
	}
	if absent != nil && r.firstKeys != "" {
		r.run.Warnf(r.step, "no record has %s, so only nulls were read; the first has %s; "+
			"to read one of those, set the field's column, or else set optional: true",
			listKeys(absent), r.firstKeys)
	}
}
