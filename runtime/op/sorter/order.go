package sorter

import (
	"bytes"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// OrderCheck finds the rows of a phase that are out of order.
type OrderCheck struct {
	turnstile engine.Turnstile
	// last is the key of the last row so far. No key sorts before an empty one.
	last []byte
}

// NewOrderCheck returns the check of a step.
func NewOrderCheck(*engine.Run, int) *OrderCheck { return new(OrderCheck) }

// Checker is a worker's handle on an [OrderCheck]. One loop fills Key and calls End for each row, and after
// Resolve the next loop asks At.
type Checker struct {
	Key record.KeyEncoder

	check       *OrderCheck
	block       *engine.Block
	first, last []byte
	early       []bool
}

// Attach returns a worker's handle.
func (c *OrderCheck) Attach(b *engine.Block) *Checker {
	g := &Checker{check: c, block: b}
	b.OnReset(func() {
		if !b.Replaying() {
			g.early = g.early[:0]
		}
	})
	return g
}

// End adds the row.
func (g *Checker) End() {
	if key := g.Key.Bytes(); !g.block.Replaying() {
		if len(g.early) == 0 {
			g.first = append(g.first[:0], key...)
		}
		g.early = append(g.early, bytes.Compare(key, g.last) < 0)
		g.last = append(g.last[:0], key...)
	}
	g.Key.Reset()
}

// Resolve compares the block's first row with the last of the blocks before.
func (g *Checker) Resolve() {
	if g.block.Replaying() {
		return
	}
	c := g.check
	g.block.Enter(&c.turnstile)
	if len(g.early) > 0 {
		g.early[0] = bytes.Compare(g.first, c.last) < 0
		c.last = append(c.last[:0], g.last...)
	}
	g.block.Leave(&c.turnstile)
}

// At reports whether the ith row sorts before its predecessor.
func (g *Checker) At(i int) bool { return g.early[i] }
