package outputs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/filelock"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// folderSite is the [site] of a local dataset. A run stages its parts in a hidden folder of the root, which a single
// process keeps locked.
type folderSite struct {
	run   *engine.Run
	root  string
	lease *os.File
}

const (
	stagingSuffix = ".parts"
	// shardsPatience is how long the parts of shards wait for their last round.
	shardsPatience = 7 * 24 * time.Hour
)

func (s *folderSite) staging(id string) string {
	return s.root + inputs.StagingPrefix + id + stagingSuffix + "/"
}

func (s *folderSite) stagedPath(id, name string) string { return s.staging(id) + name + newSuffix }

func (s *folderSite) open(id string, sharded bool) error {
	if err := os.MkdirAll(s.root, 0o777); err != nil {
		return err
	}
	// A sweep must not come between the making of the lease and its locking.
	release, err := s.lock()
	if err != nil {
		return err
	}
	defer release()
	if err := os.MkdirAll(s.staging(id), 0o777); err != nil || sharded {
		return err
	}
	if s.lease, err = os.Create(s.staging(id) + lockName); err == nil {
		_ = filelock.Wait(s.lease) // where locks do not work, no sweep can get one either
	}
	return err
}

func (s *folderSite) close() {
	if s.lease != nil {
		_ = s.lease.Close()
	}
}

func (s *folderSite) sync(id string) {
	storage.SyncFolder(s.staging(id))
	storage.SyncFolder(s.root)
}

func (s *folderSite) promise(id, owner string) error {
	defer storage.SyncFolder(s.staging(id))
	return os.WriteFile(s.staging(id)+owner+dueSuffix, nil, 0o666)
}

func (s *folderSite) discard(id string, parts []PartFile) {
	for _, part := range parts {
		_ = os.Remove(s.staging(id) + part.Staged)
	}
	_ = os.Remove(s.staging(id)) // unless another process has parts there
}

func (s *folderSite) forget(id string) { _ = os.RemoveAll(s.staging(id)) }

// stagings returns the id of each run that has a folder.
func (s *folderSite) stagings() (ids []string) {
	entries, _ := os.ReadDir(s.root) // what stays does no harm
	for _, entry := range entries {
		rest, hidden := strings.CutPrefix(entry.Name(), inputs.StagingPrefix)
		if id, found := strings.CutSuffix(rest, stagingSuffix); hidden && found {
			ids = append(ids, id)
		}
	}
	return ids
}

func (s *folderSite) sweep(spared string) {
	for _, id := range s.stagings() {
		if id != spared && s.isDead(id) {
			s.forget(id)
		}
	}
}

func (s *folderSite) isDead(id string) bool {
	entries, err := os.ReadDir(s.staging(id))
	if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return path.Ext(e.Name()) == dueSuffix }) {
		return false
	}
	if lease, err := os.OpenFile(s.staging(id)+lockName, os.O_RDWR, 0); err == nil {
		defer lease.Close()
		return abandoned(lease)
	}
	info, err := os.Stat(s.staging(id))
	return err == nil && time.Since(info.ModTime()) > shardsPatience
}

func (s *folderSite) sweepPromised(owner string) {
	for _, id := range s.stagings() {
		if _, err := os.Lstat(s.staging(id) + owner + dueSuffix); err == nil {
			s.forget(id)
		}
	}
}

func (s *folderSite) lock() (release func(), err error) { return lockFolder(s.run, realPath(s.root)) }

func (s *folderSite) record(id string, text []byte) error {
	if err := os.MkdirAll(s.staging(id), 0o777); err != nil {
		return err
	}
	file, err := os.Create(s.stagedPath(id, "record"))
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	defer storage.SyncFolder(s.root)
	return os.Rename(file.Name(), s.root+inputs.RecordName)
}

func (s *folderSite) readRecord() ([]byte, error) { return os.ReadFile(s.root + inputs.RecordName) }

func (s *folderSite) ready(p *Publication) error {
	names := map[string]map[string]fs.DirEntry{}
	for _, part := range p.Parts {
		staged, target := s.staging(p.ID)+part.Staged, s.root+part.Name
		// A shard's machine may have seen another time than this one does.
		if info, err := os.Stat(staged); (err != nil || info.Size() != part.Bytes) &&
			!hasVersion(target, part.Version) {
			return fmt.Errorf("the rows for %s were staged in %s, which is gone or changed; "+
				"every process of a run needs the same folder at the dataset's path", target, staged)
		}
		if err := s.makeFolders(path.Dir(part.Name), names); err != nil {
			return failure(target, err)
		}
		if info, err := os.Lstat(target); err == nil && info.IsDir() {
			return fmt.Errorf("cannot write %s: it is a folder; move it away", target)
		}
	}
	return nil
}

func hasVersion(path, version string) bool {
	info, err := os.Stat(path)
	return err == nil && versionOf(info) == version
}

// makeFolders makes a partition's folder, and checks that readers will find it under its name. Names holds the entries
// of the folders that it has been through.
func (s *folderSite) makeFolders(folder string, names map[string]map[string]fs.DirEntry) error {
	if _, made := names[folder]; made {
		return nil
	}
	if folder != "." {
		parent, name := path.Dir(folder), path.Base(folder)
		if err := s.makeFolders(parent, names); err != nil {
			return err
		}
		if entry := names[parent][name]; entry != nil && !entry.IsDir() {
			return fmt.Errorf("%s is a link or a file, where readers look for a folder; replace it", s.root+folder)
		} else if entry == nil {
			if err := s.makeFolder(folder); err != nil {
				return err
			}
		}
	}
	entries, err := os.ReadDir(s.root + folder)
	names[folder] = map[string]fs.DirEntry{}
	for _, entry := range entries {
		names[folder][entry.Name()] = entry
	}
	return cmp.Or(err, storage.MayWriteIn(s.root+folder))
}

// makeFolder takes one that its parent did not list.
func (s *folderSite) makeFolder(folder string) error {
	err := os.Mkdir(s.root+folder, 0o777)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	entries, _ := os.ReadDir(s.root + path.Dir(folder))
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == path.Base(folder) }) {
		return nil // another run has just made it
	}
	return errors.New("the disk takes the folder for that of another value, as it may for another letter case; " +
		"partition by a field whose values differ in more than that")
}

func (s *folderSite) place(p *Publication) (begun bool, err error) {
	changed := map[string]bool{}
	defer s.syncAll(changed)
	for _, part := range p.Parts {
		target := s.root + part.Name
		err := os.Rename(s.staging(p.ID)+part.Staged, target)
		if err != nil && !hasVersion(target, part.Version) {
			return len(changed) > 0, failure(target, err)
		}
		for folder := path.Dir(part.Name); !changed[folder]; folder = path.Dir(folder) {
			changed[folder] = true
		}
	}
	return true, nil
}

// remove also takes away the folders that it leaves empty.
func (s *folderSite) remove(names []string) error {
	changed := map[string]bool{}
	defer s.syncAll(changed)
	for _, name := range names {
		if err := os.Remove(s.root + name); err != nil && !storage.IsAbsent(err) {
			return fmt.Errorf("cannot remove %s: %w", s.root+name, withoutPath(err))
		}
		folder := path.Dir(name)
		for folder != "." && syscall.Rmdir(s.root+folder) == nil {
			folder = path.Dir(folder)
		}
		changed[folder] = true
	}
	return nil
}

func (s *folderSite) syncAll(folders map[string]bool) {
	for folder := range folders {
		storage.SyncFolder(filepath.Join(s.root, folder))
	}
}
