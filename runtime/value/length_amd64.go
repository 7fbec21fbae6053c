//go:build !purego

package value

import "golang.org/x/sys/cpu"

// continuationVectors counts the bytes that start no character, in as much of the start of a text as it returns.
func continuationVectors(s string) (done, count int) {
	done = len(s) &^ 31
	if !cpu.X86.HasAVX2 || !cpu.X86.HasPOPCNT || done == 0 {
		return 0, 0
	}
	return done, continuationsAVX2(s[:done])
}

//go:noescape
func continuationsAVX2(s string) int
