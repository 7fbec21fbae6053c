package pages

import (
	"unsafe"

	"github.com/sluice-etl/sluice/runtime/value"
)

// number is a value that holds no pointer, so that any bytes are one.
type number interface{ int64 | float64 | value.Int128 }

// memoryOf returns the bytes in which some numbers are held.
func memoryOf[T number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

// unalignedIn returns the numbers that some bytes hold. The processor must be able to load one from any address.
func unalignedIn[T int64 | float64](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/8)
}

// endsOf returns the first and the last eight bytes of a number.
func endsOf[T number](v *T) (first, last uint64) {
	return *(*uint64)(unsafe.Pointer(v)), *(*uint64)(unsafe.Add(unsafe.Pointer(v), unsafe.Sizeof(*v)-8))
}
