//go:build !amd64 || purego

package strips

// readShortNumbers reads none, which leaves each to the parsers of package value.
func readShortNumbers(Strip, []Row, *shortNumber, *ints) (read uint64) { return 0 }

func readDigits(s Strip, rows, leave int, into *ints) uint64 {
	return readDigitsPortable(s, rows, leave, into)
}
