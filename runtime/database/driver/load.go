package driver

import (
	"context"
	"slices"
	"strings"
)

// Load says how the rows of one step go into one table. It never changes, so sessions may share it.
type Load struct {
	Table *Table
	// Columns holds the column of each value of a row.
	Columns []*Column
	Action  Action
	// Keys holds the places of the values that identify a row. They make an upsert of an insert.
	Keys []int
	// Once says that rows which have been taken must never be undone and sent again.
	Once bool
	// BatchSize is the most rows in one statement.
	BatchSize int
	// Lenient says that the run outlives a refusal, so a deferred constraint must refuse its row at once.
	Lenient bool
	// Ignoring says that refused rows are dropped, so any one true reason will do.
	Ignoring bool
}

// Action is what a row does to its table.
type Action int

// The actions. In one call for an update or a delete, the keys of all rows differ, and need not match any.
const (
	Insert Action = iota
	Update
	Delete
)

// OneByOne loads each row alone, and then calls taken unless it was refused.
func OneByOne(ctx context.Context, s Session, load *Load, rows []Row, refuse Refuse, taken func(*Row) error) error {
	var refused bool
	note := func(row *Row, refusal *Refusal) error {
		refused = true
		return refuse(row, refusal)
	}
	for i := range rows {
		refused = false
		err := s.Load(ctx, load, rows[i:i+1], note)
		if err == nil && !refused {
			err = taken(&rows[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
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

// Failure is a batch that a table did not take. It has left no trace, unless triggers have [Dropped] every row.
type Failure struct {
	Refusal
	// Row is the place of a row at fault, not always the first; or Unknown, or Every.
	Row int
}

// What a database may say in place of a row.
const (
	Unknown = -1
	Every   = -2
)

// Narrower finds the rows that make batches fail. Its zero value starts with whole batches; it makes them smaller
// while they fail, and larger again while they pass.
type Narrower struct {
	// Try writes all of some rows, or none.
	Try    func(rows []Row) (*Failure, error)
	Refuse Refuse
	size   int
}

// Write writes the rows in order, in batches of at most the given rows and, where a row allows, bytes.
func (n *Narrower) Write(rows []Row, mostRows, mostBytes int) error {
	if n.size == 0 {
		n.size = mostRows
	}
	for len(rows) > 0 {
		count := within(rows[:min(n.size, len(rows))], mostBytes)
		done, refused, err := n.upToRefusal(rows[:count])
		switch {
		case err != nil:
			return err
		case refused:
			n.size = max(n.size/2, 1)
		default:
			n.size = min(n.size+n.size/4+1, mostRows)
		}
		rows = rows[done:]
	}
	return nil
}

// Alone writes a row that is expected to fail, which says nothing about the others.
func (n *Narrower) Alone(row []Row) error {
	_, _, err := n.upToRefusal(row)
	return err
}

func within(rows []Row, bytes int) int {
	for i := range rows {
		bytes -= len(rows[i].Encoded)
		if bytes < 0 {
			return max(i, 1)
		}
	}
	return len(rows)
}

// upToRefusal deals with some rows from the start, and goes no further than the first that is refused.
func (n *Narrower) upToRefusal(rows []Row) (done int, refused bool, err error) {
	failure, err := n.Try(rows)
	if failure == nil {
		return len(rows), false, err
	}
	if len(rows) == 1 || failure.Row == Every {
		for i := 0; i < len(rows) && err == nil; i++ {
			err = n.Refuse(&rows[i], &failure.Refusal)
		}
		return len(rows), failure.Row != Every, err
	}
	middle := len(rows) / 2
	if at := failure.Row; at >= 0 && at < len(rows) {
		middle, rows = max(at, 1), rows[:at+1]
	}
	done, refused, err = n.upToRefusal(rows[:middle])
	if done < middle || refused || err != nil || done == len(rows) {
		return done, refused, err
	}
	done, refused, err = n.upToRefusal(rows[middle:])
	return middle + done, refused, err
}
