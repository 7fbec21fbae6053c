package group

import (
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// receivedRecords is the number of shipped records that are folded at once.
const receivedRecords = 4096

// Receive implements [exchange.Shipper].
func (g *Group[A, S]) Receive(in exchange.Inbox) error {
	g.disordered = g.disordered || len(in.Extents) > 1
	r := &receiver[A, S]{group: g, keys: g.scheme.NewKeys(), edges: []int{0}}
	if err := in.Each(r.take); err != nil {
		return err
	}
	return r.flush()
}

// receiver holds a batch of shipped records. Their values lie back to back, between the edges.
type receiver[A, S any] struct {
	group     *Group[A, S]
	keys      hashed.Keys
	positions []int64
	values    []byte
	edges     []int

	addend addend[A, S]
	ids    []int32
	key    []byte
	value  []byte
	head   record.Encoder
}

func (r *receiver[A, S]) take(placed, value []byte) error {
	key, _ := hashed.CutKey(placed[positionBytes:])
	r.keys.Add(key)
	r.positions, r.values = append(r.positions, int64(binary.BigEndian.Uint64(placed))), append(r.values, value...)
	if r.edges = append(r.edges, len(r.values)); len(r.positions) < receivedRecords {
		return nil
	}
	return r.flush()
}

func (r *receiver[A, S]) flush() error {
	for i, refs := range r.keys.Route() {
		if err := r.fold(&r.group.segments[i], refs); err != nil {
			return err
		}
	}
	r.keys.Reset()
	r.positions, r.values, r.edges = r.positions[:0], r.values[:0], r.edges[:1]
	return nil
}

func (r *receiver[A, S]) fold(s *segment[S], refs []hashed.Ref) (err error) {
	def, known, grown := &r.group.def, int32(len(s.table.Entries)), 0
	if !s.frozen {
		r.ids = s.table.Insert(r.ids[:0], &r.keys, refs)
	}
	for i := 0; i < len(refs) && err == nil; i++ {
		row := refs[i].Row()
		value := r.values[r.edges[row]:r.edges[row+1]]
		if s.frozen || r.ids[i] == hashed.Absent {
			err = r.overflow(row, value)
			continue
		}
		st := &s.table.Entries[r.ids[i]].Value
		if r.ids[i] == known {
			st.first = r.positions[row]
			known++
		}
		r.addend.decoder.Reset(value)
		grown += r.addend.addTo(&st.value, def, def.Merge != nil)
	}
	if grown != 0 {
		r.group.book(s, int64(grown))
	}
	return err
}

func (r *receiver[A, S]) overflow(row int, value []byte) error {
	r.key = append(r.keys.AppendStored(r.key[:0], row), rowKind)
	startOverflowed(&r.head, r.positions[row], r.group.def.Merge != nil)
	r.value = append(append(r.value[:0], r.head.Bytes()...), value...)
	return r.group.overflow.Add(r.key, r.value)
}
