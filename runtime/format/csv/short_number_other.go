//go:build !amd64 || purego

package csv

// readShortNumbers reads none, which leaves each to the parsers of package value.
func readShortNumbers(strip, []row, *shortNumber, *ints) (read uint64) { return 0 }
