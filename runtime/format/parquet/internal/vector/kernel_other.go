//go:build !amd64 || purego

package vector

// wide is never set here, so nothing calls the rest.
var wide = false

func unpackAVX2([]int32, []byte, uint, *unpacking)                                    {}
func highestAVX2([]byte, int, uint, *unpacking) int32                                 { return 0 }
func extremesAVX2(*[2][4]int64, []int64, int64)                                       {}
func gatherWords[T any](*[64]T, uint64, []T, []int32)                                 {}
func addDigitsAVX2(*[64]uint16, uint64, []int32, int)                                 {}
func membersAVX2([]uint64, []int32, []uint64)                                         {}
func truthsAVX2([]uint64, []bool)                                                     {}
func depositBMI2(_, _ uint64) uint64                                                  { return 0 }
func pickAVX2(_, _ []int32, _, _ uint64, _ int32, _ *[256][Lanes]uint8) uint64        { return 0 }
func compactAVX2([]byte, *[64 * 8]byte, uint64, *[256][Lanes]uint8)                   {}
func prefetchLines([]byte)                                                            {}
func findKeysAVX2([]int32, []byte, []int32, int, []Key, *[8]uint32) (count, size int) { return 0, 0 }
func splitAVX2([]string, []byte, int) (whole, ascii bool)                             { return false, false }
