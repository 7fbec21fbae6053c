package group

import "github.com/sluice-etl/sluice/runtime/engine"

// Folder is a [Writer] whose loop folds each row itself, into a state that belongs to the block. Only those states are
// merged into the group's, so its Def must come from [OfStates]. The states must refer to no memory.
//
// For each row, the loop calls State where it would call Next.
type Folder[S any] struct{ Writer[S, S] }

// OfStates completes a Def that has only the functions of states, so that it takes states for its rows.
func OfStates[S any](def Def[S, S]) Def[S, S] {
	def.Fold, def.EncodeArgs, def.DecodeArgs = def.Merge, def.EncodeState, def.DecodeState
	return def
}

// NewFolder returns a worker's handle for adding rows.
func NewFolder[S any](g *Group[S, S], b *engine.Block) *Folder[S] {
	f := new(Folder[S])
	f.attach(g, b)
	f.MergesRuns = true
	return f
}

// State returns that of a key. The pointer is good until the next call.
func (f *Folder[S]) State(key int) *S {
	if key == len(f.args) {
		f.args = append(f.args, *new(S))
	}
	return &f.args[key]
}
