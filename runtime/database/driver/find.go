package driver

import (
	"context"
	"slices"
	"strings"
)

// Finder says how to find, for each row, one of the table that has its keys. It never changes.
//
// What is found is a run of cells: the [Row.Index], and then one for each of Compared, Ordered, Copied and Shown.
type Finder struct {
	// Load gives the table, and the column of each value of a row.
	Load *Load
	// Keys holds the places of the values that must be equal.
	Keys []int
	// From and To, unless nil, bound the versions of a key. The one that is found is then the first to end after the
	// value at the place At.
	From, To *Column
	At       int

	// Compared holds lists of places. Each gives 1 if the table has all those values already, and else 0.
	Compared [][]int
	// Each of Ordered gives -1, 0 or 1, as it is before the value at At, equal or after. A null is before.
	Ordered []*Column
	// Copied columns come in a form of the driver's own, for [Cells.Copy]. Shown ones come as from a query.
	Copied, Shown []*Column

	// Lock keeps others from changing what is found. Indexed says that an index leads to the keys.
	Lock, Indexed bool
}

// Width returns the number of cells for each row that is found.
func (s *Finder) Width() int { return s.FirstShown() + len(s.Shown) }

// FirstCopied returns the place of the first such cell.
func (s *Finder) FirstCopied() int { return 1 + len(s.Compared) + len(s.Ordered) }

// FirstShown returns the place of the first such cell.
func (s *Finder) FirstShown() int { return s.FirstCopied() + len(s.Copied) }

// Copy returns a value that writes a copied cell back to its column, or to another of the same type.
func (c *Cells) Copy(cell Cell) Value {
	if cell.HasText() {
		return Value{Kind: cell.Kind, Text: c.TextOf(cell)}
	}
	return Whole(cell.Kind, cell.Number)
}

// Scanner is a session that reads a table much faster than it finds its rows, and whose [Session.Lock] keeps out every
// other writer.
type Scanner interface {
	// EstimateRows returns about how many a table has, without reading them.
	EstimateRows(ctx context.Context, table *Table) (int64, error)
	// ScanVersions gives the versions of all keys that end after a row's value at [Finder.At]. The first cell is 1 for
	// one that has begun by then and is current. Those of the places follow: a decimal as text, a bool as an int.
	ScanVersions(ctx context.Context, search *Finder, row Row, places []int) (Result, error)
}

// Range is the rows of a table for which each of some columns stands in a relation to a value.
type Range struct {
	// Load has a column, and Row a value, for each of the operators.
	Load      *Load
	Row       Row
	Operators []string
}

// Index describes an index of a table.
type Index struct {
	// Columns has -1 for an expression.
	Columns []int
	// Unique is set if it lets one row keep another out, and Partial if it leaves some rows out.
	Unique, Partial bool
}

// ReadIndexes takes rows that hold the name of an index, one of its columns in order, and "1" for Unique and Partial.
func (t *Table) ReadIndexes(rows [][]string) (indexes []Index) {
	for i, row := range rows {
		if i == 0 || rows[i-1][0] != row[0] {
			indexes = append(indexes, Index{Unique: row[2] == "1", Partial: row[3] == "1"})
		}
		index := &indexes[len(indexes)-1]
		index.Columns = append(index.Columns, t.Index(row[1]))
	}
	return indexes
}

// Same is the operator that asks whether a column holds just a value, byte for byte. A null is the same as a null.
const Same = "same"

// Dialect writes the SQL that compares a table's rows with given ones.
type Dialect struct {
	Quote func(name string) string
	// Given returns the value at a place of the row.
	Given func(k int) string
	// Compare returns a condition on a column. The operator is [Same] or one of SQL's, and "=" must be able to use
	// an index.
	Compare func(column *Column, operator, given string) string
	// Select returns a column as it is selected.
	Select func(column *Column, copied bool) string
}

// Matches returns the condition that a row of the table has the keys of the given one.
func (d Dialect) Matches(load *Load, keys []int) string { return d.all(load, keys, "=") }

func (d Dialect) all(load *Load, places []int, operator string) string {
	if places == nil {
		return "1 = 1"
	}
	var tests []string
	for _, k := range places {
		tests = append(tests, d.Compare(load.Columns[k], operator, d.Given(k)))
	}
	return strings.Join(tests, " AND ")
}

// Lasts returns what follows [Dialect.Matches] in the condition of a search.
func (d Dialect) Lasts(s *Finder) string {
	if s.To == nil {
		return ""
	}
	return " AND (" + d.Select(s.To, false) + " IS NULL OR " + d.Compare(s.To, ">", d.Given(s.At)) + ")"
}

// Cells returns what a search selects, with a comma before each.
func (d Dialect) Cells(s *Finder) string {
	cells := []string{""}
	for _, places := range s.Compared {
		cells = append(cells, "CASE WHEN "+d.all(s.Load, places, Same)+" THEN 1 ELSE 0 END")
	}
	for _, column := range s.Ordered {
		at := d.Given(s.At)
		cells = append(cells, "CASE WHEN "+d.Compare(column, ">", at)+" THEN 1 WHEN "+d.Compare(column, ">=", at)+
			" THEN 0 ELSE -1 END")
	}
	for i, column := range slices.Concat(s.Copied, s.Shown) {
		cells = append(cells, d.Select(column, i < len(s.Copied)))
	}
	return strings.Join(cells, ", ")
}

// Assignments returns the SET clause of an update.
func (d Dialect) Assignments(load *Load) string {
	var list []string
	for k, column := range load.Columns {
		if !slices.Contains(load.Keys, k) {
			list = append(list, d.Quote(column.Name)+" = "+d.Given(k))
		}
	}
	return " SET " + strings.Join(list, ", ")
}

// Where returns the WHERE clause of a range. That of nil is empty.
func (d Dialect) Where(r *Range) string {
	if r == nil {
		return ""
	}
	var tests []string
	for k, operator := range r.Operators {
		tests = append(tests, d.Compare(r.Load.Columns[k], operator, d.Given(k)))
		if operator == "=" { // which a collation may stretch
			tests = append(tests, d.Compare(r.Load.Columns[k], Same, d.Given(k)))
		}
	}
	return " WHERE " + strings.Join(tests, " AND ")
}
