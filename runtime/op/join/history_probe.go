package join

import (
	"math"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// HistoryProbe is the [Probe] of a [History]. Each row gives Time its time, as well as Keys its key.
type HistoryProbe struct {
	Keys Keys
	Time Times
	Row  record.Decoder
	// HasKey says whether the table has the key that was sought last, at any time.
	HasKey bool

	history *History
	block   *engine.Block
	wide    bool
	// owners holds the row by which each key is found, and found that of its version. Either may be 0.
	owners, found []int32
	// stored takes their place if the table is on disk. Its rows lie in copies.
	stored            []storedAnswer
	copies, key, page []byte
}

// Times collects one time for each row of a block.
type Times struct{ all []value.Int128 }

// Wide adds a wide decimal. A null comes before every time.
func (t *Times) Wide(v value.Int128, null bool) {
	if null {
		v = value.Int128{Hi: math.MinInt64}
	}
	t.all = append(t.all, v)
}

// Int adds an integer, a date, a timestamp or a narrow decimal.
func (t *Times) Int(v int64, null bool) { t.Wide(value.Widen(v), null) }

// Float adds a float.
func (t *Times) Float(v float64, null bool) { t.Int(rankOf(v), null) }

// Probe returns a worker's handle on a finished table.
func (h *History) Probe(b *engine.Block) *HistoryProbe {
	p := &HistoryProbe{Keys: h.scheme.NewKeys(), history: h, block: b, wide: h.timeType().Wide()}
	b.OnReset(func() {
		p.Keys.Reset()
		p.Time.all = p.Time.all[:0]
	})
	return p
}

// searchedAtOnce is how many searches go side by side, so that their cache misses overlap.
const searchedAtOnce = 64

// Resolve looks up all the rows.
func (p *HistoryProbe) Resolve() {
	h := p.history
	if h.onDisk != nil {
		p.read()
		return
	}
	p.owners = h.rows.Find(p.owners, &p.Keys)
	p.found = slices.Grow(p.found[:0], len(p.owners))[:len(p.owners)]
	if len(h.versions) == 0 {
		clear(p.found)
		return
	}
	for first := 0; first < len(p.owners); first += searchedAtOnce {
		end := min(first+searchedAtOnce, len(p.owners))
		h.search(p.found[first:end], p.owners[first:end], p.Time.all[first:end])
	}
}

// search halves the span of each row in turn, with no branch on the times.
func (h *History) search(found, owners []int32, times []value.Int128) {
	var room [searchedAtOnce]struct {
		span
		time int64
	}
	searches, versions := room[:len(owners)], h.versions
	var longest int32
	for i, owner := range owners {
		s, time := &searches[i], times[i]
		s.span, s.time = h.spans[owner], int64(time.Lo)
		if time.Hi != s.time>>63 { // it is beyond every time in memory
			if s.time = math.MaxInt64; time.Hi < 0 {
				s.span = span{}
			}
		}
		longest = max(longest, s.length)
	}
	for ; longest > 1; longest -= longest >> 1 {
		for i := range searches {
			s := &searches[i]
			half := s.length >> 1
			var later int32
			if versions[s.start+half].time <= s.time {
				later = 1
			}
			s.start, s.length = s.start+half&-later, s.length-half
		}
	}
	for i := range searches {
		s := &searches[i]
		if found[i] = 0; s.length > 0 && versions[s.start].time <= s.time {
			found[i] = versions[s.start].row
		}
	}
}

// Seek points Row at the match for the ith row, and reports whether there is one. If not, every field is null.
func (p *HistoryProbe) Seek(i int) (found bool) {
	var row []byte
	if h := p.history; h.onDisk != nil {
		row, p.HasKey = p.stored[i].row, p.stored[i].hasKey
	} else {
		if i%hashed.FetchedRows == 0 {
			h.rows.Fetch(p.found[i:])
		}
		if p.HasKey = p.owners[i] != 0; p.found[i] != 0 {
			row = h.rows.Row(p.found[i])
		}
	}
	if p.Row.Reset(row); p.wide { // the time is passed over
		p.Row.Wide()
	} else {
		p.Row.Int()
	}
	return row != nil
}
