//go:build !race

package spill

import "syscall"

const hugePage = 2 << 20

// The calls below only save time or room, so their errors are ignored.

// mapZeroed returns at least size bytes, or nil.
func mapZeroed(size int) []byte {
	if size >= hugePage {
		size = (size + hugePage - 1) &^ (hugePage - 1) // the kernel then aligns the mapping
	}
	mapping, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		PreferHugePages(mapping)
	}
	return mapping
}

// PreferHugePages makes a large buffer that has not been touched quicker to fill, and to read out of order.
func PreferHugePages(buffer []byte) {
	if cap(buffer) >= hugePage {
		_ = syscall.Madvise(buffer[:cap(buffer)], syscall.MADV_HUGEPAGE)
	}
}

func unmap(mapping []byte) { _ = syscall.Munmap(mapping) }
