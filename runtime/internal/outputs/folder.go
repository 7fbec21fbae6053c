package outputs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// folder is one in which a step has staging files.
type folder struct {
	path string
	// prefix starts the path of each of those files.
	prefix string
	// pending counts the changes to the folder that are still to come.
	pending int
}

// enter readies a folder for the step's staging files.
func (s *Stager) enter(path string) (*folder, error) {
	if s.folders[path] == nil {
		sweep(path)
		prefix, err := s.leases.take(path)
		if err != nil {
			return nil, err
		}
		s.folders[path] = &folder{path: path, prefix: prefix}
	}
	return s.folders[path], nil
}

// stagingPath has the file's own name in it, so that the file system itself tells which names it takes to be the same.
func (f *folder) stagingPath(name, suffix string) string { return f.prefix + shorten(name) + suffix }

// changed follows each pending change.
func (f *folder) changed() {
	f.pending--
	if f.pending == 0 {
		syncFolder(f.path)
	}
}

// syncFolder makes renames durable. Not every file system can, and the outputs are whole either way.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// Another run holds a folder's lock only while it publishes.
const (
	lockPatience = 2 * time.Minute
	lockPause    = 5 * time.Millisecond
)

// lockFolder makes other runs that ask for a folder wait. Not every system can lock one.
func (s *Stager) lockFolder(path string) (release func(), err error) {
	path = filepath.Clean(path)
	nothing := func() {}
	if s.all.locked[path] {
		return nothing, nil
	}
	handle, err := os.Open(path)
	if err != nil {
		return nothing, nil //nolint:nilerr // a folder may allow writing and not reading
	}
	deadline := time.Now().Add(lockPatience)
	for errors.Is(lock(handle, false), syscall.EWOULDBLOCK) {
		if err := s.run.Context.Err(); err != nil {
			return nothing, errors.Join(err, handle.Close())
		}
		if time.Now().After(deadline) {
			_ = handle.Close()
			return nothing, fmt.Errorf("another process keeps the folder %s locked; "+
				"if that is flock, give it a file in place of the folder", path)
		}
		time.Sleep(lockPause)
	}
	s.all.locked[path] = true
	return func() {
		delete(s.all.locked, path)
		_ = handle.Close()
	}, nil
}
