// Package outputs stages the files that writers write, and publishes them by rename, or by completing an upload.
//
// [Sink] serves a format whose rows are encoded one by one. A format that lays out a whole file itself uses
// [Namer] and [Stager] directly.
package outputs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/sluice-etl/sluice/runtime/internal/storage"
	"github.com/sluice-etl/sluice/runtime/report"
)

// File is an output that is being written. One goroutine uses it at a time.
type File struct {
	stager *Stager
	name   string
	// direct is set for standard output, a device or a pipe, which cannot be staged.
	direct io.Writer
	remote *object
	// private is set for a scratch file, in a folder that other users share.
	private bool

	folder       *folder
	target, temp string
	// replaced describes the file that was at the target, if any. If extends is set, it must stay as it was.
	replaced fs.FileInfo
	extends  bool

	handle            *os.File
	rows, size, eased int64
}

// writebackBytes is how much is written before the disk is told to start on it, which shortens the final sync.
const writebackBytes = 8 << 20

func (f *File) Write(p []byte) (n int, err error) {
	if f.direct != nil {
		n, err = f.direct.Write(p)
	} else if f.remote != nil && f.remote.upload != nil {
		n, err = f.remote.upload.Write(p)
	} else if err = f.resume(); err == nil {
		n, err = f.handle.Write(p)
	}
	f.size += int64(n)
	if err == nil && f.direct == nil && f.remote == nil && f.size-f.eased >= writebackBytes {
		startWriteback(f.handle, f.eased, f.size-f.eased)
		f.eased = f.size
	}
	return n, failure(f.name, err)
}

func (f *File) resume() (err error) {
	if f.handle == nil {
		f.handle, err = os.OpenFile(f.temp, os.O_WRONLY|os.O_APPEND, 0)
	}
	return err
}

// Suspend gives up the file's descriptor until the next write.
func (f *File) Suspend() error {
	if f.direct != nil {
		return nil
	}
	return failure(f.name, f.release())
}

func (f *File) release() error {
	handle := f.handle
	if f.handle = nil; handle == nil {
		return nil
	}
	return handle.Close()
}

// Finish makes the file durable and hands it to the run, which publishes it if it has earned that.
func (f *File) Finish(rows int64) error {
	if f.direct == nil && f.remote == nil {
		if err := f.sync(); err != nil {
			return failure(f.name, err)
		}
	}
	if err := f.release(); err != nil {
		return failure(f.name, err)
	}
	if f.remote != nil {
		if err := f.seal(); err != nil {
			return failure(f.name, err)
		}
	}
	f.rows = rows
	f.stager.run.Stage(f.stager.step, f)
	return nil
}

func (f *File) sync() error {
	if err := f.resume(); err != nil {
		return err
	}
	if f.replaced != nil {
		inherit(f.handle, f.replaced)
	}
	return f.handle.Sync()
}

// Publish is called by the run.
func (f *File) Publish() (report.File, error) {
	described := report.File{Path: f.name, Rows: f.rows, Bytes: f.size}
	if f.direct != nil {
		return described, nil
	}
	if f.remote != nil {
		return described, f.complete()
	}
	if f.extends {
		// Another run must not publish between the check and the rename. Not every system can lock a folder.
		if folder, err := os.Open(f.folder.path); err == nil {
			defer folder.Close()
			_ = lock(folder, true)
		}
		if f.targetChanged() {
			return described, f.overtaken()
		}
	}
	if err := os.Rename(f.temp, f.target); err != nil {
		return described, failure(f.name, err)
	}
	f.temp = ""
	if f.folder.unpublished--; f.folder.unpublished == 0 {
		syncFolder(f.folder.path)
	}
	return described, nil
}

func (f *File) overtaken() error {
	return fmt.Errorf("cannot append to %s: something else wrote it during this run; run again", f.name)
}

func (f *File) targetChanged() bool {
	now, err := os.Stat(f.target)
	if err != nil || f.replaced == nil {
		return (err != nil) != (f.replaced == nil)
	}
	return !os.SameFile(now, f.replaced) || now.Size() != f.replaced.Size() || !now.ModTime().Equal(f.replaced.ModTime())
}

func (f *File) discard() {
	if f.remote != nil && f.remote.upload != nil {
		f.remote.upload.Abort()
	}
	f.removeTemp()
}

func (f *File) removeTemp() {
	_ = f.release()
	if f.temp != "" {
		_ = os.Remove(f.temp)
		f.temp = ""
	}
}

// syncFolder makes renames durable. Not every file system can, and the outputs are whole either way.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// failure words an error with the name that the user gave, never that of a staging file beside it.
func failure(name string, err error) error {
	if err == nil {
		return nil
	}
	if path, ok := errors.AsType[*fs.PathError](err); ok && path.Path == name && storage.Remote(name) {
		err = path.Err
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok && !storage.Remote(name) {
		err = errno
	}
	if errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("cannot write %s: the disk is full (%w)", name, err)
	}
	return fmt.Errorf("cannot write %s: %w", name, err)
}
