package outputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// bucketSite is the [site] of a dataset in a bucket. Its parts are staged as uploads that are not completed yet, so it
// has no staging folder to look after.
type bucketSite struct {
	ctx  context.Context
	root string
	// version is that of the record which was last read.
	version string
}

const (
	requestsAtOnce = 16
	// A bucket has no locks. So a record gets this long to go away, before its writer is taken for dead.
	recordPatience = 3 * time.Second
	recordPause    = 100 * time.Millisecond
)

func (*bucketSite) open(string, bool) error       { return nil }
func (*bucketSite) close()                        {}
func (*bucketSite) stagedPath(_, _ string) string { return "" }
func (*bucketSite) sync(string)                   {}
func (*bucketSite) promise(_, _ string) error     { return nil }
func (*bucketSite) forget(string)                 {}
func (*bucketSite) sweep(string)                  {}
func (*bucketSite) sweepPromised(string)          {}
func (*bucketSite) ready(*Publication) error      { return nil }

// each makes some requests, several at once, and returns the error of the first that has one.
func (s *bucketSite) each(count int, request func(bucket storage.Bucket, i int) error) error {
	bucket, err := storage.From(s.ctx)
	if err != nil {
		return failure(s.root, err)
	}
	errs := make([]error, count)
	var next atomic.Int64
	var all sync.WaitGroup
	for range min(count, requestsAtOnce) {
		all.Go(func() {
			for i := int(next.Add(1) - 1); i < count; i = int(next.Add(1) - 1) {
				if errs[i] = request(bucket, i); errs[i] != nil {
					next.Store(int64(count))
				}
			}
		})
	}
	all.Wait()
	return cmp.Or(errs...)
}

func (s *bucketSite) discard(_ string, parts []PartFile) {
	_ = s.each(len(parts), func(bucket storage.Bucket, i int) error {
		bucket.Abandon(s.ctx, s.root+parts[i].Name, parts[i].Staged)
		return nil
	})
}

func (s *bucketSite) lock() (release func(), err error) {
	release = func() {}
	bucket, err := storage.From(s.ctx)
	if err != nil {
		return release, failure(s.root, err)
	}
	// A fault ends the wait too, since whoever reads the record meets it again.
	hasRecord := func() bool {
		_, err := bucket.Stat(s.ctx, s.root+inputs.RecordName)
		return err == nil
	}
	for deadline := time.Now().Add(recordPatience); time.Now().Before(deadline) && hasRecord(); {
		time.Sleep(recordPause)
	}
	return release, nil
}

func (s *bucketSite) record(_ string, text []byte) error {
	bucket, err := storage.From(s.ctx)
	if err != nil {
		return err
	}
	err = bucket.PutOver(s.ctx, s.root+inputs.RecordName, text, "")
	if errors.Is(err, storage.ErrChanged) {
		_, _ = s.lock() // another run has got in first, and is likely to be alive
	}
	return err
}

func (s *bucketSite) readRecord() ([]byte, error) {
	bucket, err := storage.From(s.ctx)
	if err != nil {
		return nil, err
	}
	for {
		record, err := bucket.Stat(s.ctx, s.root+inputs.RecordName)
		if err != nil {
			return nil, err
		}
		text := make([]byte, record.Size)
		if err := bucket.ReadVersion(s.ctx, record, text, 0); !errors.Is(err, storage.ErrChanged) {
			s.version = record.Version
			return text, err
		}
	}
}

func (s *bucketSite) place(p *Publication) (bool, error) {
	var begun atomic.Bool
	err := s.each(len(p.Parts), func(bucket storage.Bucket, i int) error {
		target := s.root + p.Parts[i].Name
		err := bucket.Complete(s.ctx, target, p.Parts[i].Staged, nil)
		if err == nil || errors.Is(err, storage.ErrUnsure) {
			begun.Store(true)
		}
		return failure(target, err)
	})
	return begun.Load(), err
}

// remove looks at the record before each request. Once that has gone, the run that took this one for dead has removed
// the same files, and may have published its own under their names.
func (s *bucketSite) remove(names []string) error {
	return s.each(len(names), func(bucket storage.Bucket, i int) error {
		switch record, err := bucket.Stat(s.ctx, s.root+inputs.RecordName); {
		case errors.Is(err, fs.ErrNotExist), err == nil && record.Version != s.version:
			return nil
		case err != nil:
			return failure(s.root, err)
		}
		if err := bucket.Remove(s.ctx, s.root+names[i]); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot remove %s: %w", s.root+names[i], withoutPath(err))
		}
		return nil
	})
}
