package readtest

import (
	"context"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// ReadSlices is [Read] for an input that is cut as for so many shards. It reads one slice after another.
func ReadSlices(config engine.Config, slices int, fields []spec.Field, open func(*engine.Run) format.Reader) Outcome {
	return read(fields, open, func(build func(*engine.Run) engine.Phase) *report.Run {
		run := pipelineOf(build).Start(context.Background(), config)
		work := &splitOnly{files: run.FixInputs(), marks: make([]map[int]exchange.Mark, slices)}
		run.Join(work)
		for slice := range slices {
			work.marks[slice] = run.Split(slice)
		}
		for run.Next() {
		}
		return run.Finish()
	})
}

// splitOnly is the work of shards that have split the input, and read none of it.
type splitOnly struct {
	exchange.Work
	files map[int][]storage.Object
	marks []map[int]exchange.Mark
}

func (w *splitOnly) Shards() int                         { return len(w.marks) }
func (w *splitOnly) Mark(phase, slice int) exchange.Mark { return w.marks[slice][phase] }
func (w *splitOnly) Tally(_, _ int) *exchange.Tally      { return nil }

func (w *splitOnly) Files(phase int) ([]storage.Object, bool) {
	files, fixed := w.files[phase]
	return files, fixed
}
