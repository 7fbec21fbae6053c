package hashed

// Distinct keeps the keys of a block from being listed twice, as far as that is cheap.
type Distinct struct {
	// A slot is 0, or the index of a key plus one.
	slots [4 * mostDistinct]uint16
	used  bool
}

// mostDistinct is the number of keys that are remembered.
const mostDistinct = 1 << 10

// Reset forgets the keys.
func (d *Distinct) Reset() {
	if d.used {
		*d = Distinct{}
	}
}

// Merge looks for the last of some keys among the earlier ones. If it finds it, it takes it off the list. It returns
// where the key is now.
func (d *Distinct) Merge(k *Keys) int {
	last := len(k.cells) - 1
	key := &k.cells[last]
	for at := k.scheme.Hash(key); ; at++ {
		slot := &d.slots[at%uint64(len(d.slots))]
		if *slot == 0 {
			if last < mostDistinct {
				*slot, d.used = uint16(last+1), true
			}
			return last
		}
		if earlier := int(*slot) - 1; k.dropIfSame(key, &k.cells[earlier]) {
			return earlier
		}
	}
}

// MergeRun is [Distinct.Merge] that looks only at the key before the last.
func (k *Keys) MergeRun() int {
	last := len(k.cells) - 1
	if last > 0 && k.dropIfSame(&k.cells[last], &k.cells[last-1]) {
		return last - 1
	}
	return last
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
