package hashed

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
)

// Keys ascend in small steps, but for one. That decides how the rows are held and indexed.
func TestRowsAreFoundHoweverTheyAreHeld(t *testing.T) {
	statetest.Run(t, engine.Config{Threads: 2}, func(run *engine.Run) []engine.Phase {
		random := rand.New(rand.NewPCG(1, 1))
		for _, count := range []int{1, 63, 64, 1000, 140_000} {
			for _, odd := range []int64{1, 0, -7, 1 << 16, 1 << 40} {
				words, at := []int64{random.Int64N(99) - 50}, random.IntN(count)
				for i := 1; i < count; i++ {
					step := 1 + random.Int64N(4)
					if i == at {
						step = odd
					}
					words = append(words, words[i-1]+step)
				}
				checkRows(t, run, words, random.IntN(2) == 0)
			}
		}
		return nil
	})
}

func checkRows(t *testing.T, run *engine.Run, words []int64, skipsRepeats bool) {
	t.Helper()
	scheme, space := NewScheme(run), spill.New(run, 1<<30)
	defer space.Close()
	rows, keys, first := NewRows(scheme, space), scheme.NewKeys(), map[int64]string{}
	rows.SkipsRepeats = skipsRepeats
	text, edges := []byte{}, []int{0}
	for i, word := range words {
		row := strconv.Itoa(i) + strings.Repeat(".", i%20)
		if keys.Int(word, false); first[word] == "" {
			first[word] = row
		}
		text = append(text, row...)
		edges = append(edges, len(text))
	}
	rows.Add(&keys, text, edges)
	rows.Index(false)

	var sought []int64
	keys.Reset()
	for _, word := range words {
		sought = append(sought, word, word+1, word-40)
	}
	for _, word := range sought {
		keys.Int(word, false)
	}
	found, inSet, inMesh := rows.Find(nil, &keys), make([]bool, len(sought)), make([]bool, len(sought))
	if rows.HasMarks() {
		set := rows.SetWhere(false, func(int32) bool { return true })
		set.HasEach(sought, inSet)
	} else {
		rows.Mesh().PassEach(sought, inMesh)
	}
	for i, n := range found {
		want, has := first[sought[i]]
		if has != (n != 0) || has && (string(rows.Row(n)) != want || !inSet[i] && !inMesh[i]) || !has && inSet[i] {
			t.Fatalf("of %d rows, key %d gives row %d, and not %q", len(words), sought[i], n, want)
		}
	}
	for i, n := range found {
		if key, _ := rows.Key(n); n != 0 && string(key.Bytes) != string(keys.At(i).Bytes) {
			t.Fatalf("of %d rows, row %d has the key %x, and not %d", len(words), n, key.Bytes, sought[i])
		}
	}
}
