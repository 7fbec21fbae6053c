package value

import (
	"math/bits"
	"slices"
)

const arenaChunk = 64 << 10

// An Arena is scratch memory for computed strings, which stay valid until Reset. The zero value
// is ready to use. It serves one goroutine at a time.
type Arena struct {
	free   []byte   // empty; its capacity is what is left of the current chunk
	chunks [][]byte // the first used are taken, and the others spare
	used   int
	// taken is the size of the chunks that are used.
	taken int
}

// Reset ends the life of every string of the arena, and keeps the memory for the next ones.
func (a *Arena) Reset() { a.Release(Mark{}) }

// A Mark is a point in the life of an arena.
type Mark struct {
	free        []byte
	used, taken int
}

// Mark returns the present point.
func (a *Arena) Mark() Mark { return Mark{a.free, a.used, a.taken} }

// Since returns about how many bytes have been taken since a mark.
func (a *Arena) Since(m Mark) int { return a.taken - m.taken }

// Release is Reset for the strings that have been made since a mark.
func (a *Arena) Release(m Mark) { a.free, a.used, a.taken = m.free, m.used, m.taken }

// Copy returns a string with the bytes of b.
func (a *Arena) Copy(b []byte) string { return a.keep(append(a.reserve(len(b)), b...)) }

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
		a.nextChunk(size)
	}
	return a.free
}

func (a *Arena) keep(b []byte) string {
	if cap(b) == cap(a.free) { // otherwise b outgrew the chunk, and append moved it to the heap
		a.free = b[len(b):]
	}
	return View(b)
}

func (a *Arena) nextChunk(size int) {
	i := a.used + slices.IndexFunc(a.chunks[a.used:], func(chunk []byte) bool { return cap(chunk) >= size })
	if i < a.used {
		i = len(a.chunks)
		// Powers of two, so that ever longer strings do not each leave a chunk behind.
		a.chunks = append(a.chunks, make([]byte, 0, max(arenaChunk, 1<<bits.Len(uint(size-1)))))
	}
	a.chunks[a.used], a.chunks[i] = a.chunks[i], a.chunks[a.used]
	a.free = a.chunks[a.used]
	a.used++
	a.taken += cap(a.free)
}
