package spec

import (
	"fmt"
	"strings"
	"time"
)

// Connection says how to reach a database.
type Connection struct {
	Name string
	// URL, User and Password are templates. The last two override those of the URL.
	URL, User, Password string
	// ConnectTimeout and LockTimeout are in seconds.
	ConnectTimeout, LockTimeout int
	// Retries is the number of further attempts at a server that cannot be reached.
	Retries int
}

// TableName holds templates for the name of a table and of its schema, which may be empty.
type TableName struct {
	Schema, Table string
}

// ReadTable holds the options of read_table.
type ReadTable struct {
	TableName
	// Query, in place of a table, is SQL in which each ${name} is a bound parameter.
	Query string
	// Params holds the type of each of those that is not a string.
	Params []Param
	Fields []Field
	// AfterWrites says that the read must see rows that the run has written.
	AfterWrites bool
}

// WriteTable holds the options of write_table.
type WriteTable struct {
	// TableName.Table holds one Hole if rows choose their table.
	TableName
	Split Split
	// Only holds templates for the periods or values that may fill the Hole; if it is empty, any may.
	Only []string
	// Fields are Required where a created column is to take no null.
	Fields []Field
	Mode   WriteMode
	// Keys holds the indexes of the fields that identify a row.
	Keys       []int
	Create     bool
	AllowEmpty bool
	// BatchSize and CommitSize are templates; empty when not set.
	BatchSize, CommitSize string
	Refused               Refused
	// Continues lists the steps that give it only their new rows.
	Continues []int
}

// WriteMode says what becomes of the rows that a table already has.
type WriteMode string

// The modes of write_table.
const (
	Append  WriteMode = "append"
	Replace WriteMode = "replace"
	Upsert  WriteMode = "upsert"
)

// Refused says what becomes of a row that a table does not take.
type Refused string

// The fates of a refused row.
const (
	RefusedFails   Refused = ""
	RefusedRejects Refused = "reject"
	RefusedIgnored Refused = "ignore"
)

// Split says which field completes the name of a row's table, and how.
type Split struct {
	Field string
	// Type is that of the value which a row gives for the field.
	Type Type
	Per  Period
}

// Period is the stretch of time that one table holds.
type Period string

// The periods. With none, the field's own text is in the name.
const (
	Monthly Period = "month"
	Daily   Period = "day"
)

// Suffix returns the end of a table's name for a period that is written as 2026-01 or 2026-01-31.
func (p Period) Suffix(period string) (string, error) {
	layout := time.DateOnly
	if p == Monthly {
		layout = "2006-01"
	}
	if _, err := time.Parse(layout, period); err != nil {
		return "", fmt.Errorf("%q is not a %s; write it like %s", period, p, "2026-01-31"[:len(layout)])
	}
	return strings.ReplaceAll(period, "-", ""), nil
}
