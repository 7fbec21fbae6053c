// Package spill gives a step room for the rows that it holds: memory that is booked in the run's pool, and one
// temporary file for the rest.
package spill

import (
	"os"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
)

// Space is the memory and the file of one part of a run. Its methods may be called from many goroutines.
type Space struct {
	Run  *engine.Run
	most int64

	mu     sync.Mutex
	booked int64
	// mappings holds the memory that lies outside Go's heap, by its address.
	mappings map[uintptr][]byte
	file     *os.File
	// path is set while the file has a name.
	path string
	end  int64
}

// New returns a space that reserves at most the given bytes. The end of the run closes it, if nothing has before.
func New(run *engine.Run, most int64) *Space {
	s := &Space{Run: run, most: most, mappings: map[uintptr][]byte{}}
	run.Cleanup(s.Close)
	return s
}

// Minimum returns the bytes that a part may have even when the others have emptied the pool.
func (s *Space) Minimum() int64 { return min(s.Run.Pool.Limit()/16, 8<<20) }

// Reserve books bytes, or reports that there is no room for them.
func (s *Space) Reserve(bytes int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch total := s.booked + bytes; {
	case total <= s.Minimum():
		s.Run.Pool.Force(bytes)
	case total > s.most || !s.Run.Pool.Reserve(bytes):
		return false
	}
	s.booked += bytes
	return true
}

// Force books bytes that the part cannot do without. A negative number gives them back.
func (s *Space) Force(bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.booked += bytes
	s.Run.Pool.Force(bytes)
}

// Close frees all the memory and the file. No slice that came from the space may be used afterwards.
func (s *Space) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, mapping := range s.mappings {
		unmap(mapping)
	}
	clear(s.mappings)
	s.Run.Pool.Release(s.booked)
	s.booked = 0
	s.closeFile()
}
