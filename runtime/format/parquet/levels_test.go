package parquet

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/json"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/format/rowpath"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// way leads from a value of one level to a value inside it.
type way struct {
	level int
	keys  string
	parts []int
	to    *model
}

func (w way) follow(d *datum) *datum {
	for _, part := range w.parts {
		if d == nil || part >= len(d.parts) {
			return nil
		}
		d = d.parts[part]
	}
	return d
}

// drawWay goes down at random. For rows it goes only through structs, as far as it can.
func (s *shredder) drawWay(level int, from *model, forRows bool) way {
	w := way{level: level, to: from}
	for w.to.kind == pages.Struct && (forRows || w.parts == nil || s.IntN(3) > 0) ||
		w.to.kind != pages.Leaf && !forRows && s.IntN(3) == 0 {
		part := s.IntN(3)
		switch w.to.kind {
		case pages.Struct:
			part %= len(w.to.members)
			w.keys += "." + w.to.members[part].name
		case pages.List:
			w.keys += fmt.Sprintf("[%d]", part)
		default:
			w.keys, part = w.keys+"."+strconv.Itoa(part), 2*part+1
		}
		w.parts, w.to = append(w.parts, part), w.to.members[part%len(w.to.members)]
	}
	w.keys = strings.TrimPrefix(w.keys, ".")
	return w
}

// trial is a reading of random records, with the ways of its rows and its fields.
type trial struct {
	reading
	records       []*datum
	lists, fields []way
}

func (s *shredder) drawTrial(path string) (t trial) {
	for range s.IntN(1 << s.IntN(7)) {
		t.records = append(t.records, s.draw(s.root))
	}
	var rows rowpath.Path
	levels := []*model{s.root}
	for range s.IntN(12) {
		if w := s.drawWay(len(rows), levels[len(rows)], true); w.to.kind == pages.List {
			rows, levels, t.lists = append(rows, w.keys), append(levels, w.to.members[0]), append(t.lists, w)
		}
	}
	t.Paths, t.Rows, t.KeepEmptyParents = []string{path}, rows.String(), rows != nil && s.IntN(2) == 0
	for count := 1 + s.IntN(5); len(t.fields) < count; {
		level := s.IntN(len(levels))
		w := s.drawWay(level, levels[level], false)
		field := spec.Field{Name: fmt.Sprint("f", len(t.fields)), Type: spec.Type{Kind: spec.String}}
		field.Column = rows.Spell(rowpath.Column{Level: level, Keys: w.keys})
		if w.to.kind == pages.Leaf && w.to.column.isInt {
			field.Type.Kind = spec.Int
		}
		if _, err := rows.Column(field.Column); err == nil {
			t.fields, t.Fields = append(t.fields, w), append(t.Fields, field)
		}
	}
	t.Config = engine.Config{Threads: 1 + s.IntN(3), RowSetSize: 1 + s.IntN(1<<s.IntN(10))}
	return t
}

// expect adds the rows of a record, given the values of the levels so far.
func (t trial) expect(want *readtest.Outcome, line int, levels []*datum) {
	if level := len(levels) - 1; level < len(t.lists) {
		if list := t.lists[level].follow(levels[level]); list != nil && list.parts != nil {
			for _, element := range list.parts {
				t.expect(want, line, append(levels, element))
			}
			return
		}
		if !t.KeepEmptyParents {
			want.EmptyParents++
			return
		}
	}
	cells := slices.Repeat([]string{null}, len(t.fields))
	for k, w := range t.fields {
		if w.level >= len(levels) {
			continue
		}
		if d := w.follow(levels[w.level]); d != nil && w.to.kind == pages.Leaf {
			cells[k] = d.text
		} else if d != nil {
			cells[k] = w.to.json(d)
		}
	}
	want.Rows = append(want.Rows, fmt.Sprintf("%d: %s", line, strings.Join(cells, "|")))
}

func TestNestedValuesAreReadInEveryLayout(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.parquet")
	for seed := range uint64(400) {
		s := newShredder(seed)
		trial := s.drawTrial(path)
		save(t, path, s.file(trial.records))
		var want readtest.Outcome
		for i, record := range trial.records {
			trial.expect(&want, i+1, []*datum{record})
		}
		got := trial.outcome()
		if seed%8 == 0 {
			got = readtest.ReadSlices(trial.Config, 3, trial.Fields, trial.open)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("seed %d, %+v, %+v: %s", seed, trial.Nesting, trial.fields, diff)
		}
	}
}

func TestJSONGivesTheSameRows(t *testing.T) {
	t.Chdir(t.TempDir())
	const trials = 150
	compared := 0
	for seed := range uint64(trials) {
		s := newShredder(seed)
		trial := s.drawTrial("a.parquet")
		var lines strings.Builder
		for _, record := range trial.records {
			lines.WriteString(s.root.json(record) + "\n")
		}
		save(t, "a.parquet", s.file(trial.records))
		save(t, "a.jsonl", []byte(lines.String()))
		options := spec.ReadJSON{Input: trial.Input, Nesting: trial.Nesting}
		options.Paths = []string{"a.jsonl"}
		want := readtest.Read(trial.Config, trial.Fields, func(run *engine.Run) format.Reader {
			return json.NewReader(run, 0, options, nil)
		})
		if want.Failure != "" { // without a schema, it refuses a file that shows none of the fields
			continue
		}
		compared, want.Warnings = compared+1, nil
		if diff := cmp.Diff(want, trial.outcome()); diff != "" {
			t.Fatalf("seed %d, %+v, %+v: %s", seed, trial.Nesting, trial.fields, diff)
		}
	}
	if compared < trials/2 {
		t.Errorf("only %d were compared", compared)
	}
}

// FuzzLevels holds that no levels make the reader panic, or give a result that depends on its blocks. Each two bytes
// change an entry of the next column.
func FuzzLevels(f *testing.F) {
	for seed := range uint64(100) {
		f.Add(seed, []byte(fmt.Sprint(seed*seed*7919, seed*104729)))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, seed uint64, changes []byte) {
		path := filepath.Join(dir, fmt.Sprint(os.Getpid()))
		s := newShredder(seed)
		s.spoil = func(entries []entry) []entry {
			if len(changes) < 2 {
				return entries
			}
			at, change := int(changes[0])%len(entries), int(changes[1])
			switch changes = changes[2:]; change % 5 {
			case 0:
				entries[at].repetition = change / 5 % 4
			case 1:
				entries[at].definition = change / 5 % 8
			case 2:
				entries = slices.Delete(entries, at, at+1)
			case 3:
				entries = slices.Insert(entries, at, entries[at])
			}
			return entries
		}
		trial := s.drawTrial(path)
		save(t, path, s.file(trial.records))
		got := trial.outcome()
		trial.Config = engine.Config{Threads: 1}
		if diff := cmp.Diff(trial.outcome(), got); diff != "" || strings.Contains(got.Failure, "internal error") {
			t.Error(got.Failure, diff)
		}
	})
}
