package state

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// Source says what a cursor goes through.
type Source struct {
	// Table is empty for a query. Database is empty if it is not known.
	Table    string `json:"table,omitempty"`
	Database string `json:"database,omitempty"`
	// Params holds those parameters of a query that choose its rows.
	Params map[string]string `json:"params,omitempty"`
}

// cursor is all that must stay the same for a mark to keep its meaning.
type cursor struct {
	Source
	// By and Key are the names of columns.
	By   string    `json:"by"`
	Type spec.Kind `json:"type"`
	Key  []string  `json:"key,omitempty"`
	// Zone is that in which a time without one is read. It is empty if there is no such time, or until that is known.
	Zone string `json:"zone,omitempty"`
}

func (c *cursor) String() string {
	text := "a query"
	if c.Table != "" {
		text = "table " + c.Table
	}
	if c.Database != "" {
		text += " of " + c.Database
	}
	for _, name := range slices.Sorted(maps.Keys(c.Params)) {
		text += fmt.Sprintf(", with %s=%s", name, c.Params[name])
	}
	text += fmt.Sprintf(", by the %s %s, with the key [%s]", c.Type, c.By, strings.Join(c.Key, ", "))
	if c.Zone != "" {
		text += ", in the time zone " + c.Zone
	}
	return text
}

// continues reports whether it goes on where another has left off. A query may gain and lose parameters.
func (c *cursor) continues(old *cursor) bool {
	for name, text := range c.Params {
		if was, had := old.Params[name]; had && was != text {
			return false
		}
	}
	mayBeSame := func(a, b string) bool { return a == b || a == "" || b == "" }
	return mayBeSame(c.Database, old.Database) && mayBeSame(c.Zone, old.Zone) &&
		c.Table == old.Table && c.By == old.By && c.Type == old.Type && slices.Equal(c.Key, old.Key)
}
