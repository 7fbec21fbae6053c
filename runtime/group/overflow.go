package group

import (
	"bytes"
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/record"
)

// The last byte of a key in the overflow says what its value holds after a position. A state sorts before the
// rows that are still to be folded into it.
const (
	stateKind = iota
	rowKind
)

// positionBytes is the size of the position that starts a key in byPosition. The group's own key follows.
const positionBytes = 8

// foldOverflow completes the groups one at a time, and sorts them all by their first row.
func (g *Group[A, S]) foldOverflow() error {
	f := &folder[A, S]{group: g}
	for i := range g.shards {
		if err := f.drain(&g.shards[i]); err != nil {
			return err
		}
	}
	byKey, err := g.overflow.Finish()
	if err != nil {
		return err
	}
	if err := byKey.Each(f.take); err != nil {
		return err
	}
	if err := f.close(); err != nil {
		return err
	}
	g.overflow.Close()
	g.sorted, err = g.byPosition.Finish()
	return err
}

// folder holds the group that is being completed.
type folder[A, S any] struct {
	group *Group[A, S]
	// stored is the group's key; nil before the first.
	stored []byte
	state  state[S]
	args   A

	key     []byte
	encoder record.Encoder
	decoder record.Decoder
}

// drain empties a shard. Its groups are complete unless it is frozen.
func (f *folder[A, S]) drain(s *shard[S]) (err error) {
	g := f.group
	for id := 0; id < len(s.table.Entries) && err == nil; id++ {
		st := &s.table.Entries[id].Value
		if !s.frozen {
			err = f.emit(s.table.Key(id), st)
			continue
		}
		f.key = append(s.table.AppendStored(f.key[:0], id), stateKind)
		f.encoder.Reset()
		f.encoder.Int(st.first, false)
		g.def.EncodeState(&f.encoder, &st.value)
		err = g.overflow.Add(f.key, f.encoder.Bytes())
	}
	s.table.Free()
	g.space.Force(-s.held)
	return err
}

func (f *folder[A, S]) take(key, value []byte) error {
	stored, kind := key[:len(key)-1], key[len(key)-1]
	f.decoder.Reset(value)
	position, _ := f.decoder.Int()
	if !bytes.Equal(stored, f.stored) {
		if err := f.close(); err != nil {
			return err
		}
		f.stored, f.state = append(f.stored[:0], stored...), state[S]{first: position}
	}
	def := &f.group.def
	if kind == stateKind {
		def.DecodeState(&f.decoder, &f.state.value)
		return nil
	}
	var zero A
	f.args = zero
	def.DecodeArgs(&f.decoder, &f.args)
	def.Fold(&f.state.value, &f.args)
	return nil
}

func (f *folder[A, S]) close() error {
	if f.stored == nil {
		return nil
	}
	key, _ := hashed.CutKey(f.stored[hashed.HashBytes:])
	return f.emit(key, &f.state)
}

func (f *folder[A, S]) emit(key hashed.Key, st *state[S]) error {
	f.key = key.Append(binary.BigEndian.AppendUint64(f.key[:0], uint64(st.first)))
	f.encoder.Reset()
	f.group.def.EncodeState(&f.encoder, &st.value)
	return f.group.byPosition.Add(f.key, f.encoder.Bytes())
}
