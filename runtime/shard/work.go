package shard

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// requestsAtOnce is how many small files are read or removed at a time.
const requestsAtOnce = 16

// work is the [Work] of an attempt.
type work struct {
	*attempt
	// manifests holds those of each earlier round, by shard.
	manifests map[string][]*manifest

	claiming sync.Once
	claimed  bool
	claimErr error
}

// loadWork reads the manifests of the earlier rounds. It waits for none.
func (a *attempt) loadWork() (*work, error) {
	w := &work{attempt: a, manifests: map[string][]*manifest{}}
	rounds := a.pipeline.Sharding.Rounds()
	for _, round := range rounds[:slices.Index(rounds, a.Round)] {
		manifests, errs := make([]*manifest, a.Shards), make([]error, a.Shards)
		inParallel(len(manifests), func(shard int) {
			m, err := a.manifest(round, shard)
			if errors.Is(err, fs.ErrNotExist) {
				const problem = "is missing; run %s to its end first"
				err = a.damage(manifestName(round, shard), problem, a.describe(round, shard))
			} else if err == nil && a.Round == spec.MergeRound {
				m.keepOnly(a.Shard)
			}
			manifests[shard], errs[shard] = m, err
		})
		if err := cmp.Or(errs...); err != nil {
			return nil, err
		}
		w.manifests[round] = manifests
	}
	return w, nil
}

func inParallel(n int, do func(i int)) {
	var wg sync.WaitGroup
	for first := range min(n, requestsAtOnce) {
		wg.Go(func() {
			for i := first; i < n; i += requestsAtOnce {
				do(i)
			}
		})
	}
	wg.Wait()
}

func (w *work) Shards() int { return w.Task.Shards }

func (w *work) Files(phase int) ([]storage.Object, bool) {
	files, fixed := w.inputs[phase]
	return files, fixed
}

func (w *work) Mark(phase, slice int) exchange.Mark {
	return w.manifests[spec.SplitRound][slice].Marks[phase]
}

// scanOf returns the manifest that accounts for a slice, or nil.
func (w *work) scanOf(phase, slice int) *manifest {
	for _, manifests := range w.manifests {
		if m := manifests[slice]; m.Scanned[phase] != nil {
			return m
		}
	}
	return nil
}

func (w *work) Scanned(phase, slice int) *Scanned {
	if m := w.scanOf(phase, slice); m != nil {
		return m.Scanned[phase]
	}
	return nil
}

func (w *work) Inbox(phase, target, slice int) exchange.Inbox {
	in, _ := w.inbox(w.scanOf(phase, slice), phase, target)
	return in
}

func (w *work) Merged(phase, target int) (merged []exchange.Inbox) {
	for _, m := range w.manifests[spec.MergeRound] {
		in, shipped := w.inbox(m, phase, target)
		if !shipped {
			return nil
		}
		merged = append(merged, in)
	}
	return merged
}

func (w *work) inbox(m *manifest, phase, target int) (_ exchange.Inbox, shipped bool) {
	i := slices.IndexFunc(m.Shipments, func(s exchange.Shipment) bool { return s.Phase == phase && s.Target == target })
	if i < 0 {
		return exchange.Inbox{}, false
	}
	read := func(data []byte, offset int64) error {
		err := w.store.Read(w.ctx, w.root+m.Data, data, offset)
		cutShort := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if !storage.IsTransient(err) && (errors.Is(err, fs.ErrNotExist) || cutShort) {
			return w.damage(m.Data, "is missing or cut short; run all the phases again, with a new --run-id")
		}
		return err
	}
	return exchange.Inbox{Name: w.root + m.Data, Read: read, Extents: m.Shipments[i].Extents}, true
}
