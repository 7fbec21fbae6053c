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
func fileName(k *Keeper) string { return strings.ReplaceAll(url.QueryEscape(k.name), "+", "%20") }

type onDisk struct {
	folder string
	// stem is the path of the state without its suffix.
	stem string
	last []byte
}

func (s *onDisk) Bind(k *Keeper)  { s.stem = filepath.Join(s.folder, fileName(k)) }
func (s *onDisk) String() string  { return s.stem + stateSuffix }
func (s *onDisk) Address() string { return engine.ResolvedPath(s.String()) }

func (s *onDisk) Peek() ([]byte, error) {
	data, err := os.ReadFile(s.String())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return append([]byte{}, data...), err // an empty file is damaged, not absent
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
