package statetest

import (
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
)

// mostBlockRows is about what a block of a CSV file holds.
const mostBlockRows = 3500

// counter is a source of rows that have nothing but their number.
type counter struct {
	mu         sync.Mutex
	rows, next int
	blocks     int64
}

func (*counter) Start() error { return nil }

func (*counter) Stop() {}

func (c *counter) attach(b *engine.Block) (first *int) {
	first = new(int)
	b.ReadFrom(func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		*first, b.Number, b.Rows = c.next, c.blocks, min(b.Run().RowSetSize, mostBlockRows, c.rows-c.next)
		if c.blocks++; c.blocks%10 == 2 {
			b.Rows = 0
		}
		c.next += b.Rows
		return *first < c.rows
	})
	return first
}

// Identifiers makes n keys of nine bytes from the numbers that pick gives, and returns the getter of the ith.
func Identifiers(n int, pick func(i int) int) func(i int) string {
	const size = 9
	all := make([]byte, n*size)
	for i := range n {
		all[i*size] = 'C'
		for at, number := size-1, pick(i); at > 0; at, number = at-1, number/10 {
			all[i*size+at] = '0' + byte(number%10)
		}
	}
	text := string(all)
	return func(i int) string { return text[i*size:][:size] }
}
