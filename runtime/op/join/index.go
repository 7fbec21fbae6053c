package join

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// Index gives one row for each key. It is the [engine.Target] of one phase, and any later phase may probe it.
type Index struct {
	table
	options spec.Index
	// byKey takes the rows that overflow, each after its number. They end up in onDisk.
	byKey  *runs.Sorter
	disk   *spill.Space
	onDisk *runs.Dictionary
	// repeats counts those of them that were dropped as duplicates.
	repeats int64
	// sifted holds the keys that pass each sifting, by its phase and number.
	sifted map[[2]int]hashed.Set
}

// NewIndex returns the index of a step.
func NewIndex(run *engine.Run, step int, options spec.Index) *Index {
	x := &Index{options: options, byKey: runs.NewSorter(run), disk: spill.New(run, run.Pool.Limit())}
	// An index stays until the run ends, so it leaves room for the steps that follow.
	x.init(run, step, run.Pool.Limit()/2)
	x.rows.SkipsRepeats = options.OnDuplicate == spec.FirstWins
	var key, value []byte
	x.overflow = func(keys *Keys, i int, row []byte) error {
		key, value = keys.AppendStored(key[:0], i), append(binary.AppendUvarint(value[:0], uint64(x.taken+1)), row...)
		return x.byKey.Add(key, value)
	}
	return x
}

// Rows implements [engine.Counted].
func (x *Index) Rows() int64 {
	rows := int64(x.rows.Len()) + x.rows.Skipped + x.repeats
	if x.onDisk != nil {
		rows += x.onDisk.Len()
	}
	return rows
}

// RowBytes implements [engine.Amplifier].
func (x *Index) RowBytes() (mean, longest int64) { return x.bytes / max(x.taken, 1), x.longest }

// Finish implements [engine.Target]. Under [spec.DuplicateFails], it reports the duplicate that came first.
func (x *Index) Finish() error {
	defer x.byKey.Close()
	x.rows.Index(x.options.OnDuplicate == spec.LastWins)
	var earliest duplicate
	if x.options.OnDuplicate == spec.DuplicateFails && x.rows.HasRepeats() {
		for n := int32(1); int(n) <= x.rows.Len(); n++ {
			if same := x.rows.Matches([]int32{n}, 0); len(same) > 1 {
				key, _ := x.rows.Key(n)
				earliest.note(key, int64(same[1]))
			}
		}
	}
	if x.full && !earliest.found {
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
	byKey, err := x.byKey.Finish()
	if err != nil {
		return err
	}
	x.onDisk = runs.NewDictionary(x.disk, byKey.Records, byKey.Bytes, x.disk.Run.Pool.Limit()/8)
	keys, policy := x.scheme.NewKeys(), x.options.OnDuplicate
	var heldKey, heldRow []byte
	var inMemory []int32
	holds := false
	flush := func() error {
		if !holds {
			return nil
		}
		holds = false
		return x.onDisk.Add(heldKey, heldRow)
	}
	err = byKey.Each(func(stored, value []byte) error {
		number, row := cutNumber(value)
		key, _ := hashed.CutKey(stored[hashed.HashBytes:])
		repeats := bytes.Equal(stored, heldKey)
		if !repeats {
			if err := flush(); err != nil {
				return err
			}
			keys.Reset()
			keys.Add(key)
			heldKey, inMemory = append(heldKey[:0], stored...), x.rows.Find(inMemory, &keys)
			repeats = inMemory[0] != 0
		}
		if holds || repeats && policy != spec.LastWins {
			x.repeats++
		}
		switch {
		case !repeats || policy == spec.LastWins:
			heldRow, holds = append(heldRow[:0], row...), true
			if inMemory[0] != 0 {
				x.rows.Remove(inMemory[0])
			}
		case policy == spec.DuplicateFails:
			earliest.note(key, int64(number))
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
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
	// found holds the number of each key's row in memory, or 0.
	found []int32
	// If the index has overflowed, rows holds the row for each key, or nil. Those that came from disk lie in copies.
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
	table := p.index.rows
	p.found = table.Find(p.found, &p.Keys)
	if p.index.onDisk == nil {
		return
	}
	p.rows, p.copies = slices.Grow(p.rows[:0], len(p.found))[:len(p.found)], p.copies[:0]
	for i, n := range p.found {
		if p.rows[i] = nil; n != 0 {
			p.rows[i] = table.Row(n)
		}
		if p.rows[i] == nil {
			p.rows[i] = p.read(i)
		}
	}
}

func (p *Probe) read(i int) []byte {
	onDisk := p.index.onDisk
	if !onDisk.MayHave(p.Keys.Hash(i)) {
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
	if i%hashed.FetchedRows == 0 {
		p.index.rows.Fetch(p.found[i:])
	}
	var row []byte
	if p.rows != nil {
		row = p.rows[i]
	} else if n := p.found[i]; n != 0 {
		row = p.index.rows.Row(n)
	}
	p.Row.Reset(row)
	return row != nil
}
