//go:build !race

package spill

import "golang.org/x/sys/unix"

const hugePage = 2 << 20

// The calls below only save time or room, so their errors are ignored.

// mapZeroed returns at least size bytes, or nil.
func mapZeroed(size int) []byte {
	mapping, err := unix.Mmap(-1, 0, mappedSize(size), unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		PreferHugePages(mapping)
	}
	return mapping
}

func mappedSize(size int) int {
	if size >= hugePage {
		return (size + hugePage - 1) &^ (hugePage - 1) // the kernel then aligns the mapping
	}
	return size
}

// remap lengthens a mapping of huge pages to at least size bytes, or returns nil. It may move, but is not copied.
func remap(mapping []byte, size int) []byte {
	if len(mapping) < hugePage || size < len(mapping) {
		return nil
	}
	longer, _ := unix.Mremap(mapping, mappedSize(size), unix.MREMAP_MAYMOVE)
	return longer
}

// PreferHugePages makes a large buffer that has not been touched quicker to fill, and to read out of order.
func PreferHugePages(buffer []byte) {
	if cap(buffer) >= hugePage {
		_ = unix.Madvise(buffer[:cap(buffer)], unix.MADV_HUGEPAGE)
	}
}

func unmap(mapping []byte) { _ = unix.Munmap(mapping) }
