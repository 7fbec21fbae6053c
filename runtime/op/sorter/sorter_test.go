package sorter_test

import (
	"cmp"
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
	"github.com/sluice-etl/sluice/runtime/op/sorter"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

type row struct {
	text       statetest.Text
	number, id int64
}

func (r row) Clone() row { return row{r.text.Clone(), r.number, r.id} }

func randomRows(random *rand.Rand, n, texts int) []row {
	rows := make([]row, n)
	for i := range rows {
		rows[i] = row{statetest.TextOf(random.IntN(texts)), (random.Int64N(5) - 2) << (random.IntN(3) * 30), random.Int64()}
	}
	return rows
}

// compare orders rows as addKey does: by text with nulls first, and then by number, descending.
func compare(x, y row) int {
	rank := map[bool]int{false: 1}
	return cmp.Or(rank[x.text.Null]-rank[y.text.Null], cmp.Compare(x.text.Value, y.text.Value), cmp.Compare(y.number, x.number))
}

func addKey(key *record.KeyEncoder, r row) {
	key.String(r.text.Value, r.text.Null, 0)
	key.Int(r.number, false, record.Descending)
}

func sorted(rows []row) []row { return slices.SortedStableFunc(slices.Values(rows), compare) }

func write(rows []row, keyed bool, writer func(*engine.Block) *sorter.Writer) func(*engine.Block) statetest.Loops {
	return func(b *engine.Block) statetest.Loops {
		w := writer(b)
		return func(first int) {
			for _, r := range rows[first:][:b.Rows] {
				if keyed {
					addKey(&w.Key, r)
				}
				w.Row.String(r.text.Value, r.text.Null)
				w.Row.Int(r.number, false)
				w.Row.Int(r.id, false)
				w.End()
			}
		}
	}
}

func read(attach func(*engine.Block) *sorter.Reader) func(*engine.Block) func(int) row {
	return func(b *engine.Block) func(int) row {
		reader := attach(b)
		return func(i int) (r row) {
			reader.Seek(i)
			r.text = statetest.NewText(reader.Row.String())
			r.number, _ = reader.Row.Int()
			r.id, _ = reader.Row.Int()
			return r
		}
	}
}

func sortInto(got *[]row, rows []row, last int) func(*engine.Run) []engine.Phase {
	return func(run *engine.Run) []engine.Phase {
		s := sorter.New(run, 0)
		return []engine.Phase{statetest.FeedUntil(len(rows), last, write(rows, true, s.Writer), s), statetest.Drain(got, s, read(s.Attach))}
	}
}

func TestSortIsStable(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		for _, size := range []struct{ rows, texts int }{{0, 1}, {2, 9}, {5000, 1}, {5000, 50}, {15_000, 9000}} {
			rows := randomRows(random, size.rows, size.texts)
			var got []row
			account := statetest.Run(t, config, sortInto(&got, rows, -1))
			statetest.Equal(t, got, sorted(rows))
			if size.rows > 10_000 && config.Memory == statetest.TinyMemory && account.SpilledBytes == 0 {
				t.Error("nothing was spilled")
			}
		}
	})
}

func TestSortEndsWithItsInput(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		rows, last := randomRows(random, 3000, 500), random.IntN(3000)
		var got []row
		statetest.Run(t, config, sortInto(&got, rows, last))
		statetest.Equal(t, got, sorted(rows[:last+1]))
	})
}

func TestSortInOneMiB(t *testing.T) {
	rows := randomRows(rand.New(rand.NewPCG(1, 1)), 100_000, 900)
	var got []row
	statetest.RunInOneMiB(t, sortInto(&got, rows, -1))
	statetest.Equal(t, got, sorted(rows))
}

func TestRowsWithNoKeyAndNoFields(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, _ *rand.Rand) {
		const n = 5000
		var got []row
		statetest.Run(t, config, func(run *engine.Run) []engine.Phase {
			s := sorter.New(run, 0)
			fill := statetest.Feed(n, func(b *engine.Block) statetest.Loops {
				w := s.Writer(b)
				return func(int) {
					for range b.Rows {
						w.End()
					}
				}
			}, s)
			return []engine.Phase{fill, statetest.Drain(&got, s, read(s.Attach))}
		})
		statetest.Equal(t, got, slices.Repeat([]row{{text: statetest.Text{Null: true}}}, n))
	})
}

func TestAnUnusableTempDirIsNamed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	rows := randomRows(rand.New(rand.NewPCG(1, 1)), 20_000, 5000)
	account := statetest.Try(t.Context(), t, engine.Config{Memory: statetest.TinyMemory, TempDir: file}, sortInto(new([]row), rows, -1))
	if c := account.Cause; c == nil || c.Kind != report.System || !strings.Contains(c.Message, file) || !strings.Contains(c.Message, "--temp-dir") {
		t.Errorf("the cause is %+v", c)
	}
}

func TestAnInterruptedSortLeavesNothing(t *testing.T) {
	rows := randomRows(rand.New(rand.NewPCG(1, 1)), 20_000, 5000)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var got []row
	account := statetest.Try(ctx, t, engine.Config{Memory: statetest.TinyMemory}, func(run *engine.Run) []engine.Phase {
		s := sorter.New(run, 0)
		return []engine.Phase{
			statetest.Feed(len(rows), write(rows, true, s.Writer), s),
			statetest.Drain(&got, s, read(func(b *engine.Block) *sorter.Reader {
				b.OnReset(interrupt)
				return s.Attach(b)
			})),
		}
	})
	if account.Status != report.Failed || len(got) == len(rows) {
		t.Errorf("the run ended as %s, after %d rows", account.Status, len(got))
	}
}

func TestMergeGivesTiesToTheLowerInput(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		inputs := make([][]row, 16) // the last is never opened
		for i := range len(inputs) - 1 {
			inputs[i] = sorted(randomRows(random, []int{0, 2, 1500}[i%3], 300))
		}
		var got []row
		statetest.Run(t, config, func(run *engine.Run) (phases []engine.Phase) {
			m := sorter.NewMerge(run, 0, len(inputs))
			for _, i := range random.Perm(len(inputs) - 1) {
				phases = append(phases, statetest.Feed(len(inputs[i]), write(inputs[i], true, m.Input(i).Writer), m.Input(i)))
			}
			return append(phases, statetest.Drain(&got, m, read(m.Attach)))
		})
		statetest.Equal(t, got, sorted(slices.Concat(inputs...)))
	})
}

func TestMergeOfOneInputIsASpool(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		rows := randomRows(random, 10_000, 5000)
		var got []row
		statetest.Run(t, config, func(run *engine.Run) []engine.Phase {
			m := sorter.NewMerge(run, 0, 1)
			return []engine.Phase{statetest.Feed(len(rows), write(rows, false, m.Input(0).Writer), m.Input(0)), statetest.Drain(&got, m, read(m.Attach))}
		})
		statetest.Equal(t, got, rows)
	})
}

func TestOrderCheck(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		rows, last := randomRows(random, 5000, 3), 4000+random.IntN(1000)
		var got, want []bool
		for i := range last + 1 {
			want = append(want, i > 0 && compare(rows[i], rows[i-1]) < 0)
		}
		statetest.Run(t, config, func(run *engine.Run) []engine.Phase {
			check, sink := sorter.NewOrderCheck(run, 0), statetest.Collect(&got)
			return []engine.Phase{statetest.FeedUntil(len(rows), last, func(b *engine.Block) statetest.Loops {
				g, add := check.Attach(b), sink(b)
				return func(first int) {
					for _, r := range rows[first:][:b.Rows] {
						addKey(&g.Key, r)
						g.End()
					}
					g.Resolve()
					for i := range b.Rows {
						add(g.At(i))
					}
				}
			})}
		})
		statetest.Equal(t, got, want)
	})
}

func BenchmarkSort(b *testing.B) {
	const rows = 5_000_000
	customer := statetest.Identifiers(rows, func(int) int { return rand.IntN(1_000_000) })
	texts := [...]string{"GA", "26883", "pending", "SKU-000453-C", "call before"}
	for name, memory := range map[string]int64{"in memory": 1 << 30, "spilled": 64 << 20} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				statetest.Run(b, engine.Config{Memory: memory}, func(run *engine.Run) []engine.Phase {
					s := sorter.New(run, 0)
					fill := statetest.Feed(rows, func(block *engine.Block) statetest.Loops {
						w := s.Writer(block)
						return func(first int) {
							for i := first; i < first+block.Rows; i++ {
								w.Key.String(customer(i), false, 0)
								w.Key.Int(int64(i), false, 0)
								w.Row.String(customer(i), false)
								for shift, text := range texts {
									w.Row.Int(int64(i>>(4*shift)), false)
									w.Row.String(text, false)
								}
								w.End()
							}
						}
					}, s)
					return []engine.Phase{fill, statetest.Discard(s, func(block *engine.Block) func() {
						r := s.Attach(block)
						return func() {
							for i := range block.Rows {
								r.Seek(i)
								r.Row.String()
								for range texts {
									r.Row.Int()
									r.Row.String()
								}
							}
						}
					})}
				})
			}
		})
	}
}
