package group

import (
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// A shipped record has a position and the group's key as its key. Its value is a state if states can be merged, and
// otherwise the arguments of one row. Those for each receiver are in order of position.

// Ship implements [exchange.Shipper].
func (g *Group[A, S]) Ship(out *exchange.Outbox) (finish func() error) {
	if g.def.Merge == nil {
		return g.port.Ship(out)
	}
	return func() error { return g.ShipGroups(out) }
}

func appendPlaced(dst []byte, position int64, key hashed.Key) []byte {
	return key.Append(binary.BigEndian.AppendUint64(dst, uint64(position)))
}

// encodeRows serves a shard whose states cannot be merged.
func (w *Writer[A, S]) encodeRows() exchange.Records {
	g, b := w.group, w.block
	w.records.Reset()
	for row := range w.args {
		w.key = appendPlaced(w.key[:0], b.Position(row), w.Keys.At(row))
		w.value.Reset()
		g.def.EncodeArgs(&w.value, &w.args[row])
		w.records.Add(w.key, w.value.Bytes())
	}
	return w.records.Each
}

// ShipGroups implements [exchange.Merger].
func (g *Group[A, S]) ShipGroups(out *exchange.Outbox) error {
	defer g.Stop()
	if err := g.Finish(); err != nil {
		return err
	}
	if g.sorted != nil {
		return g.sorted.Each(out.Add)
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
			if err := out.Add(key, value.Bytes()); err != nil {
				return err
			}
		}
	}
	return nil
}

// Adopt implements [exchange.Merger].
func (g *Group[A, S]) Adopt(in exchange.Inbox) error { return g.byPosition.Adopt(in) }
