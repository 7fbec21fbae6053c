//go:build !purego

package fetch

import "unsafe"

//go:noescape
func stretch(start unsafe.Pointer, size int)

//go:noescape
func indexed(base unsafe.Pointer, stride, last uintptr, indexes []uint32)

//go:noescape
func indexedToChange(base unsafe.Pointer, stride, last uintptr, indexes []uint32)

//go:noescape
func pointed(addresses []*byte)
