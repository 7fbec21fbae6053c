package join_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/statetest"
	"github.com/sluice-etl/sluice/runtime/op/join"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// moment is a key and a time. Each scale spells the time as a number of its own, in the same order.
type moment struct{ key, time int }

type timeSink interface {
	Int(int64, bool)
	Float(float64, bool)
	Wide(value.Int128, bool)
}

type scale struct {
	spec.Type
	add func(to timeSink, time int)
}

var wideType = spec.Type{Kind: spec.Decimal, Precision: 38}

var scales = []scale{
	{spec.Type{Kind: spec.Int}, func(to timeSink, n int) { to.Int(int64(n), false) }},
	{spec.Type{Kind: spec.Float}, func(to timeSink, n int) { to.Float(math.Copysign(float64(n)/8, float64(n)-0.5), false) }},
	{wideType, func(to timeSink, n int) { to.Wide(value.Widen(int64(n)), false) }},
	{wideType, func(to timeSink, n int) { to.Wide(value.Int128{Hi: int64(n >> 2), Lo: uint64(n) << 62}, false) }},
}

func randomMoments(random *rand.Rand, n, keys, times int) []moment {
	all := make([]moment, n)
	for i := range all {
		all[i] = moment{random.IntN(keys), random.IntN(times) - times/2}
	}
	return all
}

func fillHistory(run *engine.Run, s scale, policy spec.OnDuplicate, rows []moment) (*join.History, engine.Phase) {
	fields := []spec.Field{{Name: "key", Type: spec.Type{Kind: spec.String}}, {Name: "time", Type: s.Type}}
	h := join.NewHistory(run, 0, spec.Index{OnDuplicate: policy, Keys: fields})
	return h, statetest.Feed(len(rows), func(b *engine.Block) statetest.Loops {
		w := h.Writer(b)
		return func(first int) {
			for i, m := range rows[first:][:b.Rows] {
				s.add(w.Time, m.time)
				addText(&w.Keys, m.key)
				w.Row.String(payload(first+i).Value, false)
				w.End()
			}
		}
	}, h)
}

type datedMatch struct {
	match
	hasKey bool
}

func (m datedMatch) Clone() datedMatch { return datedMatch{m.match.Clone(), m.hasKey} }

func probeHistory(got *[]datedMatch, h *join.History, s scale, rows []moment) engine.Phase {
	sink := statetest.Collect(got)
	return statetest.Feed(len(rows), func(b *engine.Block) statetest.Loops {
		p, add := h.Probe(b), sink(b)
		return func(first int) {
			for _, m := range rows[first:][:b.Rows] {
				s.add(&p.Time, m.time)
				addText(&p.Keys, m.key)
			}
			p.Resolve()
			for i := range b.Rows {
				found := p.Seek(i)
				add(datedMatch{match{found, statetest.NewText(p.Row.String())}, p.HasKey})
			}
		}
	})
}

func latestOf(source []moment, sought moment, policy spec.OnDuplicate) datedMatch {
	best, answer := -1, datedMatch{match: match{text: statetest.Text{Null: true}}}
	for i, m := range source {
		if m.key != sought.key {
			continue
		}
		answer.hasKey = true
		if m.time <= sought.time &&
			(best < 0 || m.time > source[best].time || m.time == source[best].time && policy == spec.LastWins) {
			best = i
		}
	}
	if best >= 0 {
		answer.match = match{true, payload(best)}
	}
	return answer
}

func TestHistoryGivesTheLastRowAtOrBeforeATime(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		for _, c := range []struct{ rows, keys, times int }{{0, 3, 9}, {1, 1, 3}, {6000, 1, 9000}, {6000, 40, 60}, {6000, 3000, 9}} {
			s, policy := scales[random.IntN(len(scales))], spec.FirstWins+spec.OnDuplicate(random.IntN(2))
			source, sought := randomMoments(random, c.rows, c.keys, c.times), randomMoments(random, 1000, c.keys+1, c.times+4)
			var got, want []datedMatch
			for _, m := range sought {
				want = append(want, latestOf(source, m, policy))
			}
			account := statetest.Run(t, config, func(run *engine.Run) []engine.Phase {
				h, fill := fillHistory(run, s, policy, source)
				return []engine.Phase{fill, probeHistory(&got, h, s, sought)}
			})
			statetest.Equal(t, got, want)
			if c.rows > 5000 && config.Memory == statetest.TinyMemory && account.SpilledBytes == 0 {
				t.Error("nothing was spilled")
			}
		}
	})
}

func TestHistoryInOneMiB(t *testing.T) {
	const rows = 60_000
	var source, sought []moment
	var got, want []datedMatch
	for i := range rows {
		source = append(source, moment{1, 2 * (rows - i)})
		if i%7 == 0 {
			sought, want = append(sought, moment{1, 2*(rows-i) + 1}), append(want, datedMatch{match{true, payload(i)}, true})
		}
	}
	statetest.RunInOneMiB(t, func(run *engine.Run) []engine.Phase {
		h, fill := fillHistory(run, scales[0], spec.DuplicateFails, source)
		return []engine.Phase{fill, probeHistory(&got, h, scales[0], sought)}
	})
	statetest.Equal(t, got, want)
}

func TestHistoryReportsTheEarliestDuplicate(t *testing.T) {
	statetest.EachConfig(t, func(t *testing.T, config engine.Config, random *rand.Rand) {
		source, seen := randomMoments(random, 6000, 600, 2000), map[moment]bool{}
		first := 0
		for ; !seen[source[first]]; first++ {
			seen[source[first]] = true
		}
		for i, want := range []any{source[first].time, float64(source[first].time) / 8, source[first].time} {
			account := statetest.Try(t.Context(), t, config, func(run *engine.Run) []engine.Phase {
				_, fill := fillHistory(run, scales[i], spec.DuplicateFails, source)
				return []engine.Phase{fill}
			})
			if c := account.Cause; c == nil || !strings.Contains(c.Message, fmt.Sprint(", time = ", want)) {
				t.Errorf("the cause is %+v, want one that shows the time %v", c, want)
			}
		}
	})
}
