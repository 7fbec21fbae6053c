package readtest

import (
	"context"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/shard"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// ReadSlices is [Read] for an input that is cut as for so many shards. It reads one slice after another.
func ReadSlices(config engine.Config, slices int, fields []spec.Field, open func(*engine.Run) format.Reader) Outcome {
	return read(fields, open, func(build func(*engine.Run) engine.Phase) *report.Run {
		run := pipelineOf(build).Start(context.Background(), config)
		work := &splitOnly{files: shard.FixInputs(run), marks: make([]map[int]exchange.Mark, slices)}
		process := shard.Join(run, work)
		for slice := range slices {
			work.marks[slice] = process.Split(slice)
		}
		for run.Next() {
		}
		return run.Finish()
	})
}

// splitOnly is the work of shards that have split the input, and read none of it.
type splitOnly struct {
	shard.Work
	files map[int][]storage.Object
	marks []map[int]exchange.Mark
}

func (w *splitOnly) Shards() int                         { return len(w.marks) }
func (w *splitOnly) Mark(phase, slice int) exchange.Mark { return w.marks[slice][phase] }
func (w *splitOnly) Scanned(_, _ int) *shard.Scanned     { return nil }

func (w *splitOnly) Files(phase int) ([]storage.Object, bool) {
	files, fixed := w.files[phase]
	return files, fixed
}
