package outputs

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/filelock"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// folder tracks a step's staging files in one folder.
type folder struct {
	path string
	// prefix starts the path of each of those files.
	prefix string
	// pending counts the changes to the folder that are still to come.
	pending int
}

// useFolder readies a folder for the step's staging files.
func (s *Stager) useFolder(path string) (*folder, error) {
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

// changed notes that a pending change has been made, and syncs the folder after the last.
func (f *folder) changed() {
	f.pending--
	if f.pending == 0 {
		storage.SyncFolder(f.path)
	}
}

// Another run holds a folder's lock only while it publishes.
const (
	lockTimeout = 2 * time.Minute
	lockPause   = 5 * time.Millisecond
)

// lockFolder makes other runs that ask for a folder wait. Not every system can lock one.
func lockFolder(run *engine.Run, path string) (release func(), err error) {
	path = filepath.Clean(path)
	nothing, all := func() {}, engine.Shared[writers](run)
	if all.locked[path] {
		return nothing, nil
	}
	handle, err := os.Open(path)
	if err != nil {
		return nothing, nil //nolint:nilerr // a folder may allow writing and not reading
	}
	deadline := time.Now().Add(lockTimeout)
	for errors.Is(filelock.Try(handle), filelock.ErrHeld) {
		if err := run.Context.Err(); err != nil {
			return nothing, errors.Join(err, handle.Close())
		}
		if time.Now().After(deadline) {
			_ = handle.Close()
			return nothing, fmt.Errorf("another process keeps the folder %s locked; "+
				"if that is flock, give it a file in place of the folder", path)
		}
		time.Sleep(lockPause)
	}
	if all.locked == nil {
		all.locked = map[string]bool{}
	}
	all.locked[path] = true
	return func() {
		delete(all.locked, path)
		_ = handle.Close()
	}, nil
}

// A staging file is named .sluice-ID-NAME.tmp. It is in use for as long as .sluice-ID-lock in its folder is locked,
// and the system drops that lock when a run is killed.
const (
	idLength     = 10
	prefixLength = len(inputs.StagingPrefix) + idLength + 1
	lockName     = "lock"
)

// The ends of the names of staging files.
const (
	newSuffix     = ".tmp"
	scratchSuffix = ".raw"
	backupSuffix  = ".old"
	staleSuffix   = ".del"
)

// leases holds the locks on a step's staging files.
type leases struct {
	held  []*os.File
	paths []string
}

// take puts a lock in a folder, and returns the prefix of the paths that it protects.
func (l *leases) take(folder string) (string, error) {
	// A hard link shares the lock, so that thousands of folders cost one descriptor.
	if len(l.held) > 0 {
		last := l.held[len(l.held)-1].Name()
		if path := filepath.Join(folder, filepath.Base(last)); os.Link(last, path) == nil {
			l.paths = append(l.paths, path)
			return strings.TrimSuffix(path, lockName), nil
		}
	}
	const attempts = 10
	for range attempts {
		prefix := filepath.Join(folder, inputs.StagingPrefix+rand.Text()[:idLength]+"-")
		file, err := os.OpenFile(prefix+lockName, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return "", err
		}
		// Where locks do not work, no sweep can get one either. Elsewhere a sweep may have just removed the file.
		_ = filelock.Wait(file)
		if _, err := os.Stat(file.Name()); err == nil {
			l.held, l.paths = append(l.held, file), append(l.paths, file.Name())
			return prefix, nil
		}
		_ = file.Close()
	}
	return "", errors.New("something keeps deleting the files of its folder")
}

func (l *leases) end() {
	for _, file := range l.held {
		_ = file.Close()
	}
	for _, path := range l.paths {
		_ = os.Remove(path)
	}
}

// sweep removes the staging files that killed runs left in a folder, as far as it is allowed to.
func sweep(path string) {
	folder, err := os.Open(path)
	if err != nil {
		return
	}
	defer folder.Close()
	owners := map[string][]string{}
	for err == nil {
		var names []string
		names, err = folder.Readdirnames(1024)
		for _, name := range names {
			if isStaging(name) {
				owners[name[:prefixLength]] = append(owners[name[:prefixLength]], name)
			}
		}
	}
	for prefix, names := range owners {
		file, err := os.OpenFile(filepath.Join(path, prefix+lockName), os.O_RDWR, 0)
		if errors.Is(err, fs.ErrNotExist) || err == nil && abandoned(file) {
			for _, name := range names {
				_ = os.Remove(filepath.Join(path, name))
			}
		}
		if err == nil {
			_ = file.Close()
		}
	}
}

func isStaging(name string) bool {
	if !strings.HasPrefix(name, inputs.StagingPrefix) || len(name) <= prefixLength || name[prefixLength-1] != '-' {
		return false
	}
	id := name[len(inputs.StagingPrefix) : prefixLength-1]
	known := slices.Contains([]string{newSuffix, scratchSuffix, backupSuffix, staleSuffix}, filepath.Ext(name))
	return id == strings.ToUpper(id) && (name[prefixLength:] == lockName || known)
}

// shorten leaves room in a file name for the marks of a staging file.
func shorten(name string) string {
	const longest = 200
	if len(name) <= longest {
		return name
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name))
	return fmt.Sprintf("%s%x", strings.ToValidUTF8(name[:longest], ""), hash.Sum64())
}
