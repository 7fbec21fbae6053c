package runs

import (
	"cmp"
	"slices"
	"sync"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// merge returns a merger of the runs. While they are too many to read at once, it first joins neighbours.
func merge(space *spill.Space, runs []*sortedRun) (*Merger, error) {
	run := space.Run
	budget := max(run.Pool.Limit()/4, 8*readBytes)
	for len(runs) > 2 {
		var need int64
		for _, r := range runs {
			need += int64(max(readBytes, r.largestFrame))
		}
		if need <= budget {
			break
		}
		// The fewest neighbours that end the passes, if the buffers for so many fit.
		atOnce := int(max(budget*int64(len(runs))/need, 2))
		width := min((len(runs)+atOnce-1)/atOnce, atOnce)
		var err error
		if runs, err = joinAll(space, slices.Collect(slices.Chunk(runs, max(width, 2))), min(run.Threads, atOnce/width)); err != nil {
			return nil, err
		}
	}
	return newMerger(run, runs), nil
}

func joinAll(space *spill.Space, groups [][]*sortedRun, workers int) ([]*sortedRun, error) {
	joined, errs := make([]*sortedRun, len(groups)), make([]error, workers)
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			for i := worker; i < len(groups) && errs[worker] == nil; i += workers {
				joined[i], errs[worker] = join(space, groups[i])
			}
		})
	}
	wg.Wait()
	return joined, cmp.Or(errs...)
}

func join(space *spill.Space, runs []*sortedRun) (*sortedRun, error) {
	if len(runs) == 1 {
		return runs[0], nil
	}
	extentBytes := mostExtentBytes
	if slices.ContainsFunc(runs, (*sortedRun).spilled) {
		extentBytes = 0
	}
	w := newWriter(space, extentBytes)
	if err := newMerger(space.Run, runs).eachRecord(w.add); err != nil {
		return nil, err
	}
	for _, r := range runs {
		r.free()
	}
	return w.finish()
}
