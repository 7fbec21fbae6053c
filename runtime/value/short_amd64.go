//go:build !purego

package value

import "golang.org/x/sys/cpu"

// shortVectors formats some values at the start of a list, and returns how many.
func shortVectors(into *[64]Short, values []int64, form *shortForm) (done int, long uint64) {
	done = min(len(values), len(into)) &^ 3
	if !cpu.X86.HasAVX2 || done == 0 {
		return 0, 0
	}
	return done, shortDecimalsAVX2(into, values[:done], form)
}

//go:noescape
func shortDecimalsAVX2(into *[64]Short, values []int64, form *shortForm) (long uint64)
