package join

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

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
