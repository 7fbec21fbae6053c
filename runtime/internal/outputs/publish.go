package outputs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// Describe implements [engine.Change].
func (f *File) Describe() report.File { return report.File{Path: f.name, Rows: f.rows, Bytes: f.size} }

// Reversible implements [engine.Change].
func (f *File) Reversible() bool { return f.remote == nil && f.promise == nil }

// Apply implements [engine.Change].
func (f *File) Apply(last bool) error {
	if f.direct != nil {
		return nil
	}
	if f.needless {
		return engine.ErrNeedless
	}
	if f.promise != nil {
		return f.keepPromise()
	}
	if f.remote != nil {
		return f.complete()
	}
	if f.extends {
		// Another run must not publish between the check and the rename.
		release, err := lockFolder(f.stager.run, f.folder.path)
		if err != nil {
			return failure(f.name, err)
		}
		defer release()
		if err := f.checkUnchanged(); err != nil {
			return err
		}
	}
	if other := f.stager.all.writerOf(f.target); other != nil {
		return fmt.Errorf("cannot write %s: it is the same file as %s, which %q writes; give each step its own path",
			f.name, other.name, f.stager.run.Step(other.stager.step).Name)
	}
	if !last {
		f.backupErr = f.backUp()
	}
	if err := os.Rename(f.temp, f.target); err != nil {
		return failure(f.name, err)
	}
	f.temp = ""
	f.folder.changed()
	stamp := stampOf(f.written)
	f.stager.all.published[stamp] = append(f.stager.all.published[stamp], f)
	return nil
}

// stamp tells most files apart. Unlike [os.SameFile], it gives a key for a map.
type stamp struct{ size, modified int64 }

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

// writerOf returns the file that the run has just published at a path, if any. Paths that differ may still be one,
// as they are where names ignore letter case.
func (w *writers) writerOf(path string) *File {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	for _, f := range w.published[stampOf(info)] {
		if os.SameFile(f.written, info) {
			return f
		}
	}
	return nil
}

// backUp gives the file that is about to be replaced a second name, so that there is always a file at its path.
func (f *File) backUp() error {
	f.backup = f.folder.stagingPath(filepath.Base(f.target), backupSuffix)
	err := os.Link(f.target, f.backup)
	if err != nil { // not every file system has links, and Linux allows none to some files of other users
		err = copyFile(f.target, f.backup)
	}
	if errors.Is(err, fs.ErrNotExist) {
		f.backup = ""
		return nil
	}
	return err
}

func copyFile(from, to string) error {
	old, err := os.Open(from)
	if err != nil {
		return err
	}
	defer old.Close()
	info, err := old.Stat()
	if err != nil {
		return err
	}
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, old)
	inherit(copied, from, info)
	_ = os.Chtimes(to, info.ModTime(), info.ModTime()) // some file systems keep no times
	return errors.Join(err, copied.Sync(), copied.Close())
}

// Undo implements [engine.Change].
func (f *File) Undo() error {
	if f.direct != nil {
		return nil
	}
	if f.extends {
		release, err := lockFolder(f.stager.run, f.folder.path)
		if err != nil {
			return err
		}
		defer release()
	}
	defer storage.SyncFolder(f.folder.path)
	switch {
	case !unchanged(f.target, f.written):
		return errors.New("something else has written it since")
	case f.backupErr != nil:
		return fmt.Errorf("no copy could be kept: %w", withoutPath(f.backupErr))
	case f.backup == "":
		return withoutPath(os.Remove(f.target))
	}
	return withoutPath(os.Rename(f.backup, f.target))
}

// checkUnchanged fails if the file that an append extends is no longer the one whose rows it has copied.
func (f *File) checkUnchanged() error {
	if f.remote != nil {
		version, err := f.currentVersion()
		if err != nil || version == f.remote.version {
			return failure(f.name, err)
		}
	} else if unchanged(f.target, f.replaced) {
		return nil
	}
	return f.changedError()
}

func (f *File) changedError() error {
	return fmt.Errorf("cannot append to %s: something else wrote it during this run; run again", f.name)
}

// unchanged reports whether a path still leads to a file as it was described or, for nil, to none.
func unchanged(path string, was fs.FileInfo) bool {
	now, err := os.Stat(path)
	if err != nil || was == nil {
		return err != nil && was == nil
	}
	return os.SameFile(now, was) && stampOf(now) == stampOf(was)
}

// spareOld keeps a file from taking the place of one whose rows no run would write again.
func (f *File) spareOld() (err error) {
	var exists bool
	if f.remote != nil {
		f.remote.version, err = f.currentVersion()
		exists = f.remote.version != ""
	} else {
		f.replaced, _ = os.Stat(f.target)
		exists = f.replaced != nil
	}
	switch {
	case err != nil:
		return failure(f.name, err)
	case exists && f.rows > 0:
		return report.Errorf("%s exists, and the rows in it are not read again, so to replace it would lose them; "+
			"move it away, put ${run.id} in the path, or, for CSV and JSON, add append: true", f.name)
	case exists && f.folder != nil:
		f.folder.pending--
	}
	f.needless, f.extends = exists, f.remote == nil
	return nil
}
