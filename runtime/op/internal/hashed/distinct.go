package hashed

import (
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/value"
)

// Distinct numbers the keys of a block, so that a table need be searched for each only once. A key may get several
// numbers, where that is quicker than finding out.
//
// For each row, the loop calls FindInt or FindString, or else adds a key to Keys and calls Find.
type Distinct struct {
	Keys Keys
	// asked counts the block's searches. If many were for a new key, there are none for some blocks.
	asked, resting int
	// MergesRuns still gives neighbours with one key one number then. That pays only where it saves a whole row.
	MergesRuns bool
	// A slot is 0, or the index of a key plus one.
	slots [distinctSlots]uint16
}

const (
	// mostDistinct is the number of keys that are remembered.
	mostDistinct  = distinctSlots / 4
	distinctSlots = 1 << slotBits
	slotBits      = 12
)

// Reset forgets the keys.
func (d *Distinct) Reset() {
	const fewRows, restingBlocks = 64, 16
	if d.resting > 0 {
		d.resting--
	} else if d.asked > 0 {
		clear(d.slots[:])
		if d.asked > fewRows && d.Keys.Len() > d.asked/5 {
			d.resting = restingBlocks
		}
	}
	d.asked = 0
	d.Keys.Reset()
}

// FindInt returns the number of a key that is a single int64.
func (d *Distinct) FindInt(v int64, null bool) (key int) { return d.findShort(intWords(v, null)) }

// FindString returns the number of a key that is a single string.
func (d *Distinct) FindString(v string, null bool) (key int) {
	if !null && value.IsLoadable(v) {
		return d.findShort(value.LoadWords(v))
	}
	d.Keys.String(v, null)
	return d.Find()
}

// findShort is Find for the words of a key that has not been added, and is not long.
func (d *Distinct) findShort(low, high uint64) (key int) {
	cells := d.Keys.cells
	switch last := len(cells) - 1; {
	case d.resting == 0:
		d.asked++
		for at := d.home(low, high); ; at++ {
			slot := &d.slots[at%distinctSlots]
			earlier := int(*slot) - 1
			if earlier < 0 {
				remember(slot, len(cells))
				break
			}
			if cells[earlier].is(low, high) {
				return earlier
			}
		}
	case d.MergesRuns && last >= 0 && cells[last].is(low, high):
		return last
	}
	d.Keys.add(low, high)
	return len(cells)
}

// Find returns the number of the key that was added last. If that is an earlier one, it takes the key off the list.
func (d *Distinct) Find() (key int) {
	k := &d.Keys
	last := len(k.cells) - 1
	cell := &k.cells[last]
	if d.resting > 0 {
		if d.MergesRuns && last > 0 && k.dropIfSame(cell, &k.cells[last-1]) {
			return last - 1
		}
		return last
	}
	d.asked++
	for at := d.home(cell.hashedWords()); ; at++ {
		slot := &d.slots[at%distinctSlots]
		if *slot == 0 {
			remember(slot, last)
			return last
		}
		if earlier := int(*slot) - 1; k.dropIfSame(cell, &k.cells[earlier]) {
			return earlier
		}
	}
}

// home is a cheaper [Scheme.Hash], which is enough for so few keys.
func (d *Distinct) home(low, high uint64) uint64 {
	seeds := &d.Keys.scheme.seeds
	high, low = bits.Mul64(low^seeds[0], high^seeds[1])
	return (high ^ low) * seeds[2] >> (64 - slotBits)
}

func remember(slot *uint16, key int) {
	if key < mostDistinct {
		*slot = uint16(key + 1)
	}
}

func (k *Keys) dropIfSame(last, earlier *Cell) bool {
	low, high := last.words()
	switch theirLow, theirHigh := earlier.words(); {
	case low != theirLow:
		return false
	case high>>56 == longMark && sameLong(earlier, k.long, last, k.long):
		k.long = k.long[:high<<8>>8]
	case high != theirHigh:
		return false
	}
	k.cells = k.cells[:len(k.cells)-1]
	return true
}
