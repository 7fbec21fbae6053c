package value

import (
	"math/bits"
	"slices"
)

const slabSize = 64 << 10

// An Arena is scratch memory for computed strings, which stay valid until Reset. The zero value
// is ready to use. It serves one goroutine at a time.
type Arena struct {
	free  []byte   // empty; its capacity is what is left of the current slab
	slabs [][]byte // those in use, and then the spare ones
	used  int      // how many are in use
	taken int      // their size in bytes
}

// Reset invalidates every string of the arena, and keeps the memory for the next ones.
func (a *Arena) Reset() { a.Release(Mark{}) }

// A Mark records how full an arena was.
type Mark struct {
	free        []byte
	used, taken int
}

// Mark records how full the arena is now.
func (a *Arena) Mark() Mark { return Mark{a.free, a.used, a.taken} }

// Since returns about how many bytes have been taken since a mark.
func (a *Arena) Since(m Mark) int { return a.taken - m.taken }

// Release is Reset for the strings that have been made since a mark.
func (a *Arena) Release(m Mark) { a.free, a.used, a.taken = m.free, m.used, m.taken }

// Copy returns a string with the bytes of b.
func (a *Arena) Copy(b []byte) string { return a.keep(append(a.reserve(len(b)), b...)) }

// Bytes returns a copy of s that may be changed and appended to.
func (a *Arena) Bytes(s string) []byte {
	b := append(a.reserve(len(s)), s...)
	a.keep(b)
	return slices.Clip(b)
}

// Concat returns a copy of the parts, end to end.
func (a *Arena) Concat(parts ...string) string {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	b := a.reserve(size)
	for _, part := range parts {
		b = append(b, part...)
	}
	return a.keep(b)
}

// reserve returns an empty slice with room for size bytes, to append to and pass to keep.
func (a *Arena) reserve(size int) []byte {
	if cap(a.free) < size {
		a.nextSlab(size)
	}
	return a.free
}

// keep returns b as a string, and takes its bytes out of the free space.
func (a *Arena) keep(b []byte) string {
	if cap(b) == cap(a.free) { // otherwise b outgrew the slab, and append moved it to the heap
		a.free = b[len(b):]
	}
	return View(b)
}

func (a *Arena) nextSlab(size int) {
	i := a.used + slices.IndexFunc(a.slabs[a.used:], func(slab []byte) bool { return cap(slab) >= size })
	if i < a.used {
		i = len(a.slabs)
		// Powers of two, so that ever longer strings do not each leave a slab behind.
		a.slabs = append(a.slabs, make([]byte, 0, max(slabSize, 1<<bits.Len(uint(size-1)))))
	}
	a.slabs[a.used], a.slabs[i] = a.slabs[i], a.slabs[a.used]
	a.free = a.slabs[a.used]
	a.used++
	a.taken += cap(a.free)
}
