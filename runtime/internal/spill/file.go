package spill

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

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
		return 0, fmt.Errorf("cannot spill rows to %s: %w; make room there, choose another --temp-dir or raise --memory", s.Run.TempDir, err)
	}
	s.Run.CountSpilled(int64(len(data)))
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
	s.end = 0
}

// Discard gives a stretch of the file back to the file system, where that is possible before Close.
func (s *Space) Discard(offset, size int64) { punchHole(s.file, offset, size) }

func (s *Space) claim(size int) (file *os.File, offset int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if err := s.createFile(); err != nil {
			return nil, 0, err
		}
	}
	offset = s.end
	s.end += int64(size)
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
	s.file, s.path, s.end = nil, "", 0
}
