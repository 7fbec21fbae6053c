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
