package draft

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/database"
)

// Each foreign key is either met by the order, or is in a cycle and has a CHECK; and is then put off if it may be null.
func TestKeyOrder(t *testing.T) {
	for seed := range uint64(500) {
		dice := rand.New(rand.NewPCG(seed, 0))
		tables := make([]*copiedTable, 1+dice.IntN(7))
		for i := range tables {
			tables[i] = &copiedTable{name: fmt.Sprint("t", i), columns: []database.Column{{Name: "id", Key: 1}}}
		}
		for i := range dice.IntN(10) {
			child, column := tables[dice.IntN(len(tables))], fmt.Sprint("c", i)
			child.columns = append(child.columns, database.Column{Name: column, Required: dice.IntN(2) == 0})
			child.links = append(child.links, link{tables[dice.IntN(len(tables))], []string{column}, true})
		}
		order := inKeyOrder(tables)
		if len(lists.AppendNew(nil, order...)) != len(tables) {
			t.Fatalf("seed %d: the order has %d of %d tables", seed, len(order), len(tables))
		}
		for at, child := range order {
			for _, l := range child.links {
				_, above := lists.Reach([]*copiedTable{l.parent}, func(t *copiedTable) []*copiedTable {
					return lists.Map(t.links, func(l link) *copiedTable { return l.parent })
				})
				met, putOff := slices.Index(order, l.parent) < at, slices.Contains(child.later, l.columns[0])
				if !met && (!above[child] || child.checks == nil) || putOff != (!met && child.nullable(l) != nil) {
					t.Fatalf("seed %d: %s.%s is met: %t, put off: %t", seed, child.name, l.columns[0], met, putOff)
				}
			}
		}
	}
}
