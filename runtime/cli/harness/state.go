package harness

import (
	"errors"
	"io/fs"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/inline"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/state"
)

// GivenSuffix makes, of the name of a state's folder, that of the file which holds what a case gives its steps.
const GivenSuffix = ".json"

// NewState returns a state in a folder of the case's own.
func NewState(run *engine.Run, options spec.State, folder string) *state.Keeper {
	keeper := state.New(run, options, state.InFolder(run, spec.Escape(inFolder(run, folder))))
	var given map[string]spec.GivenState
	if err := readJSON(inFolder(run, folder+GivenSuffix), &given); err != nil && !errors.Is(err, fs.ErrNotExist) {
		run.Refuse(-1, err)
	}
	keeper.Assume(given)
	return keeper
}

// Reader gives the rows of a case. If it stands in for an incremental step, they are all that the source holds.
type Reader struct {
	*inline.Reader
	fields    []spec.Field
	watermark *state.Watermark
}

// Follow implements [state.Follower].
func (r *Reader) Follow(watermark *state.Watermark) ([]spec.Field, state.Source) {
	r.watermark = watermark
	return r.fields, state.Source{}
}

// Start implements [engine.Source].
func (r *Reader) Start() error {
	if err := r.Reader.Start(); err != nil || r.watermark == nil {
		return err
	}
	if _, err := r.watermark.Begin(nil, nil); err != nil {
		return err
	}
	var parsed format.Column
	return r.Keep(func(fields []cells.Field, row []cells.Cell) (bool, error) {
		stamp := int64(state.NoStamp)
		if by := r.watermark.By; fields[by].Parse(row[by].Text, &parsed) {
			stamp = parsed.Ints[0]
		}
		return r.watermark.Take(stamp, func() (key []byte) {
			for _, k := range r.watermark.Key {
				key = state.AppendKey(key, row[k].Text, row[k] == cells.Cell{})
			}
			return key
		})
	})
}
