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

// Keys without rows repeat at random, and come in batches. One of them may jump, either way.
func TestBareKeysAreHeldOnce(t *testing.T) {
	statetest.Run(t, engine.Config{Threads: 2}, func(run *engine.Run) []engine.Phase {
		random := rand.New(rand.NewPCG(2, 2))
		for _, odd := range []int64{1, -7, 1 << 16, 1 << 40} {
			scheme, space := NewScheme(run), spill.New(run, 1<<30)
			rows, keys, has := NewRows(scheme, space), scheme.NewKeys(), map[int64]bool{}
			rows.SkipsRepeats = true
			const count = 250_000
			word, at, repeats := int64(-1000), random.IntN(count), int64(0)
			for i := range count {
				step := random.Int64N(3)
				if i == at {
					step = odd
				}
				if word += step; step == 0 && i > 0 {
					repeats++
				}
				has[word] = true
				if keys.Int(word, false); random.IntN(300) == 0 || i == count-1 {
					rows.Add(&keys, nil, make([]int, keys.Len()+1))
					keys.Reset()
				}
			}
			if rows.Index(false); rows.Skipped != repeats || int64(rows.Len()) != count-repeats {
				t.Fatalf("%d rows and %d skipped, with %d repeats", rows.Len(), rows.Skipped, repeats)
			}
			for word := range has {
				keys.Reset()
				keys.Int(word, false)
				keys.Int(word+1, false)
				found := rows.Find(nil, &keys)
				row := rows.Row(found[0])
				if found[0] == 0 || row == nil || len(row) > 0 || has[word+1] != (found[1] != 0) {
					t.Fatalf("key %d and the next give the rows %v", word, found)
				}
			}
			space.Close()
		}
		return nil
	})
}
