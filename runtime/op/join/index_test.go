package join_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
	"github.com/sluice-etl/sluice/runtime/op/join"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

func randomKeys(random *rand.Rand, n, distinct int) []int {
	keys := make([]int, n)
	for i := range keys {
		keys[i] = random.IntN(distinct)
	}
	return keys
}

func addText(keys *join.Keys, n int) {
	text := statetest.TextOf(n)
	keys.String(text.Value, text.Null)
}

// payload is the field of the ith row of a side. It is never null.
func payload(i int) statetest.Text { return statetest.TextOf(i + 1) }

func fillIndex(x *join.Index, rows int, add func(w *join.Writer, i int)) engine.Phase {
	return statetest.Feed(rows, func(b *engine.Block) statetest.Loops {
		w := x.Writer(b)
		return func(first int) {
			for i := range b.Rows {
				add(w, first+i)
				w.End()
			}
		}
	}, x)
}

type match struct {
	found bool
	text  statetest.Text
}

func (m match) Clone() match { return match{m.found, m.text.Clone()} }

func probeIndex(got *[]match, x *join.Index, keys []int) engine.Phase {
	sink := statetest.Collect(got)
	return statetest.FeedUntil(len(keys), len(keys)-1, func(b *engine.Block) statetest.Loops {
		p, add := x.Probe(b), sink(b)
		return func(first int) {
			for _, key := range keys[first:][:b.Rows] {
				addText(&p.Keys, key)
			}
			p.Resolve()
			for i := range b.Rows {
				add(match{p.Seek(i), statetest.NewText(p.Row.String())})
			}
		}
	})
}

func TestIndexKeepsTheFirstOrTheLast(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		for _, c := range []struct {
			policy     spec.OnDuplicate
			rows, keys int
			noFields   bool
		}{{spec.DuplicateFails, 0, 9, false}, {spec.FirstWins, 9000, 7000, false}, {spec.LastWins, 9000, 7000, false}, {spec.LastWins, 9000, 30, false}, {spec.FirstWins, 9000, 7000, true}} {
			source, probes := randomKeys(random, c.rows, c.keys), randomKeys(random, 3000, c.keys+9)
			kept := map[int]statetest.Text{}
			for i, key := range source {
				if _, known := kept[key]; !known || c.policy == spec.LastWins {
					kept[key] = payload(i)
				}
			}
			var got, want []match
			for _, key := range probes {
				text, found := kept[key]
				if !found || c.noFields {
					text = statetest.Text{Null: true}
				}
				want = append(want, match{found, text})
			}
			account := statetest.Run(t, config, func(run *engine.Run) []engine.Phase {
				x := join.NewIndex(run, 0, spec.Index{OnDuplicate: c.policy})
				fill := fillIndex(x, len(source), func(w *join.Writer, i int) {
					if addText(&w.Keys, source[i]); !c.noFields {
						w.Row.String(payload(i).Value, false)
					}
				})
				return []engine.Phase{fill, probeIndex(&got, x, probes[:1000]), probeIndex(&got, x, probes[1000:])}
			})
			statetest.Equal(t, got, want)
			if c.keys > 5000 && config.Memory == statetest.TinyMemory && account.SpilledBytes == 0 {
				t.Error("nothing was spilled")
			}
		}
	})
}

func TestIndexInOneMiB(t *testing.T) {
	const rows = 60_000
	probes := randomKeys(rand.New(rand.NewPCG(1, 1)), 10_000, rows)
	var got, want []match
	for _, key := range probes {
		want = append(want, match{true, payload(key)})
	}
	statetest.RunInOneMiB(t, func(run *engine.Run) []engine.Phase {
		x := join.NewIndex(run, 0, spec.Index{})
		return []engine.Phase{fillIndex(x, rows, func(w *join.Writer, i int) {
			addText(&w.Keys, i)
			w.Row.String(payload(i).Value, false)
		}), probeIndex(&got, x, probes)}
	})
	statetest.Equal(t, got, want)
}

func expectDuplicate(t *testing.T, config engine.Config, fields []spec.Field, rows int, add func(*join.Keys, int), want string) {
	t.Helper()
	account := statetest.Try(t.Context(), t, config, func(run *engine.Run) []engine.Phase {
		x := join.NewIndex(run, 0, spec.Index{Keys: fields})
		return []engine.Phase{fillIndex(x, rows, func(w *join.Writer, i int) { add(&w.Keys, i) })}
	})
	c := account.Cause
	if c == nil || c.Kind != report.BadInput || !strings.Contains(c.Message, " "+want+";") || !strings.Contains(c.Message, "on_duplicate to first or last") {
		t.Errorf("the cause is %+v, want one that shows %s", c, want)
	}
}

func TestTheEarliestDuplicateFailsTheRun(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		const distinct = 6000
		for _, earliest := range []int{3, distinct - 3} {
			keys := append(random.Perm(distinct), 0)
			keys[distinct] = keys[earliest]
			keys = append(keys, randomKeys(random, 200, distinct)...)
			expectDuplicate(t, config, []spec.Field{{Name: "id", Type: spec.Type{Kind: spec.Int}}}, len(keys),
				func(k *join.Keys, i int) { k.Int(int64(keys[i]), false) }, fmt.Sprint("id = ", keys[earliest]))
		}
	})
}

func TestADuplicateIsShownInItsTypes(t *testing.T) {
	field := func(name string, kind spec.Kind, precision, scale int) spec.Field {
		return spec.Field{Name: name, Type: spec.Type{Kind: kind, Precision: precision, Scale: scale}}
	}
	for want, c := range map[string]struct {
		fields []spec.Field
		add    func(*join.Keys, int)
	}{
		`code = "a\nb"`:    {[]spec.Field{field("code", spec.String, 0, 0)}, func(k *join.Keys, _ int) { k.String("a\nb", false) }},
		`code = null`:      {[]spec.Field{field("code", spec.String, 0, 0)}, func(k *join.Keys, _ int) { k.String("", true) }},
		`day = 1970-01-03`: {[]spec.Field{field("day", spec.Date, 0, 0)}, func(k *join.Keys, _ int) { k.Int(2, false) }},
		`price = 12.50`:    {[]spec.Field{field("price", spec.Decimal, 8, 2)}, func(k *join.Keys, _ int) { k.Int(1250, false) }},
		`a = 1.5, b = true, c = -0.7, d = 1970-01-01 00:00:01 UTC`: {
			[]spec.Field{field("a", spec.Float, 0, 0), field("b", spec.Bool, 0, 0), field("c", spec.Decimal, 30, 1), field("d", spec.Timestamp, 0, 0)},
			func(k *join.Keys, _ int) {
				k.Fields.Float(1.5, false)
				k.Fields.Bool(true, false)
				k.Fields.Wide(value.Widen(-7), false)
				k.Fields.Int(1e6, false)
				k.End()
			},
		},
	} {
		expectDuplicate(t, engine.Config{}, c.fields, 2, c.add, want)
	}
}

func BenchmarkIndex(b *testing.B) {
	const keys, rows = 1_000_000, 5_000_000
	order := rand.Perm(keys)
	source := statetest.Identifiers(keys, func(i int) int { return order[i] })
	probes := statetest.Identifiers(rows, func(int) int { return rand.IntN(keys) })
	for name, memory := range map[string]int64{"in memory": 1 << 30, "spilled": 32 << 20} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				statetest.Run(b, engine.Config{Memory: memory}, func(run *engine.Run) []engine.Phase {
					x := join.NewIndex(run, 0, spec.Index{})
					fill := fillIndex(x, keys, func(w *join.Writer, i int) {
						w.Keys.String(source(i), false)
						w.Row.String("government", false)
					})
					return []engine.Phase{fill, statetest.Feed(rows, func(block *engine.Block) statetest.Loops {
						p := x.Probe(block)
						return func(first int) {
							for i := range block.Rows {
								p.Keys.String(probes(first+i), false)
							}
							p.Resolve()
							for i := range block.Rows {
								p.Seek(i)
								p.Row.String()
							}
						}
					})}
				})
			}
		})
	}
}
