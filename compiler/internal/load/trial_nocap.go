//go:build !linux || race

package load

// capMemory does nothing where the kernel has no such cap, or the race detector's own memory would pass it.
func capMemory() {}
