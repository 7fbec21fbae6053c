// Package outputs stages the files that writers write, and publishes them by rename, or by completing an upload.
//
// A [Stager] creates each [File] of a step under a hidden name beside its target. Once the run has succeeded the files
// are renamed into place, with backups so that a failure halfway can be undone, and stale files are removed.
// A [Dataset] has so many files that it publishes them by a [Publication], which a later run can finish.
// [Sink] serves a format whose rows are encoded one by one. One that lays out a whole file uses a Stager directly.
package outputs

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/sluice-etl/sluice/runtime/storage"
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
	// written describes the finished file. Backup holds the one that it has replaced, if any, until the run is over.
	written   fs.FileInfo
	backup    string
	backupErr error
	// finished is set once the run has the file. Needless says that it is empty, and leaves an older one in place.
	finished, needless bool
	// promise is set once the pipeline's state is to list the file. It is then no longer the run's to discard.
	promise *Promise

	handle *os.File
	// flushed is how much of size the disk has been told to write.
	rows, size, flushed int64
	// sum is a checksum of the content, if summed is set.
	summed bool
	sum    uint32
}

// writebackBytes is how much is written before the disk is told to start on it, which shortens the final sync.
const writebackBytes = 8 << 20

func (f *File) Write(p []byte) (n int, err error) {
	switch {
	case f.direct != nil:
		n, err = f.direct.Write(p)
	case f.remote != nil && f.remote.upload != nil:
		n, err = f.remote.upload.Write(p)
	default:
		if err := f.resume(); err != nil {
			return 0, failure(f.name, err)
		}
		n, err = f.handle.Write(p)
	}
	f.count(p[:n])
	if err == nil && f.direct == nil && f.remote == nil && f.size-f.flushed >= writebackBytes {
		startWriteback(f.handle, f.flushed, f.size-f.flushed)
		f.flushed = f.size
	}
	return n, failure(f.name, err)
}

func (f *File) count(p []byte) {
	f.size += int64(len(p))
	if f.summed {
		f.sum = crc32.Update(f.sum, castagnoli, p)
	}
}

// onDisk reports whether the content goes to a file of the run's own, which can be written at any offset.
func (f *File) onDisk() bool { return f.direct == nil && (f.remote == nil || f.remote.upload == nil) }

// writeLater takes the next bytes of a file that is on disk and suspended. Any goroutine may do the write that it
// returns, in any order with others, as long as that is before the file is finished.
func (f *File) writeLater(p []byte) (write func() error) {
	offset, from := f.size, f.flushed
	f.count(p)
	hints := f.remote == nil && f.size-from >= writebackBytes
	if hints {
		f.flushed = f.size
	}
	return func() error {
		// The flag means nothing to a regular file, but spares the calls with which package os would set it.
		handle, err := os.OpenFile(f.temp, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return failure(f.name, err)
		}
		_, err = handle.WriteAt(p, offset)
		if hints {
			startWriteback(handle, from, offset+int64(len(p))-from)
		}
		return failure(f.name, cmp.Or(err, handle.Close()))
	}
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
	if handle == nil {
		return nil
	}
	f.handle = nil
	return handle.Close()
}

// Finish makes the file durable and hands it to the run, which decides whether to publish it.
func (f *File) Finish(rows int64) error {
	err := f.makeDurable()
	if err == nil {
		f.handOver(rows)
	}
	return err
}

func (f *File) makeDurable() error {
	switch {
	case f.direct != nil:
		return failure(f.name, f.release())
	case f.remote != nil:
		return failure(f.name, f.seal())
	}
	return failure(f.name, f.sync())
}

func (f *File) handOver(rows int64) {
	if f.rows = rows; f.stager.dataset != nil {
		f.stager.dataset.add(f)
		return
	}
	f.finished = true
	f.stager.run.Publisher.Stage(f.stager.step, f)
}

func (f *File) sync() (err error) {
	if err := f.resume(); err != nil {
		return err
	}
	if f.replaced != nil {
		inherit(f.handle, f.target, f.replaced)
	}
	if err := cmp.Or(f.handle.Sync(), f.release()); err != nil {
		return err
	}
	f.written, err = os.Stat(f.temp)
	return err
}

func (f *File) discard() {
	if f.promise != nil {
		return
	}
	if f.remote != nil && f.remote.upload != nil {
		f.remote.upload.Abort()
	}
	f.removeTemp()
	if f.backup != "" {
		_ = os.Remove(f.backup)
	}
}

func (f *File) removeTemp() {
	_ = f.release()
	if f.temp != "" {
		_ = os.Remove(f.temp)
		f.temp = ""
	}
}

// failure wraps an error with the name that the user gave, never that of a staging file beside it.
func failure(name string, err error) error {
	if err == nil {
		return nil
	}
	// An error in the scratch file of an object keeps its path, which tells whose disk it is.
	if path, ok := errors.AsType[*fs.PathError](err); !storage.Remote(name) || ok && path.Path == name {
		err = withoutPath(err)
	}
	if errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("cannot write %s: the disk is full (%w)", name, err)
	}
	return fmt.Errorf("cannot write %s: %w", name, err)
}

func withoutPath(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	if link, ok := errors.AsType[*os.LinkError](err); ok {
		return link.Err
	}
	return err
}
