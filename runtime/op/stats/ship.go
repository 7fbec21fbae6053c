package stats

import (
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Ship implements [exchange.Shipper]. A shard ships its items, each under the key of its group.
func (s *Stats) Ship(out *exchange.Outbox) (finish func() error) {
	return func() error {
		defer s.free()
		s.settle()
		var placed []byte
		var encoder record.Encoder
		ship := func(group hashed.Key, data []byte) error {
			placed = appendPlaced(placed[:0], 0, group)
			return out.Add(placed, data)
		}
		err := s.eachInMemory(func(group hashed.Key, it item) error { return ship(group, s.encode(&encoder, &it)) })
		if err != nil {
			return err
		}
		s.space.Close()
		overflow, err := s.overflow.Finish()
		if err != nil {
			return err
		}
		return overflow.Each(func(key, data []byte) error {
			group, _ := hashed.CutKey(key)
			return ship(group, data)
		})
	}
}

// receivedItems is the number of shipped items that are kept at once.
const receivedItems = 1024

// Receive implements [exchange.Shipper]. Each item becomes a row that has nothing else.
func (s *Stats) Receive(in exchange.Inbox) error {
	if s.receiver == nil {
		s.receiver = s.newWriter()
	}
	w := s.receiver
	var tallies []tally
	keep := func() error {
		defer w.reset()
		w.numberer.numberAll(&w.Keys, tallies)
		tallies = tallies[:0]
		w.keep()
		return w.overflowed.flush()
	}
	err := in.Each(func(placed, data []byte) error {
		group, _ := hashed.CutKey(placed[exchange.PositionBytes:])
		it := s.decode(data)
		w.Keys.Add(group)
		tallies = append(tallies, it.tally)
		for i := range w.Ranked {
			w.Ranked[i].Wide(it.ranked, it.list != rankedList(i))
		}
		for i := range w.Distinct {
			w.Distinct[i].String(value.View(it.distinct), it.list != s.distinctList(i))
		}
		if w.Keys.Len() < receivedItems {
			return nil
		}
		return keep()
	})
	if err != nil {
		return err
	}
	return keep()
}

// ShipGroups implements [exchange.Merger].
func (s *Stats) ShipGroups(out *exchange.Outbox) error {
	if err := s.Finish(); err != nil {
		return err
	}
	return s.byPosition.Ship(out)
}

// Adopt implements [exchange.Merger].
func (s *Stats) Adopt(in exchange.Inbox) error { return s.byPosition.Adopt(in) }
