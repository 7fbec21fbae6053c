package join

import (
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

// receivedRows is the number of shipped rows that are inserted at once.
const receivedRows = 4096

func (w *IndexWriter) ship(add func(key, value []byte) error) error {
	w.rows = w.Row.Bytes()
	for row := range w.Keys.Len() {
		w.key = w.Keys.At(row).Append(w.key[:0])
		if err := add(w.key, w.row(row)); err != nil {
			return err
		}
	}
	return nil
}

// Receive implements [exchange.Shipper].
func (x *Index) Receive(in exchange.Inbox) error {
	w := &IndexWriter{Keys: x.scheme.NewKeys(), index: x, edges: []int{0}, first: in.First}
	flush := func() error {
		w.overflowed = w.overflowed[:0]
		for i, refs := range w.Keys.Route() {
			w.insert(&x.segments[i], refs)
		}
		err := w.encodeOverflow().Each(x.overflow.Add)
		w.first += int64(w.Keys.Len())
		w.Keys.Reset()
		w.rows, w.edges = w.rows[:0], w.edges[:1]
		return err
	}
	err := in.Each(func(stored, row []byte) error {
		key, _ := hashed.CutKey(stored)
		w.Keys.Add(key)
		w.rows = append(w.rows, row...)
		w.edges = append(w.edges, len(w.rows))
		if w.Keys.Len() < receivedRows {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}
