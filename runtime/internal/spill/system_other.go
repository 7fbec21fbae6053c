//go:build !linux || race

package spill

// Here all memory is on Go's heap, which is also the only memory that the race detector watches.

const hasHugePages = false

func mapZeroed(int) []byte { return nil }

func remap([]byte, int) []byte { return nil }

// PreferHugePages does nothing.
func PreferHugePages([]byte) {}

// Warm does nothing.
func Warm([]byte) {}

func unmap([]byte) {}
