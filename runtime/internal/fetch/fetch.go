// Package fetch asks the processor to bring memory into its cache, and does not wait for it. So the misses overlap,
// with each other and with the work that follows. Nothing here has any other effect.
package fetch

import "unsafe"

// Bytes fetches all of a slice.
func Bytes(data []byte) {
	if len(data) > 0 {
		stretch(unsafe.Pointer(&data[0]), len(data))
	}
}

// Each fetches, from each of some indexes of a slice, up to so many elements, of which only the first need exist.
func Each[T any](items []T, indexes []uint32, count int) {
	if len(items) > 0 {
		size := unsafe.Sizeof(items[0])
		indexed(unsafe.Pointer(&items[0]), size, size*uintptr(count)-1, indexes)
	}
}

// At fetches the first bytes at each of some addresses.
func At(addresses []*byte) { pointed(addresses) }

// EachToChange is Each for single elements that are about to be written. It takes them from the other processors.
func EachToChange[T any](items []T, indexes []uint32) {
	if len(items) > 0 {
		size := unsafe.Sizeof(items[0])
		indexedToChange(unsafe.Pointer(&items[0]), size, size-1, indexes)
	}
}
