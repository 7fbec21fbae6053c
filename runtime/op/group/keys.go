package group

import (
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// blockKeys numbers the keys of a block, so that the table need be searched for each only once. A key may get several
// numbers, where that is quicker than finding out.
//
// For each row, the loop adds a key to Keys and calls Find. Where it has a code for the key, it asks Coded first.
type blockKeys struct {
	Keys     hashed.Keys
	distinct hashed.Distinct
	// asked counts the block's searches. If many were for a new key, there are none for some blocks.
	asked, resting int
	// mergesRuns still gives neighbours with one key one number then. That pays only where it saves a whole row.
	mergesRuns bool
	// byCode holds the number of each code's key, plus one; codes lists those that are set.
	byCode [spec.MostCodes]int32
	codes  []uint16
}

func (k *blockKeys) reset() {
	const fewRows, restingBlocks = 64, 16
	switch {
	case k.resting > 0:
		k.resting--
	case k.asked > fewRows && k.Keys.Len() > k.asked/5:
		k.resting = restingBlocks
	}
	for _, code := range k.codes {
		k.byCode[code] = 0
	}
	k.asked, k.codes = 0, k.codes[:0]
	k.distinct.Reset()
	k.Keys.Reset()
}

// Find returns the number of the key that was added last.
func (k *blockKeys) Find() (key int) {
	k.asked++
	switch {
	case k.resting == 0:
		return k.distinct.Merge(&k.Keys)
	case k.mergesRuns:
		return k.Keys.MergeRun()
	}
	return k.Keys.Len() - 1
}

// Coded returns the number that FindCoded has given for a code in this block, or -1.
func (k *blockKeys) Coded(code uint16) (key int) { return int(k.byCode[code%spec.MostCodes]) - 1 }

// FindCoded is Find for a key that has a code, or 0.
func (k *blockKeys) FindCoded(code uint16) (key int) {
	if code == 0 {
		return k.Find()
	}
	key = k.Keys.Len() - 1
	k.byCode[code], k.codes = int32(key+1), append(k.codes, code)
	return key
}
