package json

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// For other_columns, a parser notes each key that no field needs when it first meets it, so later records pay nothing.

// noteOthers hands over the keys that the current row was the first to have.
func (c *cursor) noteOthers(row int) {
	if err := c.reader.others.Note(c.File(), c.Line(row), c.parser.others...); err != nil {
		c.block.Refuse(err)
	}
	c.parser.others = c.parser.others[:0]
}

// watchOthers makes the parser forget its keys at each new file, since a warning names the files that have them.
func (c *cursor) watchOthers() {
	if c.reader.options.OtherColumns == spec.IgnoreOthers || c.watched == c.chunk.Source {
		return
	}
	p := &c.parser
	c.watched, p.watchesOthers, p.root.first = c.chunk.Source, true, nil
	clear(p.members)
}

// holds reports whether a path lies within a value that a field reads whole.
func (p *paths) holds(path string) bool {
	for {
		end := strings.LastIndexAny(path, ".[")
		if end < 0 {
			return false
		}
		path = path[:end]
		if p.read[path] {
			return true
		}
	}
}
