package runs

import (
	"cmp"
	"slices"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// The sizes of a stage. The first are small, so that a small sort stays small.
const (
	firstStageBytes = 32 << 10
	mostStageBytes  = 8 << 20
	// sortingBytes is what a record needs beside itself while it is sorted.
	sortingBytes = 40
)

// Sorter sorts any number of records. It gathers them in stages, sorts each into a run, and merges the runs.
// It is filled by Commit, Add and Adopt, but by only one of them at a time.
type Sorter struct {
	space     *spill.Space
	turnstile engine.Turnstile
	// stageBytes is the size of the next stage, and grows to mostBytes.
	stageBytes, mostBytes int
	filling               *stage
	one                   Records
	background            sync.WaitGroup

	mu   sync.Mutex
	idle []*stage
	runs []*sortedRun
	err  error
}

type stage struct {
	Records
	batch Batch
	// sorting is the memory that is booked for the batch.
	sorting int64
}

// NewSorter returns an empty sorter.
func NewSorter(run *engine.Run) *Sorter {
	share := int(min(run.Pool.Limit()/int64(16*(run.Threads+1)), mostStageBytes))
	s := &Sorter{space: spill.New(run, run.Pool.Limit()), stageBytes: firstStageBytes, mostBytes: max(share, firstStageBytes)}
	run.Cleanup(s.background.Wait)
	return s
}

// Commit adds a block's records after those of the blocks before it. It is called in every block's commit.
func (s *Sorter) Commit(b *engine.Block, records *Records) error {
	if len(records.data) > mostBytes {
		return errTooLarge
	}
	b.Enter(&s.turnstile)
	if sort := s.gather(records); sort != nil {
		b.Later(sort)
	}
	b.Leave(&s.turnstile)
	return nil
}

// Add adds a copy of one record. Full stages are sorted in the background.
func (s *Sorter) Add(key, value []byte) error {
	if len(key)+len(value) > mostBytes-longHeaderSize {
		return errTooLarge
	}
	s.one.Reset()
	s.one.Add(key, value)
	sort := s.gather(&s.one)
	if sort == nil {
		return nil
	}
	if s.background.Wait(); s.err != nil {
		return s.err
	}
	s.background.Go(func() { s.err = sort() })
	return s.space.Run.Context.Err()
}

// gather copies records to the stage. If they need a new one, it returns the work of sorting the old.
func (s *Sorter) gather(records *Records) (sort func() error) {
	if records.count == 0 {
		return nil
	}
	st := s.filling
	if st == nil || len(st.data)+len(records.data) > cap(st.data) || (st.count+records.count)*sortingBytes > s.mostBytes {
		sort = s.seal()
		st = s.newStage(len(records.data))
		s.filling = st
	}
	st.data = append(st.data, records.data...)
	st.count += records.count
	return sort
}

func (s *Sorter) newStage(need int) *stage {
	var st *stage
	s.mu.Lock()
	if last := len(s.idle) - 1; last >= 0 {
		st, s.idle = s.idle[last], s.idle[:last]
	}
	s.mu.Unlock()
	if st == nil {
		st = new(stage)
	}
	if size := max(s.stageBytes, need); cap(st.data) < size {
		spill.Free(s.space, st.data)
		st.data = spill.Make[byte](s.space, size)
	}
	s.stageBytes = min(8*s.stageBytes, s.mostBytes)
	st.Reset()
	return st
}

// seal gives the current stage, if any, its place among the runs, and returns the work of sorting it.
func (s *Sorter) seal() (sort func() error) {
	st := s.filling
	if st == nil {
		return nil
	}
	s.filling = nil
	s.mu.Lock()
	defer s.mu.Unlock()
	rank := len(s.runs)
	s.runs = append(s.runs, nil)
	return func() error {
		run, err := st.sort(s.space)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.runs[rank], s.idle = run, append(s.idle, st)
		return err
	}
}

func (st *stage) sort(space *spill.Space) (*sortedRun, error) {
	if need := int64(st.count) * sortingBytes; need > st.sorting {
		space.Force(need - st.sorting)
		st.sorting = need
	}
	b := &st.batch
	b.pieces, b.count = append(b.pieces[:0], st.data), st.count
	b.arrange()
	w := newWriter(space, framedSize(len(st.data), st.count))
	for i := range b.count {
		if i%warmRecords == 0 {
			b.warm(i)
		}
		if err := w.add(b.record(i)); err != nil {
			return nil, err
		}
	}
	return w.finish()
}

// Empty reports whether no record has been added.
func (s *Sorter) Empty() bool { return s.filling == nil && len(s.runs) == 0 }

// Finish ends the input, and returns the records in order. They last until Close.
func (s *Sorter) Finish() (*Merger, error) {
	var err error
	if sort := s.seal(); sort != nil {
		err = sort()
	}
	s.background.Wait()
	if err = cmp.Or(err, s.err); err != nil {
		return nil, err
	}
	for _, st := range s.idle {
		spill.Free(s.space, st.data)
		s.space.Force(-st.sorting)
	}
	s.idle = nil
	if err := s.makeWay(); err != nil {
		return nil, err
	}
	return merge(s.space, s.runs)
}

// makeWay frees most of the pool if the sort has not fitted in it: the merge and the next steps have more use for it.
func (s *Sorter) makeWay() error {
	if !slices.ContainsFunc(s.runs, (*sortedRun).spilled) {
		return nil
	}
	room := s.space.Run.Pool.Limit() / 4
	for _, r := range s.runs {
		if room -= r.resident(); room < 0 {
			if err := r.evict(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close frees the sorter's memory and its file.
func (s *Sorter) Close() {
	s.background.Wait()
	s.filling, s.idle, s.runs = nil, nil, nil
	s.space.Close()
}
