// Package spill gives a step room for the rows that it holds: memory that is booked in the run's pool, and one
// temporary file for the rest.
package spill

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	// spare has those that Recycle has kept. They are not booked.
	spare [][]byte
	file  *os.File
	// path is set while the file has a name.
	path string
	end  int64
	gaps gaps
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
	s.recycle()
	s.dropSpare()
}

// Recycle is Close for a space that is about to be filled in much the same way again. It keeps the memory for that,
// since clearing it is several times as quick as getting it from the system.
func (s *Space) Recycle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recycle()
}

func (s *Space) recycle() {
	s.dropSpare()
	s.spare = slices.AppendSeq(s.spare, maps.Values(s.mappings))
	clear(s.mappings)
	s.Run.Pool.Release(s.booked)
	s.booked = 0
	s.closeFile()
}

func (s *Space) dropSpare() {
	for _, mapping := range s.spare {
		unmap(mapping)
	}
	s.spare = nil
}

// Write adds data to the temporary file, and returns its offset there.
func (s *Space) Write(data []byte) (offset int64, err error) {
	if err := s.Run.Context.Err(); err != nil {
		return 0, err
	}
	file, offset, err := s.claim(len(data))
	if err == nil {
		_, err = file.WriteAt(data, offset)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot spill rows to %s: %w; "+
			"make room there, choose another --temp-dir or raise --memory", s.Run.TempDir, err)
	}
	s.Run.Ledger.CountSpilled(int64(len(data)))
	return offset, nil
}

// Read fills data from an offset at which it was written.
func (s *Space) Read(data []byte, offset int64) error {
	if _, err := s.file.ReadAt(data, offset); err != nil {
		return fmt.Errorf("cannot read spilled rows back from %s: %w", s.Run.TempDir, err)
	}
	return nil
}

// Rewind makes the next write the first again. Writing over a file costs less than making one.
func (s *Space) Rewind() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end, s.gaps = 0, gaps{}
}

// Discard lets later writes have a stretch of the file.
func (s *Space) Discard(offset, size int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		s.gaps.add(gap{offset, size})
	}
}

func (s *Space) claim(size int) (file *os.File, offset int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if err := s.createFile(); err != nil {
			return nil, 0, err
		}
	}
	offset, found := s.gaps.take(int64(size))
	if !found {
		offset = s.end
		s.end += int64(size)
	}
	return s.file, offset, nil
}

const filePrefix = "sluice-spill-"

// createFile removes the file's name at once where the system allows, so that a kill seldom leaves it behind.
func (s *Space) createFile() (err error) {
	if err := os.MkdirAll(s.Run.TempDir, 0o750); err != nil {
		return err
	}
	removeStrays(s.Run.TempDir)
	if s.file, err = os.CreateTemp(s.Run.TempDir, filePrefix+"*"); err != nil {
		return err
	}
	if os.Remove(s.file.Name()) != nil {
		s.path = s.file.Name()
	}
	return nil
}

// removeStrays removes what killed runs have left. No run that is alive needs the name of its file.
func removeStrays(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		number, ours := strings.CutPrefix(entry.Name(), filePrefix)
		if ours && strings.Trim(number, "0123456789") == "" && entry.Type().IsRegular() {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// closeFile ignores errors: nothing in the file is needed any more.
func (s *Space) closeFile() {
	if s.file != nil {
		_ = s.file.Close()
	}
	if s.path != "" {
		_ = os.Remove(s.path)
	}
	s.file, s.path, s.end, s.gaps = nil, "", 0, gaps{}
}
