package json

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// surveyNested reads a file up to the first row that has one of the fields. It refuses one whose top has parents but
// never their array, or rows but never a field.
func (r *Reader) surveyNested(s *source) error {
	k, p, met := r.newChunk(), newParser(r.paths), map[string]bool{}
	k.reader = &Reader{options: r.options, others: inputs.NewOthers(nil, 0, spec.Input{})}
	t := s.newSequence(&replay{of: s.top, limit: surveyedBytes})
	first, listed := make([][]leaf, len(r.shape.levels)), make([]bool, len(r.shape.levels))
	anyKeys := newParser(newPaths(nil))
	var rows, size int
	var found, sound bool
	for !found && !k.Last && !k.failed() {
		k.Clear()
		k.Source = s
		k.cut(&t)
		k.unfold()
		rows, size = rows+len(k.records), size+k.end
		for depth, l := range k.tree.levels {
			for _, parent := range l.records {
				if text := value.View(l.text[parent.start:parent.end]); !listed[depth] && anyKeys.parse(text) {
					first[depth], listed[depth] = leavesOf(text), true
				}
			}
		}
		for i, o := range k.tree.owners {
			if text := k.text(k.records[i]); !found && int(o.level) == len(r.shape.path) && p.parse(text) {
				if !sound && anyKeys.parse(text) {
					first[o.level] = leavesOf(text)
				}
				sound = true
				r.noteMet(met, p, k.tree)
				found = r.hasFoundRows(s, met)
			}
		}
	}
	r.noteMet(met, p, k.tree)
	s.SizeChunks(min(size/max(rows, 1), maxChunk), r.run.RowSetSize, maxChunk*r.run.BlockScale)
	if rows == 0 {
		s.ChunkSize = maxChunk
	}
	row := first[len(r.shape.path)]
	r.onBegin(s, row)
	if found || k.failed() && !errors.Is(k.err, errSurveyed) { // a failure is met again, after the rows before it
		return nil
	}
	for depth := range r.shape.path {
		if met[parentAt(depth)] && !met[arrayAt(depth)] && !r.options.AllowEmpty {
			return engine.InputErrorf(s.Name, 0, "%s", r.shape.lacking(depth, first[depth]))
		}
	}
	if !sound {
		return nil
	}
	advice := "set each field's column to its key, with ../ before that of a parent"
	if at := slices.IndexFunc(row, leaf.holdsRecords); at >= 0 {
		advice += fmt.Sprintf(", or set rows: %q", append(slices.Clip(r.shape.path), row[at].path).String())
	}
	return engine.InputErrorf(s.Name, 0, "none of the fields is in the first elements of %s, whose keys include %s; %s",
		r.shape.path, cmp.Or(listKeys(row), "none"), advice)
}

// hasFoundRows reports whether a field of the row itself has been met. If a row may lack them all, any field will do.
func (r *Reader) hasFoundRows(s *source, met map[string]bool) bool {
	var needed, elsewhere bool
	inFolder := map[int]bool{}
	for _, c := range s.Constants {
		inFolder[c.Field] = true
	}
	for i, field := range r.options.Fields {
		switch {
		case r.shape.columns[i].Level < len(r.shape.path) || inFolder[i]:
			elsewhere = true
		case met[field.Name]:
			return true
		default:
			needed = needed || field.Default == nil && !field.Optional
		}
	}
	return elsewhere && !needed
}

// lacking is the problem of a file whose parents at a level have other keys than that of their array.
func (s *shape) lacking(depth int, keys []leaf) string {
	advice := "set rows to the path of an array"
	if at := slices.IndexFunc(keys, leaf.holdsRecords); at >= 0 {
		advice = adviseRows(s.path[:depth], keys[at])
	}
	return fmt.Sprintf("rows matches nothing, since the first records have no %s; in its place are %s; %s; "+
		"if a file may lack the array, set allow_empty: true", s.arrayOf(depth), cmp.Or(listKeys(keys), "no keys"), advice)
}
