package join

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Index holds one row for each key. It is the [engine.Target] of one phase, and any later phase may probe it.
type Index struct {
	options  spec.Index
	step     int
	scheme   *hashed.Scheme
	segments []indexSegment
	// overflow takes the rows that no table has room for, each after its position. They end up in onDisk.
	overflow *runs.Sorter
	space    *spill.Space
	onDisk   *runs.Dictionary
	// repeats counts the rows of the overflow that were dropped as duplicates.
	repeats int64

	exchange.Port
}

// indexSegment holds each key's row in a cell, which is null if the row has overflowed.
type indexSegment struct {
	turnstile engine.Turnstile
	table     hashed.Table[hashed.Cell]
	duplicate duplicate
	// repeats counts the rows that were dropped as duplicates, and moved the entries whose row has overflowed.
	repeats, moved int64
	// longest is the size of the longest row, and bytes that of all.
	longest int
	bytes   int64
}

// NewIndex returns the index of a step.
func NewIndex(run *engine.Run, step int, options spec.Index) *Index {
	x := &Index{
		options: options, step: step, scheme: hashed.NewScheme(run),
		overflow: runs.NewSorter(run), space: spill.New(run, run.Pool.Limit()),
	}
	// An index stays until the run ends, so it leaves room for the steps that follow.
	tables := spill.New(run, run.Pool.Limit()/2)
	x.segments = make([]indexSegment, x.scheme.Segments)
	for i := range x.segments {
		x.segments[i].table = hashed.NewTable[hashed.Cell](x.scheme, tables)
	}
	return x
}

// Open implements [engine.Target].
func (x *Index) Open() error { return nil }

// IndexWriter takes a worker's rows. For each, the loop adds a key to Keys, fills Row and calls End.
type IndexWriter struct {
	Keys Keys
	Row  record.Encoder

	index *Index
	block *engine.Block
	// The rows lie back to back between the edges, and the first has a position.
	rows  []byte
	edges []int
	first int64
	ids   []int32

	overflowed []int
	records    runs.Records
	key, value []byte
}

// Writer returns a worker's handle for adding rows.
func (x *Index) Writer(b *engine.Block) *IndexWriter {
	w := &IndexWriter{Keys: x.scheme.NewKeys(), index: x, block: b}
	b.OnReset(func() {
		w.Keys.Reset()
		w.Row.Reset()
		w.edges = append(w.edges[:0], 0)
	})
	x.OnCommit(b, x.step, w.commit, func() exchange.Records { return w.ship })
	return w
}

// End adds the row.
func (w *IndexWriter) End() { w.edges = append(w.edges, len(w.Row.Bytes())) }

func (w *IndexWriter) row(i int) []byte { return w.rows[w.edges[i]:w.edges[i+1]] }

func (w *IndexWriter) commit() error {
	x, b := w.index, w.block
	w.rows, w.first = w.Row.Bytes(), b.Position(0)
	w.overflowed = w.overflowed[:0]
	for i, refs := range w.Keys.Route() {
		s := &x.segments[i]
		b.Enter(&s.turnstile)
		w.insert(s, refs)
		b.Leave(&s.turnstile)
	}
	return x.overflow.Commit(b, w.encodeOverflow())
}

func (w *IndexWriter) encodeOverflow() *runs.Records {
	w.records.Reset()
	for _, row := range w.overflowed {
		w.key = w.Keys.AppendStored(w.key[:0], row)
		w.value = append(binary.AppendUvarint(w.value[:0], uint64(w.first)+uint64(row)), w.row(row)...)
		w.records.Add(w.key, w.value)
	}
	return &w.records
}

func (w *IndexWriter) insert(s *indexSegment, refs []hashed.Ref) {
	known := int32(len(s.table.Entries))
	w.ids = s.table.Insert(w.ids[:0], &w.Keys, refs)
	for i, id := range w.ids {
		row := refs[i].Row()
		s.longest, s.bytes = max(s.longest, len(w.row(row))), s.bytes+int64(len(w.row(row)))
		if id == hashed.Absent || s.table.Entries[id].Value.Null() {
			w.overflowed = append(w.overflowed, row)
			continue
		}
		if id == known {
			known++
		} else {
			s.repeats++
			if !w.replaces(s, row) {
				continue
			}
		}
		if cell := &s.table.Entries[id].Value; !s.table.Store(cell, w.row(row)) {
			cell.SetNull()
			s.table.Full = true
			s.moved++
			w.overflowed = append(w.overflowed, row)
		}
	}
}

// replaces reports whether a row takes the place of an earlier one with its key.
func (w *IndexWriter) replaces(s *indexSegment, row int) bool {
	policy := w.index.options.OnDuplicate
	if policy == spec.DuplicateFails {
		s.duplicate.note(w.Keys.At(row), w.first+int64(row))
	}
	return policy == spec.LastWins
}

// Rows implements [engine.Counted].
func (x *Index) Rows() int64 {
	rows := x.repeats
	for i := range x.segments {
		s := &x.segments[i]
		rows += int64(len(s.table.Entries)) - s.moved + s.repeats
	}
	if x.onDisk != nil {
		rows += x.onDisk.Len()
	}
	return rows
}

// RowBytes implements [engine.Amplifier].
func (x *Index) RowBytes() (mean, longest int64) {
	var all int64
	for i := range x.segments {
		all, longest = all+x.segments[i].bytes, max(longest, int64(x.segments[i].longest))
	}
	return all / max(x.Rows(), 1), longest
}

// Finish implements [engine.Target]. Under [spec.DuplicateFails], it reports the duplicate that came first.
func (x *Index) Finish() error {
	defer x.overflow.Close()
	var earliest duplicate
	for i := range x.segments {
		if d := &x.segments[i].duplicate; d.found {
			earliest.note(d.key, d.position)
		}
	}
	if !x.overflow.Empty() {
		if err := x.storeOverflow(&earliest); err != nil {
			return err
		}
	}
	if earliest.found {
		return earliest.error(x.options.Keys)
	}
	return nil
}

func (x *Index) storeOverflow(earliest *duplicate) error {
	byKey, err := x.overflow.Finish()
	if err != nil {
		return err
	}
	x.onDisk = runs.NewDictionary(x.space, byKey.Records, byKey.Bytes, x.space.Run.Pool.Limit()/8)
	var heldKey, heldRow []byte
	err = byKey.Each(func(key, value []byte) (err error) {
		position, row := cutNumber(value)
		switch {
		case heldKey == nil:
		case !bytes.Equal(key, heldKey):
			err = x.onDisk.Add(heldKey, heldRow)
		case x.options.OnDuplicate == spec.FirstWins:
			x.repeats++
			return nil
		case x.options.OnDuplicate == spec.LastWins:
			x.repeats++
		default:
			repeated, _ := hashed.CutKey(key[hashed.HashBytes:])
			earliest.note(repeated, int64(position))
		}
		heldKey, heldRow = append(heldKey[:0], key...), append(heldRow[:0], row...)
		return err
	})
	if err != nil {
		return err
	}
	if err := x.onDisk.Add(heldKey, heldRow); err != nil {
		return err
	}
	return x.onDisk.Finish()
}

// Probe is a worker's handle for searching an [Index]. One loop adds a key to Keys for each row, and after
// Resolve the next loop calls Seek.
type Probe struct {
	Keys Keys
	Row  record.Decoder

	index *Index
	block *engine.Block
	ids   []int32
	// rows holds the row for each key, or nil. Those that came from disk lie in copies.
	rows              [][]byte
	copies, key, page []byte
}

// Probe returns a worker's handle on a finished index.
func (x *Index) Probe(b *engine.Block) *Probe {
	p := &Probe{Keys: x.scheme.NewKeys(), index: x, block: b, copies: []byte{}}
	b.OnReset(p.Keys.Reset)
	return p
}

// Resolve looks up all the keys.
func (p *Probe) Resolve() {
	p.rows, p.copies = slices.Grow(p.rows[:0], p.Keys.Len())[:p.Keys.Len()], p.copies[:0]
	for segment, refs := range p.Keys.Route() {
		table := &p.index.segments[segment].table
		p.ids = table.Find(p.ids[:0], &p.Keys, refs)
		for i, id := range p.ids {
			var row []byte
			if id != hashed.Absent {
				row = table.Load(&table.Entries[id].Value)
			}
			if row == nil && table.Full {
				row = p.read(refs[i].Row())
			}
			p.rows[refs[i].Row()] = row
		}
	}
}

func (p *Probe) read(i int) []byte {
	onDisk := p.index.onDisk
	if onDisk == nil || !onDisk.MayHave(p.Keys.Hash(i)) {
		return nil
	}
	p.key = p.Keys.AppendStored(p.key[:0], i)
	row, found, err := onDisk.Find(p.key, &p.page)
	if err != nil {
		p.block.Abandon(p.index.step, err)
	}
	if !found {
		return nil
	}
	p.copies = append(p.copies, row...)
	return p.copies[len(p.copies)-len(row):]
}

// Seek points Row at the match for the ith key, and reports whether there is one. If not, every field is null.
func (p *Probe) Seek(i int) (found bool) {
	p.Row.Reset(p.rows[i])
	return p.rows[i] != nil
}
