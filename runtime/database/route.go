package database

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// maxName is the longest name, in bytes, that every server keeps whole.
const maxName = 63

// router chooses each row's table. A key is the text that fills the hole in the name; without a hole it is empty.
type router struct {
	spec.Split
	name driver.Name
	only []string
	zone *value.Zone
}

func newRouter(c *Connection, options spec.WriteTable) (router, error) {
	r := router{Split: options.Split, name: c.tableName(options.TableName), zone: c.run.Params.Zone}
	for _, template := range options.Only {
		for text := range strings.SplitSeq(c.run.Params.Expand(template), ",") {
			key, err := r.parseKey(strings.TrimSpace(text))
			if err != nil {
				return r, report.Errorf("only: %w", err)
			}
			if !slices.Contains(r.only, key) {
				r.only = append(r.only, key)
			}
		}
	}
	return r, nil
}

func (r *router) parseKey(text string) (string, error) {
	if r.Per != "" {
		return r.Per.Suffix(text)
	}
	if f := r.check(text); f != nil {
		return "", report.Errorf("%q %s", text, f.problem)
	}
	return text, nil
}

func (r *router) split() bool { return r.Field != "" }

// known returns the keys of the tables that are known before the first row.
func (r *router) known() []string {
	if r.split() {
		return r.only
	}
	return []string{""}
}

func (r *router) nameOf(key string) driver.Name {
	return driver.Name{Schema: r.name.Schema, Table: strings.Replace(r.name.Table, spec.Hole, key, 1)}
}

// appendKey appends the key that a value stands for. That of a null is empty.
func (r *router) appendKey(dst []byte, v driver.Value) []byte {
	if r.Per == "" || v.Kind == driver.Null {
		return v.AppendText(dst, nil)
	}
	days := v.Int()
	if v.Kind == driver.Timestamp {
		days = value.TimestampToDate(r.zone, days)
	}
	dst = slices.DeleteFunc(value.AppendDate(dst, days), func(c byte) bool { return c == '-' })
	if r.Per == spec.Monthly {
		return dst[:len(dst)-len("31")]
	}
	return dst
}

// check returns the reason for which a key names no table, or nil.
func (r *router) check(key string) *fault {
	refuse := func(code, problem string) *fault {
		return &fault{field: r.Field, code: code, text: key, problem: problem}
	}
	foreign := func(c rune) bool { return c != '_' && c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	switch {
	case !r.split():
		return nil
	case key == "":
		return refuse("BAD_TABLE_NAME", "is empty, so the row has no table")
	case strings.ContainsFunc(key, foreign):
		return refuse("BAD_TABLE_NAME", "cannot be in a table's name, which takes only letters, digits, _ and -")
	case len(r.nameOf(key).Table) > maxName:
		return refuse("BAD_TABLE_NAME", fmt.Sprintf("makes a table's name of over %d bytes", maxName))
	}
	return nil
}

// admit is check for a key from the data, which must also be among those that the step names.
func (r *router) admit(key string) *fault {
	if f := r.check(key); f != nil || r.only == nil || slices.Contains(r.only, key) {
		return f
	}
	problem := fmt.Sprintf("belongs in table %s, which is not among those that only names", r.nameOf(key))
	return &fault{field: r.Field, code: "OTHER_TABLE", text: key, problem: problem}
}
