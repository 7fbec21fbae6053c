//go:build !purego

package snappy

import "golang.org/x/sys/cpu"

func decode(dst, src []byte, header int) bool {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cap(dst)-len(dst) >= Slack && cap(src)-len(src) >= Slack {
		return decodeAVX2(dst, src[header:], &patterns)
	}
	return decodePortable(dst, src)
}

// patterns holds, for each short offset, the shuffle that repeats so many bytes for the length of the longest copy.
var patterns = func() (shuffles [17][64]byte) {
	for offset := 1; offset < len(shuffles); offset++ {
		for i := range shuffles[offset] {
			shuffles[offset][i] = byte(i % offset)
		}
	}
	return shuffles
}()

//go:noescape
func decodeAVX2(dst, elements []byte, patterns *[17][64]byte) bool
