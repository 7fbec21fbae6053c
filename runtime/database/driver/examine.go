package driver

import (
	"context"
	"errors"
)

// Examiner is the part of a [Session] that looks at a database without changing it, or keeping others waiting.
type Examiner interface {
	// Preview returns the columns of a query, or the reason for which it would not start. It does not run it.
	Preview(ctx context.Context, query Query) ([]Column, error)
	// Allows reports whether the account has a right.
	Allows(ctx context.Context, need Need) (bool, error)
	// Catalogue lists what the account can see.
	Catalogue(ctx context.Context) (*Catalogue, error)
}

// ErrNoPreview is for a query in which the database has found no fault, but whose columns only a run would show.
var ErrNoPreview = errors.New("only running it would show its columns")

// Right is something that an account may be granted, as SQL spells it.
type Right string

// The rights. That to create is asked for a table that does not exist yet.
const (
	MaySelect Right = "SELECT"
	MayInsert Right = "INSERT"
	MayUpdate Right = "UPDATE"
	MayDelete Right = "DELETE"
	MayCreate Right = "CREATE"
	MayUse    Right = "USAGE"
	// MayRefer lets an account see the foreign keys of all tables. It is allowed if a deletion would not need it.
	MayRefer Right = "REFERENCES"
)

// Need is a right on a table, or on some of its columns. For [MayUse], it is on the sequence that numbers one.
type Need struct {
	Right    Right
	Table    Name
	Columns  []string
	Sequence *Sequence
}

// Catalogue holds the tables of a database, without views, partitions and those of the system.
type Catalogue struct {
	// Home is the schema of a table that names none.
	Home    string
	Schemas []string
	Tables  []Name
	Keys    []ForeignKey
	// Inherited lists the tables that also show the rows of some others of Tables.
	Inherited []Name
}

// ForeignKey says that some columns of a table refer to the rows of a parent.
type ForeignKey struct {
	Table, Parent Name
	Columns       []string
}

// CatalogueQueries are those that fill a [Catalogue].
type CatalogueQueries struct {
	// Home gives one name, Schemas a name in each row, and Tables a schema and a name.
	Home, Schemas, Tables string
	// Keys gives the schema and name of a table, those of its parent, the key's name and a column, ordered by key.
	Keys string
	// Inherited is like Tables, and may be empty.
	Inherited string
}

// Read runs the queries.
func (q CatalogueQueries) Read(ask func(sql string) ([][]string, error)) (*Catalogue, error) {
	var failure error
	rows := func(sql string) (found [][]string) {
		if failure != nil || sql == "" {
			return nil
		}
		found, failure = ask(sql)
		return found
	}
	c := &Catalogue{}
	for _, row := range rows(q.Home) {
		c.Home = row[0]
	}
	for _, row := range rows(q.Schemas) {
		c.Schemas = append(c.Schemas, row[0])
	}
	for _, row := range rows(q.Tables) {
		c.Tables = append(c.Tables, Name{row[0], row[1]})
	}
	for _, row := range rows(q.Inherited) {
		c.Inherited = append(c.Inherited, Name{row[0], row[1]})
	}
	var last [5]string
	for _, row := range rows(q.Keys) {
		if key := [5]string(row); key != last {
			c.Keys, last = append(c.Keys, ForeignKey{Table: Name{row[0], row[1]}, Parent: Name{row[2], row[3]}}), key
		}
		key := &c.Keys[len(c.Keys)-1]
		key.Columns = append(key.Columns, row[5])
	}
	return c, failure
}
