package database

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// condition is the SQL of a WHERE, with the values that it binds.
type condition struct {
	strings.Builder
	placeholder func(n int) string
	args        []driver.Value
}

// matchAny writes the test for some keys, of which there is at least one.
func (c *condition) matchAny(parts []keyPart, keys [][]driver.Value) {
	if len(parts) == 1 {
		c.matchList(parts[0], keys)
	} else {
		for i, key := range keys {
			c.separate(i, " OR ")
			for k, part := range parts {
				c.separate(k, " AND ")
				c.matchOne(part, key[k])
			}
		}
	}
	for _, part := range parts {
		if part.Unsure != "" {
			c.WriteString(" OR " + part.Unsure)
		}
	}
}

func (c *condition) matchList(part keyPart, keys [][]driver.Value) {
	if at := slices.IndexFunc(keys, func(key []driver.Value) bool { return key[0].Kind == driver.Null }); at >= 0 {
		c.matchOne(part, keys[at][0])
		if keys = slices.Delete(keys, at, at+1); len(keys) == 0 {
			return
		}
		c.WriteString(" OR ")
	}
	c.WriteString(part.Operand + " IN (")
	for i, key := range keys {
		c.separate(i, ", ")
		c.bind(part, key[0])
	}
	c.WriteString(")")
}

func (c *condition) matchOne(part keyPart, v driver.Value) {
	switch {
	case v.Kind != driver.Null:
		c.WriteString(part.Operand + " = ")
		c.bind(part, v)
	case part.Blank:
		c.WriteString("(" + part.quoted + " IS NULL OR " + part.quoted + " = '')")
	default:
		c.WriteString(part.quoted + " IS NULL")
	}
}

func (c *condition) bind(part keyPart, v driver.Value) {
	c.args = append(c.args, v)
	c.WriteString(part.Before + c.placeholder(len(c.args)) + part.After)
}

func (c *condition) separate(index int, separator string) {
	if index > 0 {
		c.WriteString(separator)
	}
}
