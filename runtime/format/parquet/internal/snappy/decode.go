// Package snappy decodes Snappy's blocks. Those of columns are mostly literals and copies of a few bytes, in no order
// that a processor could predict, so the kernel takes either with the same instructions.
package snappy

import (
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/s2"
)

// Slack is the capacity that the kernel needs past the end of its input and of its output.
const Slack = 192

// ErrDamaged is the error for a block that is not Snappy, or not of the size that it should be.
var ErrDamaged = errors.New("it is not Snappy, or not of the size stated")

// Decode fills dst exactly. It may overwrite the [Slack] that follows it.
func Decode(dst, src []byte) error {
	size, header := binary.Uvarint(src)
	if header <= 0 || header > binary.MaxVarintLen32 || size != uint64(len(dst)) || !decode(dst, src, header) {
		return ErrDamaged
	}
	return nil
}

func decodePortable(dst, src []byte) bool {
	_, err := s2.Decode(dst, src)
	return err == nil
}
