package join

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
)

// known has a bit for each right row of a join, and tells whether its key has come before among the left rows. Only the
// keys that the right side lacks then need a table of their own.
type known struct {
	turnstile engine.Turnstile
	rows      *hashed.Rows
	bits      []uint64
}

// Beside lets counts that only tell whether a key has come before use the table of a join. The keys must be those of
// its left side.
func Beside[L any](o *Occurrences, j *Join[L]) *Occurrences {
	o.beside, o.scheme = &j.right, j.right.scheme
	o.makeTables()
	return o
}

// borrow decides once, since a key must not go from one way of counting to the other.
func (o *Occurrences) borrow() {
	if right := o.beside; right != nil && right.finished && !right.full {
		o.known = &known{rows: right.rows, bits: spill.Make[uint64](o.disk, right.rows.Len()/64+1)}
	}
	o.beside = nil
}

// answer gives those for the keys that have a right row, and makes them void.
func (k *known) answer(keys *Keys, found []int32, earlier []int64) {
	for row, n := range found {
		if n != 0 {
			earlier[row] = int64(k.bits[n>>6] >> (n & 63) & 1)
			k.bits[n>>6] |= 1 << (n & 63)
			keys.VoidAt(row)
		}
	}
}
