package proof

import (
	"database/sql"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // the driver of database/sql
)

// These sources are the same in all the trials of a pipeline.

// listFiles lists a folder of small files.
func (p *pipeline) listFiles() *stream {
	s := p.add("list_files", object{"path": "../listed"})
	s.out.pass, s.out.levels = &pass{reads: true}, []string{s.name}
	s.out.fields = []field{{"name", stringType}, {"size", intType}}
	var names []string
	for i := range 1 + p.IntN(80) {
		names = append(names, pick(p.dice, "customer-", "a[", "é ", "${x}")+strconv.Itoa(i))
	}
	slices.Sort(names)
	var rows []row
	for _, name := range names {
		rows = append(rows, row{cells: map[string]value{"name": name, "size": int64(p.IntN(9))}})
	}
	p.setups = append(p.setups, func(t *testing.T, dir string) {
		for _, r := range rows {
			writeFile(t, filepath.Join(dir, "listed", r.cells["name"].(string)), strings.Repeat("x", int(r.cells["size"].(int64))))
		}
	})
	p.means(func(w *world) {
		listed := rows
		if last, cut := w.cuts[s.out.pass]; cut {
			listed = rows[:last+1]
		}
		w.give(s.out, s.newRows(w, slices.Clone(listed)), true, true)
	})
	return p.keep(s.out, s.out.fields)
}

// fetchMatches looks rows up in a SQLite table, by asking for their keys. It must be the last step that is drawn,
// since it does not compile beside an abort that stops the run.
func (p *pipeline) fetchMatches(in *stream) {
	side := &stream{pass: &pass{reads: true, after: []*pass{in.pass}}}
	columns := slices.DeleteFunc(slices.Clone(plainColumns), func(c column) bool {
		return !slices.Contains([]string{"id", "n", "word", "code", "price", "day"}, c.name)
	})
	var declared []object
	var stored []string
	for _, c := range columns {
		side.fields, declared = append(side.fields, c.field), append(declared, object{c.name: c.declared})
		stored = append(stored, c.name+" "+strings.Replace(c.declared, "string", "text COLLATE NOCASE", 1))
	}
	k, ok := p.pair(in, side, true)
	if !ok || in.rejects || strings.Contains(p.definition(), `"stop`) {
		return
	}
	s := p.add("read_table", object{"connection": "db", "table": "known", "fields": declared})
	side.step, side.levels, p.hasDatabase = s.name, []string{s.name}, true

	rows := make([]row, 200)
	for i := range rows {
		rows[i].cells = map[string]value{}
		for _, c := range columns {
			if p.chance(90) {
				rows[i].cells[c.name] = c.draw(p.dice, 20)
			}
		}
	}
	p.setups = append(p.setups, func(t *testing.T, dir string) { storeRows(t, dir, stored, side.fields, rows) })
	p.means(func(w *world) { w.rows[side] = rows })

	first := len(p.steps)
	out := p.lookupIn(in, side, k, pick(p.dice, "first", "last"))
	p.steps[first]["lookup"].(object)["fetch"] = "matches"
	p.offer(out)
}

func storeRows(t *testing.T, dir string, columns []string, fields []field, rows []row) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(dir, "known.db")+"?_pragma=synchronous(0)")
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "CREATE TABLE known (place integer PRIMARY KEY, "+strings.Join(columns, ", ")+")")
	must(t, err)
	for _, r := range rows {
		cells := make([]any, len(fields))
		for k, f := range fields {
			if v := r.cells[f.name]; v != nil {
				cells[k] = f.spell(v)
			}
		}
		_, err = db.ExecContext(t.Context(), "INSERT INTO known VALUES (NULL"+strings.Repeat(", ?", len(cells))+")", cells...)
		must(t, err)
	}
}
