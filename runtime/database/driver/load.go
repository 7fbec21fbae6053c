package driver

import (
	"slices"
	"strings"
)

// Load says how the rows of one step go into one table. It never changes, so sessions may share it.
type Load struct {
	Table *Table
	// Columns holds the column of each value of a row.
	Columns []*Column
	// Keys, for an upsert, holds the places of the values that identify a row.
	Keys []int
	// BatchSize is the most rows in one statement.
	BatchSize int
	// Lenient says that the run outlives a refusal, so a deferred constraint must refuse its row at once.
	Lenient bool
	// Ignoring says that refused rows are dropped, so any one true reason will do.
	Ignoring bool
}

// ColumnList formats the columns as SQL, in brackets.
func (l *Load) ColumnList(quote func(string) string) string {
	names := make([]string, len(l.Columns))
	for i, column := range l.Columns {
		names[i] = quote(column.Name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// OnConflict returns the clause that makes an INSERT an upsert, as PostgreSQL and SQLite write it.
func (l *Load) OnConflict() string {
	if l.Keys == nil {
		return ""
	}
	var keys, updates []string
	for i, column := range l.Columns {
		if name := Quote(column.Name); slices.Contains(l.Keys, i) {
			keys = append(keys, name)
		} else {
			updates = append(updates, name+" = excluded."+name)
		}
	}
	if updates == nil && l.Table.Triggers { // so that only a row which a trigger drops goes uncounted
		updates = []string{keys[0] + " = excluded." + keys[0]}
	}
	action := "NOTHING"
	if updates != nil {
		action = "UPDATE SET " + strings.Join(updates, ", ")
	}
	return " ON CONFLICT (" + strings.Join(keys, ", ") + ") DO " + action
}

// Quote makes an identifier as standard SQL does.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
