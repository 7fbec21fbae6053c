package group

import (
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// blockKeys numbers the keys of a block. Where the loop has a code for a key, it asks Coded first.
type blockKeys struct {
	hashed.Distinct
	// byCode holds the number of each code's key, plus one; codes lists those that are set.
	byCode [spec.MostCodes]int32
	codes  []uint16
}

func (k *blockKeys) reset() {
	for _, code := range k.codes {
		k.byCode[code] = 0
	}
	k.codes = k.codes[:0]
	k.Reset()
}

// Coded returns the number that Remember has been given for a code in this block, or -1.
func (k *blockKeys) Coded(code uint16) (key int) { return int(k.byCode[code%spec.MostCodes]) - 1 }

// Remember notes the number of a code's key. The code 0 stands for none.
func (k *blockKeys) Remember(code uint16, key int) {
	if code != 0 {
		k.byCode[code], k.codes = int32(key+1), append(k.codes, code)
	}
}
