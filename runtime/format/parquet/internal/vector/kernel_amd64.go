//go:build !purego

package vector

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// wide says that the kernels in assembly are used.
var wide = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// gatherWords is for values of 8 or 16 bytes.
func gatherWords[T any](into *[64]T, present uint64, values []T, codes []int32) {
	if from := unsafe.Pointer(unsafe.SliceData(values)); unsafe.Sizeof(into[0]) == 8 {
		gather8AVX2(unsafe.Pointer(into), present, from, codes)
	} else {
		gather16AVX2(unsafe.Pointer(into), present, from, codes)
	}
}

//go:noescape
func unpackAVX2(dst []int32, src []byte, width uint, how *unpacking)

//go:noescape
func highestAVX2(src []byte, groups int, width uint, how *unpacking) int32

//go:noescape
func extremesAVX2(lanes *[2][4]int64, values []int64, flip int64)

//go:noescape
func gather8AVX2(into unsafe.Pointer, present uint64, values unsafe.Pointer, codes []int32)

//go:noescape
func gather16AVX2(into unsafe.Pointer, present uint64, values unsafe.Pointer, codes []int32)

//go:noescape
func addDigitsAVX2(into *[64]uint16, present uint64, codes []int32, weight int)

//go:noescape
func membersAVX2(dst []uint64, codes []int32, set []uint64)

//go:noescape
func truthsAVX2(dst []uint64, flags []bool)

//go:noescape
func depositBMI2(word, mask uint64) uint64

//go:noescape
func pickAVX2(dst, codes []int32, present, wanted uint64, add int32, picks *[256][Lanes]uint8) uint64

//go:noescape
func compactAVX2(dst []byte, values *[64 * 8]byte, present uint64, picks *[256][Lanes]uint8)

//go:noescape
func prefetchLines(data []byte)

//go:noescape
func findKeysAVX2(codes []int32, page []byte, table []int32, width int, keys []Key, salts *[8]uint32) (count, size int)

//go:noescape
func splitAVX2(texts []string, page []byte, stride int) (whole, ascii bool)
