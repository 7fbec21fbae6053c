package group_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
	"github.com/sluice-etl/sluice/runtime/op/group"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

type args struct {
	amount float64
	note   string
}

// state depends on the order of its rows, in both its float and its text.
type state struct {
	rows  int64
	sum   float64
	notes string
}

var def = group.Def[args, state]{
	Fold: func(s *state, a *args) int {
		s.rows, s.sum, s.notes = s.rows+1, s.sum+a.amount, strings.Clone(s.notes+a.note)
		return len(a.note)
	},
	EncodeArgs: func(e *record.Encoder, a *args) {
		e.Float(a.amount, false)
		e.String(a.note, false)
	},
	DecodeArgs: func(d *record.Decoder, a *args) {
		a.amount, _ = d.Float()
		a.note, _ = d.String()
	},
	EncodeState: func(e *record.Encoder, s *state) {
		e.Int(s.rows, false)
		e.Float(s.sum, false)
		e.String(s.notes, false)
	},
	DecodeState: func(d *record.Decoder, s *state) {
		s.rows, _ = d.Int()
		s.sum, _ = d.Float()
		notes, _ := d.String()
		s.notes = strings.Clone(notes)
	},
}

type (
	writer = group.Writer[args, state]
	reader = group.Reader[args, state]
)

// keying is one of the ways to give a key. It makes key n, and describes it again.
type keying struct {
	write    func(w *writer, n int) (key int)
	read     func(r *reader) string
	describe func(n int) string
}

var keyings = map[string]keying{
	"string": {
		func(w *writer, n int) int { return w.FindString(statetest.TextOf(n).Value, n == 0) },
		func(r *reader) string { return fmt.Sprint(statetest.NewText(r.StringKey())) },
		func(n int) string { return fmt.Sprint(statetest.TextOf(n)) },
	},
	"int": {
		func(w *writer, n int) int { return w.FindInt(int64(1-n)<<32, n == 0) },
		func(r *reader) string {
			v, null := r.IntKey()
			return fmt.Sprint(v>>32, null)
		},
		func(n int) string { return fmt.Sprint(min(1-n, 0), n == 0) },
	},
	"parts": {
		func(w *writer, n int) int {
			w.Keys.Fields.Int(int64(n%3), false)
			w.Keys.Fields.String(statetest.TextOf(n/3).Value, n < 3)
			w.Keys.End()
			return w.Find()
		},
		func(r *reader) string {
			v, _ := r.Fields().Int()
			return fmt.Sprint(v, statetest.NewText(r.Fields().String()))
		},
		func(n int) string { return fmt.Sprint(n%3, statetest.TextOf(n/3)) },
	},
}

type row struct {
	key int
	args
}

type result struct {
	key string
	state
}

func model(rows []row, k keying) (groups []result) {
	places := map[int]int{}
	for _, r := range rows {
		if _, known := places[r.key]; !known {
			places[r.key], groups = len(groups), append(groups, result{key: k.describe(r.key)})
		}
		def.Fold(&groups[places[r.key]].state, &r.args)
	}
	return groups
}

// groupRows groups the rows up to last, or all of them if it is negative.
func groupRows(t *testing.T, config engine.Config, def group.Def[args, state], k keying, rows []row, last int) (got []result, spilled bool) {
	account := statetest.Run(t, config, groupInto(&got, def, k, rows, last))
	return got, account.SpilledBytes > 0
}

func groupInto(got *[]result, def group.Def[args, state], k keying, rows []row, last int) func(*engine.Run) []engine.Phase {
	return func(run *engine.Run) []engine.Phase {
		g := group.New(run, 0, def)
		fill := statetest.FeedUntil(len(rows), last, func(b *engine.Block) statetest.Loops {
			w := g.Writer(b)
			return func(first int) {
				for _, r := range rows[first:][:b.Rows] {
					*w.Next(k.write(w, r.key)) = r.args
				}
			}
		}, g)
		return []engine.Phase{fill, statetest.Drain(got, g, func(b *engine.Block) func(int) result {
			r := g.Attach(b)
			return func(i int) result {
				s := r.Seek(i)
				return result{k.read(r), *s}
			}
		})}
	}
}

func randomRows(random *rand.Rand, n, keys, noteBytes int) []row {
	rows := make([]row, n)
	for i := range rows {
		rows[i] = row{random.IntN(keys), args{random.NormFloat64(), strings.Repeat(string(rune('a'+i%26)), noteBytes)}}
	}
	return rows
}

func TestGroupsAreThoseOfOneThread(t *testing.T) {
	for name, k := range keyings {
		t.Run(name, func(t *testing.T) {
			statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
				def := def
				for _, size := range []struct{ rows, keys int }{{1, 1}, {2000, 50}, {12_000, 7000}} {
					rows := randomRows(random, size.rows, size.keys, random.IntN(2))
					last := size.rows - 1 - random.IntN(1+size.rows/10)
					got, spilled := groupRows(t, config, def, k, rows, last)
					statetest.Equal(t, got, model(rows[:last+1], k))
					if size.keys > 5000 && config.Memory == statetest.TinyMemory && !spilled {
						t.Error("nothing was spilled")
					}
				}
			})
		})
	}
}

func TestKeysThatRiseForAWhile(t *testing.T) {
	k := keyings["int"] // under which a lower n is a higher key
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		const size, keys = 6000, 2500
		for _, rising := range []int{size, size - 1, random.IntN(size)} {
			rows := randomRows(random, size, keys, random.IntN(2))
			for i := range rows[:rising] {
				rows[i].key = 1 + keys - i*keys/size
			}
			got, _ := groupRows(t, config, def, k, rows, -1)
			statetest.Equal(t, got, model(rows, k))
		}
	})
}

func TestStatesThatOutgrowMemoryAreSpilled(t *testing.T) {
	k := keyings["int"]
	rows := randomRows(rand.New(rand.NewPCG(1, 1)), 5000, 40, 100)
	got, spilled := groupRows(t, engine.Config{Threads: 3, RowSetSize: 50, Memory: statetest.TinyMemory}, def, k, rows, -1)
	statetest.Equal(t, got, model(rows, k))
	if !spilled {
		t.Error("nothing was spilled")
	}
}

func TestGroupInOneMiB(t *testing.T) {
	k, rows := keyings["string"], randomRows(rand.New(rand.NewPCG(1, 1)), 60_000, 40_000, 5)
	var got []result
	statetest.RunInOneMiB(t, groupInto(&got, def, k, rows, -1))
	statetest.Equal(t, got, model(rows, k))
}

func TestNoKeys(t *testing.T) {
	find := func(w *writer, _ int) int {
		w.Keys.End()
		return w.Find()
	}
	none := keying{find, func(*reader) string { return "" }, func(int) string { return "" }}
	always := def
	always.Always = true
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		got, _ := groupRows(t, config, def, none, nil, -1)
		statetest.Equal(t, got, nil)
		got, _ = groupRows(t, config, always, none, nil, -1)
		statetest.Equal(t, got, []result{{}})
		rows := randomRows(random, 1000, 1, 1)
		got, _ = groupRows(t, config, always, none, rows, -1)
		statetest.Equal(t, got, model(rows, none))
	})
}

func TestTheTwoZerosAreOneKey(t *testing.T) {
	zeros := keying{
		write: func(w *writer, n int) int {
			w.Keys.Fields.Float(math.Copysign(0, float64(n)), false)
			w.Keys.End()
			return w.Find()
		},
		read: func(r *reader) string { return fmt.Sprint(r.Fields().Float()) },
	}
	got, _ := groupRows(t, engine.Config{}, def, zeros, []row{{key: -1}, {key: 1}}, -1)
	statetest.Equal(t, got, []result{{"0 false", state{rows: 2}}})
}

type totals struct {
	rows    int64
	revenue value.Int128
	seen    bool
}

var totalsDef = group.Def[int64, totals]{
	Fold: func(s *totals, amount *int64) int {
		s.rows, s.revenue.Lo, s.seen = s.rows+1, s.revenue.Lo+uint64(*amount), true
		return 0
	},
	EncodeArgs: func(e *record.Encoder, amount *int64) { e.Int(*amount, false) },
	DecodeArgs: func(d *record.Decoder, amount *int64) { *amount, _ = d.Int() },
	EncodeState: func(e *record.Encoder, s *totals) {
		e.Int(s.rows, false)
		e.Wide(s.revenue, !s.seen)
	},
	DecodeState: func(d *record.Decoder, s *totals) {
		s.rows, _ = d.Int()
		revenue, null := d.Wide()
		s.revenue, s.seen = revenue, !null
	},
}

func BenchmarkGroup(b *testing.B) {
	const rows = 5_000_000
	for _, size := range []struct{ keys, mebibytes int }{{50, 1024}, {1_000_000, 1024}, {1_000_000, 32}} {
		b.Run(fmt.Sprintf("keys=%d,memory=%dMiB", size.keys, size.mebibytes), func(b *testing.B) {
			key := statetest.Identifiers(rows, func(int) int { return rand.IntN(size.keys) })
			for b.Loop() {
				statetest.Run(b, engine.Config{Memory: int64(size.mebibytes) << 20}, func(run *engine.Run) []engine.Phase {
					g := group.New(run, 0, totalsDef)
					fill := statetest.Feed(rows, func(block *engine.Block) statetest.Loops {
						w := g.Writer(block)
						return func(first int) {
							for i := first; i < first+block.Rows; i++ {
								w.Keys.String(key(i), false)
								*w.Next(w.Find()) = int64(i)
							}
						}
					}, g)
					return []engine.Phase{fill, statetest.Discard(g, func(block *engine.Block) func() {
						r := g.Attach(block)
						return func() {
							for i := range block.Rows {
								r.Seek(i)
							}
						}
					})}
				})
			}
		})
	}
}
