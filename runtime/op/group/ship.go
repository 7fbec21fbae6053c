package group

import (
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// A shipped record has a position and the group's key as its key. Its value is a state if states can be merged, and
// otherwise the arguments of one row. Each lane is in order of position.

// Ship implements [engine.Shipper].
func (g *Group[A, S]) Ship(out *exchange.Outbox) (finish func() error) {
	if g.def.Merge == nil {
		g.outbox = out
		return func() error { return nil }
	}
	return func() error { return g.ShipGroups(out) }
}

func ship(out *exchange.Outbox, key, value []byte) error {
	return out.AddTo(exchange.LaneOf(key[positionBytes:], out.Lanes()), key, value)
}

func appendPlaced(dst []byte, position int64, key hashed.Key) []byte {
	return key.Append(binary.BigEndian.AppendUint64(dst, uint64(position)))
}

// shipRows is the commit of a shard whose states cannot be merged.
func (w *Writer[A, S]) shipRows() error {
	g, b := w.group, w.block
	w.records.Reset()
	for row := range w.args {
		w.key = appendPlaced(w.key[:0], b.Position(row), w.Keys.At(row))
		w.value.Reset()
		g.def.EncodeArgs(&w.value, &w.args[row])
		w.records.Add(w.key, w.value.Bytes())
	}
	b.Enter(&g.shipping)
	if err := w.records.Each(func(key, value []byte) error { return ship(g.outbox, key, value) }); err != nil {
		return err
	}
	b.Leave(&g.shipping)
	return nil
}

// ShipGroups implements [engine.Merger].
func (g *Group[A, S]) ShipGroups(out *exchange.Outbox) error {
	defer g.Stop()
	if err := g.Finish(); err != nil {
		return err
	}
	if g.sorted != nil {
		return g.sorted.Each(func(key, value []byte) error { return ship(out, key, value) })
	}
	r := g.newReader()
	var key []byte
	var value record.Encoder
	for rows, _ := r.cut(); rows > 0; rows, _ = r.cut() {
		r.interleave(rows)
		for _, p := range r.places {
			table := &g.segments[p.segment].table
			st := &table.Entries[p.id].Value
			key = appendPlaced(key[:0], st.first, table.Key(int(p.id)))
			value.Reset()
			g.def.EncodeState(&value, &st.value)
			if err := ship(out, key, value.Bytes()); err != nil {
				return err
			}
		}
	}
	return nil
}

// Adopt implements [engine.Merger].
func (g *Group[A, S]) Adopt(in exchange.Inbox) error { return g.byPosition.Adopt(in) }
