package sorter

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/op/group"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Best is a [Sorter] of which only the first few rows of each hash key are wanted. It groups the rows, sorts those that
// win in their group, and passes over the others, after those.
type Best struct {
	*Sorter
	groups *group.Group[[]byte, winners]
}

// winners is the state of a group.
type winners struct {
	rows int64
	// entries holds the best so far, in order. Each is a sort key that ends with the row's position, and then the row,
	// both after their lengths.
	entries []byte
}

func cutEntry(entries []byte) (key, row, rest []byte) {
	cut := func() []byte {
		size, at := binary.Uvarint(entries)
		field := entries[at:][:size]
		entries = entries[at+len(field):]
		return field
	}
	key = cut()
	row = cut()
	return key, row, entries
}

// offer puts an entry in its place, unless so many are better.
func (w *winners) offer(entry []byte, wanted int) (grownBytes int) {
	key, _, _ := cutEntry(entry)
	rest := w.entries
	for ; len(rest) > 0 && wanted > 0; wanted-- {
		theirs, _, after := cutEntry(rest)
		if bytes.Compare(key, theirs) < 0 {
			break
		}
		rest = after
	}
	if wanted == 0 {
		return 0
	}
	at, before := len(w.entries)-len(rest), cap(w.entries)
	for ; len(rest) > 0 && wanted > 1; wanted-- {
		_, _, rest = cutEntry(rest)
	}
	w.entries = slices.Insert(w.entries[:len(w.entries)-len(rest)], at, entry...)
	return cap(w.entries) - before
}

// NewBest returns the sorter of a step. The terms add up to the number of rows that are wanted of each key.
func NewBest(run *engine.Run, step int, terms ...int64) *Best {
	wanted := 0
	for _, term := range terms {
		wanted += int(term)
	}
	decode := func(d *record.Decoder, into []byte) []byte {
		text, _ := d.String()
		return append(into, text...)
	}
	def := group.Def[[]byte, winners]{
		Fold: func(w *winners, entry *[]byte) int {
			w.rows++
			return w.offer(*entry, wanted)
		},
		Merge: func(w, later *winners) (grownBytes int) {
			w.rows += later.rows
			for entries := later.entries; len(entries) > 0; {
				_, _, rest := cutEntry(entries)
				grownBytes += w.offer(entries[:len(entries)-len(rest)], wanted)
				entries = rest
			}
			return grownBytes
		},
		EncodeArgs: func(e *record.Encoder, entry *[]byte) { e.String(value.View(*entry), false) },
		DecodeArgs: func(d *record.Decoder, entry *[]byte) { *entry = decode(d, nil) },
		EncodeState: func(e *record.Encoder, w *winners) {
			e.Int(w.rows, false)
			e.String(value.View(w.entries), false)
		},
		DecodeState: func(d *record.Decoder, w *winners) {
			w.rows, _ = d.Int()
			w.entries = decode(d, nil)
		},
	}
	return &Best{Sorter: New(run, step), groups: group.New(run, step, def)}
}

// BestWriter takes a worker's rows. For each, the loop fills Key, adds a key to Keys, fills Row and calls End.
type BestWriter struct {
	Key  record.KeyEncoder
	Keys *hashed.Keys
	Row  record.Encoder

	block   *engine.Block
	groups  *group.Writer[[]byte, winners]
	entries []byte
	rows    int
}

// Writer returns a worker's handle for adding rows.
func (s *Best) Writer(b *engine.Block) *BestWriter {
	w := &BestWriter{block: b, groups: s.groups.Writer(b)}
	w.Keys = &w.groups.Keys
	b.OnReset(func() { w.entries, w.rows = w.entries[:0], 0 })
	return w
}

// End adds the row.
func (w *BestWriter) End() {
	key, row, start := w.Key.Bytes(), w.Row.Bytes(), len(w.entries)
	e := append(binary.AppendUvarint(w.entries, uint64(len(key)+exchange.PositionBytes)), key...)
	e = binary.BigEndian.AppendUint64(e, uint64(w.block.Position(w.rows)))
	w.entries = append(binary.AppendUvarint(e, uint64(len(row))), row...)
	*w.groups.Next(w.groups.Find()) = w.entries[start:]
	w.rows++
	w.Key.Reset()
	w.Row.Reset()
}

// Finish implements [engine.Target].
func (s *Best) Finish() error {
	err := s.groups.Each(func(w *winners) error {
		s.lost += w.rows
		for entries := w.entries; len(entries) > 0; s.lost-- {
			var key, row []byte
			key, row, entries = cutEntry(entries)
			if err := s.rows.Add(key, row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.Sorter.Finish()
}

// Ship implements [exchange.Shipper]. A shard ships its own winners.
func (s *Best) Ship(out *exchange.Outbox) (finish func() error) { return s.groups.Ship(out) }

// Receive implements [exchange.Shipper].
func (s *Best) Receive(in exchange.Inbox) error { return s.groups.Receive(in) }
