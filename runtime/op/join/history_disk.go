package join

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// On disk, the rows of a [History] are sorted by key and then by time.

func (h *History) spill(keys *Keys, i int, row []byte) error {
	if !h.full {
		if err := h.moveOut(); err != nil {
			return err
		}
	}
	return h.sort(keys.At(i), h.taken+1, row)
}

// moveOut gives the rows in memory to the sorter.
func (h *History) moveOut() error {
	defer h.space.Close()
	for n := int32(1); int(n) <= h.rows.Len(); n++ {
		key, _ := h.rows.Key(n)
		if err := h.sort(key, int64(n), h.rows.Row(n)); err != nil {
			return err
		}
	}
	return nil
}

func (h *History) sort(key hashed.Key, number int64, row []byte) error {
	h.key = appendTime(key.Append(h.key[:0]), h.timeOf(row))
	h.stored = append(binary.AppendUvarint(h.stored[:0], uint64(number)), row...)
	return h.sorted.Add(h.key, h.stored)
}

// store leaves one of the sorted rows for each key and time. The sort is stable.
func (h *History) store() error {
	sorted, err := h.sorted.Finish()
	if err != nil {
		return err
	}
	run := h.space.Run
	h.onDisk = runs.NewOrdered(spill.New(run, run.Pool.Limit()), sorted.Records, sorted.Bytes, run.Pool.Limit()/8)
	var heldKey, heldRow []byte
	var earliest duplicate
	var itsTime value.Int128
	err = sorted.Each(func(stored, numbered []byte) (err error) {
		number, row := cutNumber(numbered)
		if !bytes.Equal(stored, heldKey) {
			if heldKey != nil {
				err = h.onDisk.Add(heldKey, heldRow)
			}
			heldKey, heldRow = append(heldKey[:0], stored...), append(heldRow[:0], row...)
			return err
		}
		h.repeats.Add(1)
		switch h.options.OnDuplicate {
		case spec.LastWins:
			heldRow = append(heldRow[:0], row...)
		case spec.DuplicateFails:
			key, _ := hashed.CutKey(stored)
			if earliest.note(key, int64(number)); earliest.position == int64(number) {
				itsTime = h.timeOf(row)
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case earliest.found:
		return h.duplicateError(earliest, itsTime)
	}
	return cmp.Or(h.onDisk.Add(heldKey, heldRow), h.onDisk.Finish())
}

// read is Resolve for a table on disk.
func (p *HistoryProbe) read() {
	p.stored, p.copies = p.stored[:0], p.copies[:0]
	for i, time := range p.Time.all {
		p.key = appendTime(p.Keys.At(i).Append(p.key[:0]), time)
		around, err := p.history.onDisk.Around(p.key, &p.page)
		if err != nil {
			p.block.Abandon(p.history.step, err)
		}
		key := p.key[:len(p.key)-timeBytes] // which starts no other key, since it gives its length
		answer := storedAnswer{hasKey: bytes.HasPrefix(around.NextKey, key)}
		if bytes.HasPrefix(around.Key, key) {
			p.copies = append(p.copies, around.Value...)
			answer = storedAnswer{row: p.copies[len(p.copies)-len(around.Value):], hasKey: true}
		}
		p.stored = append(p.stored, answer)
	}
}

// storedAnswer is what the disk has for a key and a time.
type storedAnswer struct {
	row    []byte
	hasKey bool
}
