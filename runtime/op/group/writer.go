package group

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Writer takes a worker's rows. For each, the loop adds a key to Keys and calls Next.
type Writer[A, S any] struct {
	Keys hashed.Keys

	group *Group[A, S]
	block *engine.Block
	args  []A
	ids   []int32

	// overflowed lists the rows that were not folded. The other fields serve to encode them.
	overflowed []int
	records    runs.Records
	key        []byte
	value      record.Encoder
}

// Writer returns a worker's handle for adding rows.
func (g *Group[A, S]) Writer(b *engine.Block) *Writer[A, S] {
	w := &Writer[A, S]{Keys: g.scheme.NewKeys(), group: g, block: b}
	b.OnReset(func() {
		w.Keys.Reset()
		w.args = w.args[:0]
	})
	g.port.OnCommit(b, g.step, w.commit, w.encodeRows)
	return w
}

// Next adds the row whose key was added last. The caller sets every one of its arguments.
func (w *Writer[A, S]) Next() *A { return engine.Extend(&w.args) }

func (w *Writer[A, S]) commit() error {
	g, b := w.group, w.block
	w.overflowed = w.overflowed[:0]
	for i, refs := range w.Keys.Route() {
		s := &g.segments[i]
		b.Enter(&s.turnstile)
		w.fold(s, refs)
		b.Leave(&s.turnstile)
	}
	w.records.Reset()
	for _, row := range w.overflowed {
		w.key = append(w.Keys.AppendStored(w.key[:0], row), rowKind)
		startOverflowed(&w.value, b.Position(row), false)
		g.def.EncodeArgs(&w.value, &w.args[row])
		w.records.Add(w.key, w.value.Bytes())
	}
	return g.overflow.Commit(b, &w.records)
}

func (w *Writer[A, S]) fold(s *segment[S], refs []hashed.Ref) {
	if s.frozen {
		for _, ref := range refs {
			w.overflowed = append(w.overflowed, ref.Row())
		}
		return
	}
	known := int32(len(s.table.Entries))
	w.ids = s.table.Insert(w.ids[:0], &w.Keys, refs)
	entries, args, fold, grown := s.table.Entries, w.args, w.group.def.Fold, 0
	for i, id := range w.ids {
		row := refs[i].Row()
		if id == hashed.Absent {
			w.overflowed = append(w.overflowed, row)
			continue
		}
		st := &entries[id].Value
		if id == known {
			st.first = w.block.Position(row)
			known++
		}
		grown += fold(&st.value, &args[row])
	}
	if grown != 0 {
		w.group.reserve(s, int64(grown))
	}
}

// reserve accounts for states that have grown. Without room, the segment takes no new keys, and soon no rows at all.
func (g *Group[A, S]) reserve(s *segment[S], grown int64) {
	s.held += grown
	if grown > 0 && g.space.Reserve(grown) {
		return
	}
	g.space.Force(grown)
	s.overdrawn = max(s.overdrawn+grown, 0)
	share := g.space.Minimum() / int64(len(g.segments))
	s.table.Full = s.table.Full || s.overdrawn > share
	s.frozen = s.overdrawn > 2*share
}
