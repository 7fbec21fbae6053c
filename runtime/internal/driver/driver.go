// Package driver is what package database asks of each kind of database, and what those have in common.
package driver

import (
	"context"
	"time"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Driver is one kind of database.
type Driver struct {
	// Connect opens a session. An error that may pass wraps [ErrUnreachable].
	Connect func(context.Context, Settings) (Session, error)
	// Quote makes an identifier of any text.
	Quote func(name string) string
	// Placeholder spells the nth parameter of a statement, from 1.
	Placeholder func(n int) string
	// ColumnType spells the type of a new column.
	ColumnType func(t spec.Type, key bool) string
	// Encode appends a row in the form in which [Session.Load] sends it. It is nil if that needs no preparing.
	Encode func(dst []byte, load *Load, row []Value) []byte
	// Local marks a database that is a file: its URL is a path, and its tables have no schema.
	Local bool
}

// ErrUnreachable marks a failure to connect that is worth another attempt.
var ErrUnreachable = report.Errorf("cannot reach the server")

// Settings holds what a session is opened with.
type Settings struct {
	URL, User, Password         string
	ConnectTimeout, LockTimeout time.Duration
	Zone                        *value.Zone
	// Writes says that the session will. Create permits making the file of a local database.
	Writes, Create bool
	// Hide keeps a password that was found in the URL out of the log.
	Hide func(secret string)
}

// Session is one connection, for one goroutine at a time.
type Session interface {
	// Begin starts a transaction.
	Begin(ctx context.Context) error
	// Exec runs a statement that gives no rows.
	Exec(ctx context.Context, sql string) error
	// ExecBound is Exec for one statement with placeholders.
	ExecBound(ctx context.Context, sql string, args []Value) error
	// Soon is Exec for a statement that may wait, and travel with the next.
	Soon(ctx context.Context, sql string) error
	// Create runs a statement that makes a table, without ending the transaction.
	Create(ctx context.Context, sql string) error
	// Verify fails if the transaction breaks a deferred constraint.
	Verify(ctx context.Context) error
	// Describe returns nil if there is no such table.
	Describe(ctx context.Context, name Name) (*Table, error)
	// Load writes rows as if one by one. It leaves out those that the table does not take, and gives each to refuse.
	// An error from refuse ends it.
	Load(ctx context.Context, load *Load, rows []Row, refuse func(*Row, *Refusal) error) error
	// Query starts a query. The session has no other use until the result has been read to its end.
	Query(ctx context.Context, sql string, args []Value) (Result, error)
	// Close ends the session, and rolls back what is not committed.
	Close()
}

// Result is the rows of a query.
type Result interface {
	Columns() []Column
	// Next returns the text of each cell of a row, nil being null, or io.EOF. The row lasts until the next call.
	Next() ([][]byte, error)
}

// Name names a table. An empty schema is the session's own.
type Name struct{ Schema, Table string }

func (n Name) String() string {
	if n.Schema == "" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

// Quoted spells the name as SQL.
func (n Name) Quoted(quote func(string) string) string {
	if n.Schema == "" {
		return quote(n.Table)
	}
	return quote(n.Schema) + "." + quote(n.Table)
}

// Table describes a table or a view.
type Table struct {
	Name
	Columns []Column
	// Primary and each of Unique list indexes of columns. Unique includes Primary.
	Primary []int
	Unique  [][]int
	// OneKey is set if a single unique index is all that lets one row keep another out.
	OneKey bool
	// Cascades lists the other tables that change when rows of this one are deleted.
	Cascades []string
	// Triggers is set if code of the database's own may change or refuse a row.
	Triggers bool
	// Deferred is set if a constraint of the table may wait for the commit.
	Deferred bool
	// Recursive is set if a foreign key leads back to the table itself.
	Recursive bool
	// Indirect marks a table that takes rows only by INSERT, such as a view.
	Indirect bool
	// Unsafe, if not empty, says why a write to the table could not be undone.
	Unsafe string
}

// Column describes a column, and the values that it holds without loss.
type Column struct {
	Name string
	// Declared is the type in the database's words.
	Declared string
	// Kind is empty for a column that takes every value as it is.
	Kind spec.Kind
	// Required marks a column that has no default and takes no null. Generated marks one that cannot be written.
	Required, Generated bool
	Nullable            bool

	// Min and Max bound an int.
	Min, Max int64
	// Precision and Scale bound a decimal or a float, unless Precision is 0. Scale is also a timestamp's digits
	// after the second.
	Precision, Scale int
	// FloatBits is 32 or 64 if numbers are stored in binary floating point.
	FloatBits int
	// Chars and Bytes bound a string, unless they are 0.
	Chars, Bytes int
	// Zoned marks a timestamp that is an instant, and not the reading of a clock.
	Zoned bool
	// Coerces marks a column that makes a number of any text that looks like one.
	Coerces bool
	// Truth marks an int that was declared as a bool, and Packed one that is read as its bytes, the highest first.
	Truth, Packed bool
	// Wire is the driver's own number for the type, and Cast its name without a length.
	Wire uint32
	Cast string
}

// Value is one cell. Its kind says which fields count.
type Value struct {
	Text string
	// Number is a decimal, or holds any other value in Lo: a float by its bits, a bool as 0 or 1.
	Number value.Int128
	Kind   Kind
	Scale  uint8
}

// Kind is [spec.Kind] in one byte, with a kind for null.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	String
	Int
	Float
	Decimal
	Bool
	Date
	Timestamp
)

// Row is a row on its way to a table.
type Row struct {
	Values []Value
	// Encoded is what [Driver.Encode] made of the values.
	Encoded []byte
	// Index is the row's place in its block.
	Index int
}

// Refusal is the reason for which a table does not take a row. Only faults of data and constraints are refusals.
type Refusal struct {
	// Code is an SQLSTATE, or one of the codes of package value.
	Code    string
	Message string
	// Detail may quote the row.
	Detail string
	// Column is empty if the fault is not in one column.
	Column string
}

// The SQLSTATEs that every driver gives for the same faults.
const (
	BadData          = "22000"
	BrokenConstraint = "23000"
	NullValue        = "23502"
	NoParent         = "23503"
	DuplicateKey     = "23505"
	FailedCheck      = "23514"
)
