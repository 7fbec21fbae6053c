//go:build !purego

package strips

import "golang.org/x/sys/cpu"

// readShortNumbers returns a bit for each row whose cell it has read. It may overwrite the others.
func readShortNumbers(s Strip, rows []Row, n *shortNumber, into *ints) (read uint64) {
	if !cpu.X86.HasAVX2 || len(rows) < 4 {
		return 0
	}
	return shortNumbersAVX2(&s, rows[:len(rows)&^3], n, into)
}

//go:noescape
func shortNumbersAVX2(s *Strip, rows []Row, n *shortNumber, into *ints) (read uint64)

func readDigits(s Strip, rows, leave int, into *ints) (read uint64) {
	if !cpu.X86.HasAVX2 {
		return readDigitsPortable(s, rows, leave, into)
	}
	return digitsAVX2(&s, rows, leave, into)
}

//go:noescape
func digitsAVX2(s *Strip, rows, leave int, into *ints) (read uint64)
