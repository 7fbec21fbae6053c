package group

import (
	"bytes"
	"cmp"

	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// positionBytes is the size of the position that starts a key in byPosition. The group's own key follows.
const positionBytes = exchange.PositionBytes

// foldOverflow completes the groups of all the shares at once.
func (g *Group[A, S]) foldOverflow() error {
	defer g.disk.Close()
	return g.run.InParallel(len(g.shares), func(i int) error {
		return (&finisher[A, S]{group: g, share: &g.shares[i], keys: g.scheme.NewKeys()}).finish()
	})
}

// finisher adds all the groups of a share to byPosition. It folds each pile in a table of its own. What does not fit
// there either is sorted, and folded one group at a time.
type finisher[A, S any] struct {
	group *Group[A, S]
	*share

	// pile has the table of a pile. Some of its records wait in batch, with their keys.
	pile  segment[S]
	batch runs.Records
	keys  hashed.Keys
	ids   []int32

	// stored is the key of the sorted group that is being completed; nil before the first.
	stored []byte
	state  state[S]

	addend  addend[A, S]
	key     []byte
	encoder record.Encoder
}

func (f *finisher[A, S]) finish() error {
	g := f.group
	defer f.byKey.Close()
	var own []*segment[S]
	for i := range g.segments {
		if s := &g.segments[i]; g.shareOf(i) == f.share {
			own = append(own, s)
			if err := f.drain(s); err != nil {
				return err
			}
			s.table.Free()
		}
	}
	f.pile.table = hashed.NewTable[state[S]](g.scheme, g.space)
	for _, s := range own {
		for _, pile := range s.piles {
			if err := f.foldPile(pile, s.frozen); err != nil {
				return err
			}
		}
	}
	f.pile.table.Free()
	sorted, err := f.byKey.Finish()
	if err != nil {
		return err
	}
	return cmp.Or(sorted.Each(f.takeSorted), f.closeSorted())
}

// drain hands on the groups of a table. They are complete unless it is frozen.
func (f *finisher[A, S]) drain(s *segment[S]) (err error) {
	g, entries := f.group, s.table.Entries
	defer g.space.Force(-s.held)
	if s.frozen {
		var unfinished stateWriter[A, S]
		for id := 0; id < len(entries) && err == nil; id++ {
			unfinished.key = s.table.AppendStored(unfinished.key[:0], id)
			err = f.byKey.Add(unfinished.encode(&g.def, entries[id].Value))
		}
		return err
	}
	complete := func(add func(key, value []byte) error) (err error) {
		for id := 0; id < len(entries) && err == nil; id++ {
			err = add(f.encode(s.table.Key(id), &entries[id].Value))
		}
		return err
	}
	if g.disordered {
		return complete(f.byPosition.Add)
	}
	return f.byPosition.AddSorted(complete)
}

// foldPile takes one of a segment. If that was frozen, the rows must join their states in the sort.
func (f *finisher[A, S]) foldPile(pile *runs.Spool, frozen bool) error {
	defer pile.Free()
	if err := pile.Finish(); err != nil {
		return err
	}
	if frozen {
		return pile.Each(f.byKey.Add)
	}
	if err := cmp.Or(pile.Each(f.takePiled), f.foldBatch()); err != nil {
		return err
	}
	s := &f.pile
	err := f.drain(s)
	s.table.Clear()
	s.held, s.overdrawn, s.frozen = 0, 0, false
	return err
}

func (f *finisher[A, S]) takePiled(key, value []byte) error {
	const mostRecords, mostBytes = 256, 16 << 10
	own, _ := hashed.CutKey(key[hashed.HashBytes:])
	f.keys.Add(own)
	f.batch.Add(key, value)
	if f.batch.Len() < mostRecords && f.batch.Size() < mostBytes {
		return nil
	}
	return f.foldBatch()
}

func (f *finisher[A, S]) foldBatch() error {
	defer f.batch.Reset()
	defer f.keys.Reset()
	s := &f.pile
	if s.frozen {
		return f.batch.Each(f.byKey.Add)
	}
	known, grown := int32(len(s.table.Entries)), 0
	f.ids = f.ids[:0]
	for _, refs := range f.keys.Route() { // they are all of one segment, and so stay in order
		f.ids = s.table.Insert(f.ids, &f.keys, refs)
	}
	ids := f.ids
	err := f.batch.Each(func(key, value []byte) error {
		id := ids[0]
		if ids = ids[1:]; id == hashed.Absent {
			return f.byKey.Add(key, value)
		}
		grown += f.add(&s.table.Entries[id].Value, id == known, key, value)
		known = max(known, id+1)
		return nil
	})
	if grown != 0 {
		f.group.reserve(s, int64(grown))
	}
	return err
}

// add folds a record of the overflow into its group.
func (f *finisher[A, S]) add(st *state[S], isFirst bool, key, value []byte) (grownBytes int) {
	decoder, def := &f.addend.decoder, &f.group.def
	decoder.Reset(value)
	position, _ := decoder.Int()
	isState, _ := decoder.Bool()
	if isFirst {
		st.first = position
	}
	if key[len(key)-1] == stateKind {
		def.DecodeState(decoder, &st.value)
		return len(value)
	}
	return f.addend.addTo(&st.value, def, isState)
}

func (f *finisher[A, S]) takeSorted(key, value []byte) error {
	stored := key[:len(key)-1]
	isFirst := !bytes.Equal(stored, f.stored)
	if isFirst {
		if err := f.closeSorted(); err != nil {
			return err
		}
		f.stored, f.state = append(f.stored[:0], stored...), state[S]{}
	}
	f.add(&f.state, isFirst, key, value)
	return nil
}

func (f *finisher[A, S]) closeSorted() error {
	if f.stored == nil {
		return nil
	}
	key, _ := hashed.CutKey(f.stored[hashed.HashBytes:])
	return f.byPosition.Add(f.encode(key, &f.state))
}

// encode returns the record of a complete group.
func (f *finisher[A, S]) encode(own hashed.Key, st *state[S]) (key, value []byte) {
	f.key = appendPlaced(f.key[:0], st.first, own)
	f.encoder.Reset()
	f.group.def.EncodeState(&f.encoder, &st.value)
	return f.key, f.encoder.Bytes()
}
