package spill

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestGapsAreReusedAndNeverOverlap(t *testing.T) {
	const held, mostSize = 200, 100
	random := rand.New(rand.NewPCG(1, 2))
	var free gaps
	var live []gap
	var used []bool
	for range 50_000 {
		if len(live) == held {
			at := random.IntN(held)
			clear(used[live[at].offset:][:live[at].size])
			free.add(live[at])
			live = slices.Delete(live, at, at+1)
		}
		size := 1 + random.Int64N(mostSize)
		offset, found := free.take(size)
		if !found {
			offset, used = int64(len(used)), append(used, make([]bool, size)...)
		}
		for at := offset; at < offset+size; at++ {
			if used[at] {
				t.Fatalf("byte %d is handed out twice", at)
			}
			used[at] = true
		}
		live = append(live, gap{offset, size})
	}
	if len(used) > 2*held*mostSize {
		t.Errorf("the file has grown to %d bytes", len(used))
	}
}
