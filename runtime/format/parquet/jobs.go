package parquet

import (
	"cmp"
	"errors"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
)

const (
	maxJobs = 8
	// A writer gets a job for each jobMemory of its share of the pool, and its first for half of that. It is a few
	// times what a job and its encoders take.
	jobMemory      = 128 << 20
	encodersPerJob = 2
)

// jobs encodes a writer's row groups, and writes them in the order in which they were cut.
//
// It has no threads of its own, which would take the cores from workers that others wait for. Workers help between
// their blocks, a column at a time.
type jobs struct {
	run    *engine.Run
	common *common
	// room is how many row groups may be in the queue. If it is 0, each is written as it is cut.
	room int
	// helpers is the number of encoders.
	helpers int

	mu      sync.Mutex
	changed sync.Cond
	queue   []*job
	writing bool
	err     error
	// The jobs and the encoders that are not in use.
	spare    []*job
	encoders []*pages.Encoder
}

// common is what the Parquet writers of a run share.
type common struct {
	writers int64
	// Those that have no memory for jobs of their own take turns at one.
	turn    sync.Mutex
	shared  job
	encoder pages.Encoder
}

type job struct {
	document *document
	parts    []byte
	group    pages.Group
	// claimed and encoded count columns.
	claimed, encoded int
	// offered says that the memory of parts has been, since the group was written.
	offered bool
}

func newJobs(run *engine.Run) *jobs {
	s := &jobs{run: run, common: engine.Shared[common](run)}
	s.changed.L = &s.mu
	s.common.writers++
	return s
}

// open must be called once every writer of the run is known.
func (s *jobs) open() {
	share := s.run.Pool.Limit() / s.common.writers
	if share < jobMemory/2 {
		return
	}
	s.room = int(max(1, min(int64(s.run.Threads), share/jobMemory, maxJobs)))
	s.helpers = min(s.run.Threads, encodersPerJob*s.room)
	for range s.helpers {
		s.encoders = append(s.encoders, new(pages.Encoder))
	}
}

// add has a job filled with the next row group of a file. Only one goroutine may call it at a time.
func (s *jobs) add(d *document, fill func(*job) error) error {
	if s.room == 0 {
		return s.common.stream(d, fill)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue) == s.room && s.err == nil {
		if !s.step() {
			s.changed.Wait()
		}
	}
	if s.err != nil {
		return s.err
	}
	j := new(job)
	if last := len(s.spare) - 1; last >= 0 {
		j, s.spare = s.spare[last], s.spare[:last]
	}
	j.document, j.claimed, j.encoded, j.offered = d, 0, 0, false
	if s.unlocked(func() error { return fill(j) }); s.err == nil {
		s.queue = append(s.queue, j)
	}
	return s.err
}

func (c *common) stream(d *document, fill func(*job) error) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	if err := fill(&c.shared); err != nil {
		return err
	}
	if err := d.pages.Stream(&c.encoder, &c.shared.group); err != nil {
		return err
	}
	return d.file.Suspend()
}

// help does whatever no other worker is doing.
func (s *jobs) help() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil && s.step() {
	}
	return s.err
}

// step writes the oldest row group, or else encodes a column. It reports whether it could do either.
func (s *jobs) step() bool {
	for i, j := range s.queue {
		switch columns := j.group.Order; {
		case i == 0 && j.encoded == len(columns) && !s.writing:
			s.writing = true
			s.unlocked(func() error { return cmp.Or(j.document.pages.Write(&j.group), j.document.file.Suspend()) })
			s.writing, s.queue, s.spare = false, s.queue[1:], append(s.spare, j)
			return true
		case j.claimed < len(columns) && len(s.encoders) > 0:
			k, e := columns[j.claimed], s.encoders[len(s.encoders)-1]
			j.claimed, s.encoders = j.claimed+1, s.encoders[:len(s.encoders)-1]
			s.unlocked(func() error { return e.Encode(&j.group, k) })
			j.encoded, s.encoders = j.encoded+1, append(s.encoders, e)
			return true
		}
	}
	return false
}

// unlocked does some work without the lock, and keeps its error.
func (s *jobs) unlocked(work func() error) {
	err := errors.New("the writing of a row group was abandoned") // stays so if there is a panic
	defer func() {
		s.mu.Lock()
		s.err = cmp.Or(s.err, err)
		s.changed.Broadcast()
	}()
	s.mu.Unlock()
	err = work()
}

// offerBuffer lets the memory of a row group that has just been written be swapped for other memory.
func (s *jobs) offerBuffer(swap func([]byte) []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.spare) - 1; last >= 0 && !s.spare[last].offered {
		j := s.spare[last]
		j.parts, j.offered = swap(j.parts), true
	}
}

// together calls a function that adds jobs, and returns once all are written. It is for times when the workers cannot
// help, and has other threads do so.
func (s *jobs) together(add func() error) error {
	if s.room == 0 {
		return add()
	}
	adding := true
	return s.run.InParallel(s.helpers, func(thread int) (err error) {
		if thread == 0 {
			err = s.addAll(add, &adding)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		for s.err == nil && (adding || len(s.queue) > 0) {
			if !s.step() {
				s.changed.Wait()
			}
		}
		return cmp.Or(err, s.err)
	})
}

// addAll wakes the helpers even after a panic.
func (s *jobs) addAll(add func() error, adding *bool) error {
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		*adding = false
		s.changed.Broadcast()
	}()
	return add()
}

// close lets go of the memory.
func (s *jobs) close() {
	s.spare, s.encoders = nil, nil
	s.common.turn.Lock()
	defer s.common.turn.Unlock()
	s.common.shared, s.common.encoder = job{}, pages.Encoder{}
}
