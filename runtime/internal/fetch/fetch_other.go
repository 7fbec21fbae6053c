//go:build !amd64 || purego

package fetch

import (
	"runtime"
	"unsafe"
)

// Loads stand in for the instructions. None waits for another, so their misses overlap too.

// stretch leaves memory that is read in order to the processor.
func stretch(unsafe.Pointer, int) {}

func indexed(base unsafe.Pointer, stride, _ uintptr, indexes []uint32) {
	var sum byte
	for _, index := range indexes {
		sum += *(*byte)(unsafe.Add(base, uintptr(index)*stride))
	}
	runtime.KeepAlive(sum)
}

func indexedToChange(base unsafe.Pointer, stride, last uintptr, indexes []uint32) {
	indexed(base, stride, last, indexes)
}

func pointed(addresses []*byte) {
	var sum byte
	for _, address := range addresses {
		sum += *address
	}
	runtime.KeepAlive(sum)
}
