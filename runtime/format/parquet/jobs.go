package parquet

import (
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
)

const (
	maxJobs = 8
	// A writer gets a job for each jobMemory of its share of the pool, and its first for half of that. It is a few
	// times what a job takes.
	jobMemory = 128 << 20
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
	shared job
}

type job struct {
	background bool
	encoder    *pages.Encoder
	document   *document
	parts      []byte
	// done is nil unless the row group is being encoded, or waits to be written.
	done chan error
}

func newJobs(run *engine.Run) *jobs {
	s := &jobs{run: run, common: engine.Shared[common](run)}
	s.common.writers++
	return s
}

// open must be called once every writer of the run is known.
func (s *jobs) open() {
	share := s.run.Pool.Limit() / s.common.writers
	if share < jobMemory/2 {
		return
	}
	s.ring = make([]job, max(1, min(int64(s.run.Threads), share/jobMemory, maxJobs)))
	for i := range s.ring {
		s.ring[i] = job{background: true, encoder: new(pages.Encoder)}
	}
}

// acquire returns the oldest job, once its row group is written. Unless it fails, release must follow.
func (s *jobs) acquire() (*job, error) {
	if s.ring == nil {
		s.common.turn.Lock()
		j := &s.common.shared
		if j.encoder == nil {
			j.encoder = new(pages.Encoder)
		}
		return j, nil
	}
	j := &s.ring[s.oldest]
	s.oldest = (s.oldest + 1) % len(s.ring)
	if j.done == nil {
		return j, nil
	}
	err := <-j.done
	j.done = nil
	if err == nil {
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
		go func() { j.done <- j.encoder.Encode(schema, j.parts, rows) }()
		return nil
	}
	if err := d.pages.Stream(j.encoder, j.parts, rows); err != nil {
		return err
	}
	return d.file.Suspend()
}

func (s *jobs) release(j *job) {
	if !j.background {
		s.common.turn.Unlock()
	}
}

// drain writes every row group, and lets go of the memory.
func (s *jobs) drain() error {
	for range max(len(s.ring), 1) {
		j, err := s.acquire()
		if err != nil {
			return err
		}
		*j = job{background: j.background}
		s.release(j)
	}
	return nil
}
