package engine

import (
	"cmp"
	"errors"
	"sync"
)

var errPanicked = errors.New("a thread has met an internal error")

// InParallel calls a function on so many threads, for work between phases. It returns the first error.
func (r *Run) InParallel(threads int, work func(thread int) error) error {
	if threads == 1 {
		return work(0)
	}
	errs := make([]error, threads)
	var all sync.WaitGroup
	for thread := range threads {
		all.Go(func() {
			defer r.EndOnPanic()
			errs[thread] = errPanicked
			errs[thread] = work(thread)
		})
	}
	all.Wait()
	return cmp.Or(errs...)
}
