// Package rowpath parses the paths by which a reader makes flat rows of nested records: its rows, such as
// data[].items[], and the columns of its fields, such as ../id.
//
// Each [] is a level. Level 0 is the record, level 1 an element of the first array, and so on down to the row.
package rowpath

import (
	"errors"
	"fmt"
	"strings"
)

// MaxLevels is the most arrays that a path may go through.
const MaxLevels = 16

// Path holds, for each level above the row, the keys that lead from there to the array of the next. They are joined by
// points, and empty if the level is itself that array. So a.b[].c[][] is {"a.b", "c", ""}. With none, the record is the
// row.
type Path []string

// Parse reads the option rows. A [] at its start stands for the records of the file, and so adds no level.
func Parse(rows string) (Path, error) {
	if rows == "" {
		return nil, nil
	}
	if !strings.HasSuffix(rows, "[]") {
		return nil, errors.New("the path must end with the [] of the array whose elements are the rows, as data[] does")
	}
	var path Path
	for i, keys := range strings.Split(strings.TrimSuffix(rows, "[]"), "[]") {
		keys, pointed := strings.CutPrefix(keys, ".")
		switch {
		case i == 0 && keys == "" && !pointed:
			continue
		case i == 0 && (pointed || strings.HasPrefix(keys, "$.")):
			return nil, errors.New("the path starts with its first key, as data[] does")
		case strings.ContainsAny(keys, "[]"):
			return nil, errors.New("nothing may stand between [ and ], since every element is read")
		case i > 0 && keys != "" && !pointed:
			return nil, errors.New("a key after [] needs a point before it, as in data[].items[]")
		case (keys != "" || pointed) && strings.Contains("."+keys+".", ".."):
			return nil, errors.New("a key is missing beside a point")
		}
		path = append(path, keys)
	}
	if len(path) > MaxLevels {
		return nil, fmt.Errorf("the path goes through more than the limit of %d arrays", MaxLevels)
	}
	return path, nil
}

// String spells the path as [Parse] takes it.
func (p Path) String() string {
	var text strings.Builder
	for i, keys := range p {
		switch {
		case i == 0 && keys == "":
			text.WriteString("[]")
		case i > 0 && keys != "":
			text.WriteString(".")
		}
		text.WriteString(keys + "[]")
	}
	return text.String()
}

// Column is the place from which a field is read.
type Column struct {
	// Level is the length of the path for a field of the row, and one less for each ../ of the column.
	Level int
	// Keys lead from there to the value, as in address.city or tags[0]. They are empty for the row itself, which the
	// column . stands for.
	Keys string
}

// Column finds a field's column, or its name if it has none. Where the record is the row, ../ is part of a key.
func (p Path) Column(column string) (Column, error) {
	c := Column{len(p), column}
	if len(p) == 0 {
		return c, nil
	}
	for strings.HasPrefix(c.Keys, "../") {
		c.Level, c.Keys = c.Level-1, c.Keys[len("../"):]
	}
	switch {
	case c.Level < 0:
		return c, fmt.Errorf("each ../ leaves one array, and %s has only %d", p, len(p))
	case c.Keys == "" || c.Keys == "..":
		return c, errors.New("a key is missing after ../")
	case strings.Contains(c.Keys, "[]"):
		return c, errors.New("a column is one value, so [] belongs only in rows")
	case c.Keys == ".":
		c.Keys = ""
	}
	if c.Level < len(p) && overlaps(c.Keys, p[c.Level]) {
		return c, errors.New("a field cannot read the array that the rows come from, nor a value that holds it")
	}
	return c, nil
}

// overlaps reports whether some keys lead to an array, to a value around it or to one inside it.
func overlaps(keys, array string) bool {
	return keys == "" || array == "" || strings.HasPrefix(array+".", keys+".") || strings.HasPrefix(keys, array+"[")
}

// Spell returns the column that [Path.Column] takes for a place.
func (p Path) Spell(c Column) string {
	if c.Keys == "" && len(p) > 0 {
		c.Keys = "."
	}
	return strings.Repeat("../", len(p)-c.Level) + c.Keys
}
