// Package partition routes keys to partitions, by rules that are the same on every machine and in every release.
//
// A key of one whole number goes to abs(v) mod N. Any other key goes to its checksum mod N. The checksum is 32-bit
// FNV-1a over the default text of each value followed by a 0 byte (a null is the byte 0xFF), with its upper half
// folded onto the lower by XOR. Numbers are written without trailing zeros, and timestamps in UTC.
package partition

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/value"
)

const (
	prime = 16777619
	// Seed is the checksum of no values.
	Seed = 2166136261
)

// Add continues a checksum with a value's text.
func Add(sum int64, text string) int64 {
	h := uint32(sum)
	for i := range len(text) {
		h = (h ^ uint32(text[i])) * prime
	}
	return int64(h * prime)
}

// AddNull continues a checksum with a null.
func AddNull(sum int64) int64 { return int64((uint32(sum) ^ 0xFF) * prime) }

// Of returns the partition of a checksum.
func Of(sum, partitions int64) int64 {
	folded := sum ^ sum>>16
	if partitions&(partitions-1) == 0 { // a mask is much faster than a division
		return folded & (partitions - 1)
	}
	return int64(uint32(folded) % uint32(partitions))
}

// OfInt returns the partition of a whole number.
func OfInt(v, partitions int64) int64 {
	r := v % partitions
	return max(r, -r)
}

// OfNumber returns the partition of a decimal or a float by its text. A whole one goes where that int would.
func OfNumber(text string, partitions int64) int64 {
	text = Shortest(text)
	if strings.ContainsAny(text, ".e") {
		return Of(Add(Seed, text), partitions)
	}
	var remainder uint64
	for _, digit := range []byte(strings.TrimPrefix(text, "-")) {
		remainder = (remainder*10 + uint64(digit-'0')) % uint64(partitions)
	}
	return int64(remainder)
}

// Shortest drops what equal numbers may differ in: trailing zeros, and the sign of zero.
func Shortest(number string) string {
	if strings.Contains(number, ".") && !strings.Contains(number, "e") {
		number = strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	if number == "-0" {
		return "0"
	}
	return number
}

// Instant formats a timestamp in UTC.
func Instant(a *value.Arena, micros int64) string { return value.TimestampText(a, nil, micros) }
