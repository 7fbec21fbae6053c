package cells

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
)

// Constant returns the field's value for a text that stands for all the rows of a file.
func (f *Field) Constant(text string, null bool) format.Constant {
	cell := Exact(text)
	if null {
		cell = Cell{}
	}
	c := format.Constant{Field: f.index, Text: cell.Text, Null: null}
	c.Read = func(b *engine.Block, into *format.Column, at int) { f.Read(b, cell, into, at) }

	var trial engine.Block
	value := &format.Column{Kind: format.KindOf(f.Type)}
	if c.Read(&trial, value, 0); !trial.Faulty() {
		for at := 1; at < format.BatchRows; at++ {
			value.Copy(at, value, 0)
		}
		c.Value = value
	}
	return c
}
