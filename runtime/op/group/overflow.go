package group

import (
	"bytes"

	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// The last byte of a key in the overflow says what its value holds. A state sorts before the rows that are still to
// be folded into it, among which may be the states of shards.
const (
	stateKind = iota
	rowKind
)

// startOverflowed begins a value in the overflow, which goes on with a state or with the arguments of a row.
func startOverflowed(value *record.Encoder, position int64, isState bool) {
	value.Reset()
	value.Int(position, false)
	value.Bool(isState, false)
}

// stateWriter adds states to the overflow.
type stateWriter[A, S any] struct {
	// The caller sets key to the stored key of the group.
	key     []byte
	state   S
	encoder record.Encoder
}

func (w *stateWriter[A, S]) add(to *share, def *Def[A, S], st state[S]) error {
	w.key, w.state = append(w.key, stateKind), st.value
	startOverflowed(&w.encoder, st.first, true)
	def.EncodeState(&w.encoder, &w.state)
	return to.overflow.Add(w.key, w.encoder.Bytes())
}

// addend decodes a row's arguments or a partial state, and adds it to a state.
type addend[A, S any] struct {
	decoder record.Decoder
	args    A
	state   S
}

func (x *addend[A, S]) addTo(s *S, def *Def[A, S], isState bool) (grownBytes int) {
	if isState {
		x.state = *new(S)
		def.DecodeState(&x.decoder, &x.state)
		return def.Merge(s, &x.state)
	}
	x.args = *new(A)
	def.DecodeArgs(&x.decoder, &x.args)
	grownBytes = def.Fold(s, &x.args)
	return grownBytes
}

// positionBytes is the size of the position that starts a key in byPosition. The group's own key follows.
const positionBytes = exchange.PositionBytes

// foldOverflow completes the groups of all the shares at once.
func (g *Group[A, S]) foldOverflow() error {
	return g.run.InParallel(len(g.shares), func(i int) error {
		return (&finisher[A, S]{group: g, share: &g.shares[i]}).finish()
	})
}

// finish completes the groups of the share one at a time, and adds them all to byPosition.
func (f *finisher[A, S]) finish() error {
	g := f.group
	for i := range g.segments {
		if g.shareOf(i) != f.share {
			continue
		}
		if err := f.drain(&g.segments[i]); err != nil {
			return err
		}
	}
	byKey, err := f.overflow.Finish()
	if err != nil {
		return err
	}
	if err := byKey.Each(f.take); err != nil {
		return err
	}
	defer f.overflow.Close()
	return f.close()
}

// finisher holds the group that is being completed.
type finisher[A, S any] struct {
	group *Group[A, S]
	*share
	// stored is the group's key; nil before the first.
	stored []byte
	state  state[S]
	addend addend[A, S]

	key     []byte
	encoder record.Encoder
}

// drain empties a segment. Its groups are complete unless it is frozen.
func (f *finisher[A, S]) drain(s *segment[S]) (err error) {
	g := f.group
	var unfinished stateWriter[A, S]
	for id := 0; id < len(s.table.Entries) && err == nil; id++ {
		st := &s.table.Entries[id].Value
		if !s.frozen {
			err = f.emit(s.table.Key(id), st)
			continue
		}
		unfinished.key = s.table.AppendStored(unfinished.key[:0], id)
		err = unfinished.add(f.share, &g.def, *st)
	}
	s.table.Free()
	g.space.Force(-s.held)
	return err
}

func (f *finisher[A, S]) take(key, value []byte) error {
	stored, kind := key[:len(key)-1], key[len(key)-1]
	decoder := &f.addend.decoder
	decoder.Reset(value)
	position, _ := decoder.Int()
	isState, _ := decoder.Bool()
	if !bytes.Equal(stored, f.stored) {
		if err := f.close(); err != nil {
			return err
		}
		f.stored, f.state = append(f.stored[:0], stored...), state[S]{first: position}
	}
	def := &f.group.def
	if kind == stateKind {
		def.DecodeState(decoder, &f.state.value)
	} else {
		f.addend.addTo(&f.state.value, def, isState)
	}
	return nil
}

func (f *finisher[A, S]) close() error {
	if f.stored == nil {
		return nil
	}
	key, _ := hashed.CutKey(f.stored[hashed.HashBytes:])
	return f.emit(key, &f.state)
}

func (f *finisher[A, S]) emit(key hashed.Key, st *state[S]) error {
	f.key = appendPlaced(f.key[:0], st.first, key)
	f.encoder.Reset()
	f.group.def.EncodeState(&f.encoder, &st.value)
	return f.byPosition.Add(f.key, f.encoder.Bytes())
}
