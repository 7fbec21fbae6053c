package parquet

import (
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
)

const (
	maxJobs = 8
	// A writer's share of the pool earns it a job for each jobMemory, which is a few times what a job takes, and one
	// for half of that.
	jobMemory = 128 << 20
	// These bound the columns that a job holds at once.
	backgroundVectors = 32 << 20
	frugalVectors     = 4 << 20
)

// jobs encodes a writer's row groups, and writes them in the order in which they were cut. Given the memory, it
// encodes several at once, in the background.
type jobs struct {
	run    *engine.Run
	common *common
	ring   []job
	oldest int
}

// common is what the Parquet writers of a run share.
type common struct {
	writers int64
	// Those that have no memory for jobs of their own take turns at one.
	turn   sync.Mutex
	frugal job
}

type job struct {
	background bool
	encoder    *pages.Encoder
	document   *document
	records    []byte
	// done is nil unless the row group is being encoded, or waits to be written.
	done chan error
}

func newJobs(run *engine.Run) *jobs {
	s := &jobs{run: run, common: engine.Shared[common](run)}
	s.common.writers++
	return s
}

// open comes once every writer of the run is known.
func (s *jobs) open() {
	share := s.run.Pool.Limit() / s.common.writers
	if share < jobMemory/2 {
		return
	}
	s.ring = make([]job, max(1, min(int64(s.run.Threads), share/jobMemory, maxJobs)))
	for i := range s.ring {
		s.ring[i] = job{background: true, encoder: pages.NewEncoder(backgroundVectors)}
	}
}

// vacant returns the oldest job, once its row group is written. Unless it fails, started must follow.
func (s *jobs) vacant() (*job, error) {
	if s.ring == nil {
		s.common.turn.Lock()
		j := &s.common.frugal
		if j.encoder == nil {
			j.encoder = pages.NewEncoder(frugalVectors)
		}
		return j, nil
	}
	j := &s.ring[s.oldest]
	s.oldest = (s.oldest + 1) % len(s.ring)
	if j.done == nil {
		return j, nil
	}
	err := <-j.done
	if j.done = nil; err == nil {
		err = j.document.pages.Write(j.encoder)
	}
	if err == nil {
		err = j.document.file.Suspend()
	}
	return j, err
}

func (j *job) start(schema *pages.Schema, d *document, rows int) error {
	if j.background {
		j.document, j.done = d, make(chan error, 1)
		go func() { j.done <- j.encoder.Encode(schema, j.records, rows) }()
		return nil
	}
	if err := d.pages.Stream(j.encoder, j.records, rows); err != nil {
		return err
	}
	return d.file.Suspend()
}

func (s *jobs) started(j *job) {
	if !j.background {
		s.common.turn.Unlock()
	}
}

// drain writes every row group, and lets go of the memory.
func (s *jobs) drain() error {
	for range max(len(s.ring), 1) {
		j, err := s.vacant()
		if err != nil {
			return err
		}
		*j = job{background: j.background}
		s.started(j)
	}
	return nil
}
