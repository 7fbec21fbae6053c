package state

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/filelock"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// A state in a folder is the file NAME.state. While a run holds it, there is also NAME.lock.
const stateSuffix, lockSuffix = ".state", ".lock"

// InFolder returns the store in a folder, which may be in a bucket. The path is a template.
func InFolder(run *engine.Run, path string) Store {
	path = run.Params.Expand(path)
	if path == "" {
		run.Refuse(noStep, errors.New("the path of the state is empty"))
	}
	if storage.Remote(path) {
		return &inBucket{run: run, folder: strings.TrimSuffix(storage.Clean(path), "/") + "/"}
	}
	return &onDisk{folder: path}
}

// fileName is a state's name as one of a file. No two get the same.
func fileName(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "+", "%20") }

// visitOthers is [Store.Others] for a store whose folder has some files.
func visitOthers(s Store, files []string, visit func(name string, data []byte) error) error {
	for _, file := range files {
		stem, isState := strings.CutSuffix(file, stateSuffix)
		name, _ := url.QueryUnescape(stem) // it is empty for a stranger's file
		other := s.Beside(name)
		if !isState || fileName(name) != stem || other.String() == s.String() {
			continue
		}
		data, err := other.Peek()
		if errors.Is(err, fs.ErrPermission) { // it is another account's
			continue
		} else if err == nil {
			err = visit(name, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type onDisk struct {
	folder string
	// stem is the path of the state without its suffix.
	stem string
	last []byte
}

func (s *onDisk) Bind(k *Keeper)  { s.stem = filepath.Join(s.folder, fileName(k.name)) }
func (s *onDisk) String() string  { return s.stem + stateSuffix }
func (s *onDisk) Address() string { return engine.ResolvedPath(s.String()) }

func (s *onDisk) Peek() ([]byte, error) {
	data, err := os.ReadFile(s.String())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return append([]byte{}, data...), err // an empty file is damaged, not absent
}

func (s *onDisk) Beside(name string) Store {
	return &onDisk{folder: s.folder, stem: filepath.Join(s.folder, fileName(name))}
}

func (s *onDisk) Others(visit func(name string, data []byte) error) error {
	entries, err := os.ReadDir(s.folder)
	if err != nil && !storage.IsAbsent(err) {
		return err
	}
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() {
			files = append(files, entry.Name())
		}
	}
	return visitOthers(s, files, visit)
}

func (s *onDisk) Preflight() error { return storage.MayWriteIn(s.folder) }

func (s *onDisk) Lock() (release func(), err error) { return LockFile(s.stem + lockSuffix) }

// LockFile is [Store.Lock] for a state on this machine.
func LockFile(path string) (release func(), err error) {
	release, err = filelock.Take(path)
	if errors.Is(err, filelock.ErrHeld) {
		return nil, ErrLocked
	}
	return release, err
}

func (s *onDisk) Load() (_ []byte, err error) {
	s.last, err = s.Peek()
	return s.last, err
}

func (s *onDisk) Save(data []byte) error {
	staged := s.stem + ".new"
	file, err := os.Create(staged)
	if err != nil {
		return err
	}
	defer os.Remove(staged)
	_, err = file.Write(data)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	// Some network file systems lock only against the processes of one machine.
	if now, err := s.Peek(); err != nil || !bytes.Equal(now, s.last) {
		return cmp.Or(err, ErrOvertaken)
	}
	if err := os.Rename(staged, s.String()); err != nil {
		return err
	}
	storage.SyncFolder(s.folder)
	s.last = data
	return nil
}

func (*onDisk) Join([]byte) (bool, error) { return false, nil }
