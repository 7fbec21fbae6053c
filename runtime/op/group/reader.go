package group

import (
	"math"
	"sort"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// mostBlockGroups bounds a block of groups, whatever the row set size.
const mostBlockGroups = 8192

// Reader gives a worker the groups of its block.
type Reader[A, S any] struct {
	group   *Group[A, S]
	key     hashed.Key
	decoder record.Decoder

	// For groups in memory: the block's entries in each segment, the next position in each, and all of them in order.
	spans  []span
	heads  []int64
	places []place

	// For groups whose keys have risen.
	listed []listed[S]

	// For groups that were spilled.
	share *runs.Share
	state S
}

type span struct{ start, end int }

type place struct{ segment, id int32 }

func (g *Group[A, S]) newReader() *Reader[A, S] {
	return &Reader[A, S]{group: g, spans: make([]span, len(g.segments)), heads: make([]int64, len(g.segments))}
}

// Attach returns a worker's handle for reading the groups.
func (g *Group[A, S]) Attach(b *engine.Block) *Reader[A, S] {
	r := g.newReader()
	if g.sorted != nil {
		r.share = g.feed.Attach(b, g.step)
		return r
	}
	b.ReadFrom(func() bool {
		if !g.dispenser.Take(b, r.cut) {
			return false
		}
		b.Bytes = int64(b.Rows)
		r.interleave(b.Rows - len(r.listed))
		return true
	})
	return r
}

// cut takes, from every segment, the groups that first appeared before one position.
func (r *Reader[A, S]) cut() (rows int, err error) {
	g := r.group
	if r.listed = g.rising.cut(min(g.run.RowSetSize, mostBlockGroups)); r.listed != nil {
		return len(r.listed), nil
	}
	stride := max(min(g.run.RowSetSize, mostBlockGroups)/len(g.segments), 1)
	bound := int64(math.MaxInt64)
	for i := range g.segments {
		if s := &g.segments[i]; s.read+stride < len(s.table.Entries) {
			bound = min(bound, s.table.Entries[s.read+stride].Value.first)
		}
	}
	for i := range g.segments {
		s := &g.segments[i]
		rest := s.table.Entries[s.read:]
		n := sort.Search(min(len(rest), stride), func(i int) bool { return rest[i].Value.first >= bound })
		r.spans[i] = span{s.read, s.read + n}
		s.read, rows = s.read+n, rows+n
	}
	return rows, nil
}

// interleave merges the spans by position.
func (r *Reader[A, S]) interleave(rows int) {
	for i := range r.heads {
		r.heads[i] = r.head(i)
	}
	r.places = r.places[:0]
	for range rows {
		segment, least := 0, r.heads[0]
		for i, head := range r.heads {
			if head < least {
				segment, least = i, head
			}
		}
		r.places = append(r.places, place{int32(segment), int32(r.spans[segment].start)})
		r.spans[segment].start++
		r.heads[segment] = r.head(segment)
	}
}

func (r *Reader[A, S]) head(segment int) int64 {
	if s := r.spans[segment]; s.start < s.end {
		return r.group.segments[segment].table.Entries[s.start].Value.first
	}
	return math.MaxInt64
}

// Seek moves to one of the block's groups, and returns its state. The pointer is good until the next Seek, and
// the strings of the state and the key until the block is committed.
func (r *Reader[A, S]) Seek(row int) *S {
	if r.listed != nil {
		l := &r.listed[row]
		r.key = l.key()
		r.decoder.Reset(r.key.Bytes)
		return &l.value
	}
	if r.share == nil {
		p := r.places[row]
		table := &r.group.segments[p.segment].table
		r.key = table.Key(int(p.id))
		r.decoder.Reset(r.key.Bytes)
		return &table.Entries[p.id].Value.value
	}
	key, value := r.share.At(row)
	r.key, _ = hashed.CutKey(key[positionBytes:])
	r.state = *new(S)
	r.decoder.Reset(value)
	r.group.def.DecodeState(&r.decoder, &r.state)
	r.decoder.Reset(r.key.Bytes)
	return &r.state
}

// StringKey returns the group's key, if it was given as a string.
func (r *Reader[A, S]) StringKey() (v string, null bool) { return r.key.Text() }

// IntKey returns the group's key, if it was given as an int64.
func (r *Reader[A, S]) IntKey() (v int64, null bool) { return r.key.Int() }

// Fields returns the decoder of the group's key, if it was given as several fields.
func (r *Reader[A, S]) Fields() *record.Decoder { return &r.decoder }

// Each stands in for Finish and for a phase that reads the groups. It visits each state, and frees the table.
func (g *Group[A, S]) Each(visit func(*S) error) error {
	var decoder record.Decoder
	spilled := func(_, value []byte) error {
		s := new(S)
		decoder.Reset(value)
		g.def.DecodeState(&decoder, s)
		return visit(s)
	}
	return g.drain(spilled, func(_ hashed.Key, st *state[S]) error { return visit(&st.value) })
}

// drain finishes the groups, visits them in order in the form that they are in, and frees them.
func (g *Group[A, S]) drain(spilled func(key, value []byte) error, held func(hashed.Key, *state[S]) error) error {
	defer g.Stop()
	if err := g.Finish(); err != nil {
		return err
	}
	if g.sorted != nil {
		return g.sorted.Each(spilled)
	}
	st := state[S]{first: g.rising.first}
	for _, page := range g.rising.pages {
		for i := range page {
			st.value = page[i].value
			if err := held(page[i].key(), &st); err != nil {
				return err
			}
			st.first++
		}
	}
	g.rising.pages = nil
	r := g.newReader()
	for rows, _ := r.cut(); rows > 0; rows, _ = r.cut() {
		r.interleave(rows)
		for _, p := range r.places {
			table := &g.segments[p.segment].table
			if err := held(table.Key(int(p.id)), &table.Entries[p.id].Value); err != nil {
				return err
			}
		}
	}
	return nil
}
