package group

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
)

// Folder is a [Writer] whose loop folds each row itself, into a state that belongs to the block. Only those states are
// merged into the group's, so its Def must come from [OfStates]. The states must refer to no memory.
//
// For each row, the loop adds a key to Keys and calls State. Where it has a code for the key, it asks Coded first.
type Folder[S any] struct {
	*Writer[S, S]
	distinct hashed.Distinct
	// asked counts the block's calls of State. If most had a key of their own, the search rests for some blocks.
	asked, resting int
	// byCode holds the index of each code's state, plus one; codes lists those that are set.
	byCode [format.MostCodes]int32
	codes  []uint16
}

const restingBlocks = 16

// OfStates completes a Def that has only the functions of states, so that it takes states for its rows.
func OfStates[S any](def Def[S, S]) Def[S, S] {
	def.Fold, def.EncodeArgs, def.DecodeArgs = def.Merge, def.EncodeState, def.DecodeState
	return def
}

// NewFolder returns a worker's handle for adding rows.
func NewFolder[S any](g *Group[S, S], b *engine.Block) *Folder[S] {
	f := new(Folder[S])
	b.OnReset(f.reset) // which comes before that of the writer
	f.Writer = g.Writer(b)
	return f
}

func (f *Folder[S]) reset() {
	const fewRows = 64
	switch {
	case f.resting > 0:
		f.resting--
	case f.asked > fewRows && len(f.args) > f.asked-f.asked/4:
		f.resting = restingBlocks
	}
	f.asked = 0
	f.distinct.Reset()
	for _, code := range f.codes {
		f.byCode[code] = 0
	}
	f.codes = f.codes[:0]
}

// State returns that of the key which was added last. The pointer is good until the next call.
func (f *Folder[S]) State() *S { return &f.args[f.find()] }

func (f *Folder[S]) find() (at int) {
	f.asked++
	if f.resting > 0 {
		at = f.Keys.MergeRun()
	} else {
		at = f.distinct.Merge(&f.Keys)
	}
	if at == len(f.args) {
		*engine.Extend(&f.args) = *new(S)
	}
	return at
}

// Coded returns the state that [Folder.StateOf] has given for a code in this block, or nil.
func (f *Folder[S]) Coded(code uint16) *S {
	if at := f.byCode[code%format.MostCodes]; at != 0 {
		return &f.args[at-1]
	}
	return nil
}

// StateOf is State for a key that has a code, or 0.
func (f *Folder[S]) StateOf(code uint16) *S {
	at := f.find()
	if code != 0 {
		f.byCode[code], f.codes = int32(at+1), append(f.codes, code)
	}
	return &f.args[at]
}
