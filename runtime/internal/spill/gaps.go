package spill

import (
	"cmp"
	"slices"
)

// gaps lists the stretches of a file that can be written again. To punch holes in their place would make many file
// systems wait for the disk each time.
type gaps struct {
	// Those in ready are in order, and are used from the first. The others have been too small, or are fresh.
	ready, others []gap
	fresh         int
}

type gap struct{ offset, size int64 }

func (g *gaps) add(freed gap) {
	g.others = append(g.others, freed)
	g.fresh++
}

// take returns the offset of so many bytes within a gap.
func (g *gaps) take(size int64) (offset int64, found bool) {
	for {
		for ; len(g.ready) > 0; g.ready = g.ready[1:] {
			first := &g.ready[0]
			if first.size >= size {
				first.offset, first.size = first.offset+size, first.size-size
				return first.offset - size, true
			}
			if first.size > 0 {
				g.others = append(g.others, *first)
			}
		}
		// Waiting for a share of fresh gaps keeps the work of sorting in proportion.
		if g.fresh <= len(g.others)/8 {
			return 0, false
		}
		g.ready, g.others, g.fresh = joined(g.others), nil, 0
	}
}

// joined sorts some gaps, and makes one of those that touch.
func joined(all []gap) []gap {
	slices.SortFunc(all, func(x, y gap) int { return cmp.Compare(x.offset, y.offset) })
	kept := all[:1]
	for _, next := range all[1:] {
		if last := &kept[len(kept)-1]; last.offset+last.size == next.offset {
			last.size += next.size
		} else {
			kept = append(kept, next)
		}
	}
	return kept
}
