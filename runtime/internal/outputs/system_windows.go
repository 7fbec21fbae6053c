package outputs

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// lock waits for an owner's lock. A sweep only tests it and closes the file, since an open file cannot be removed.
func lock(file *os.File, wait bool) error {
	flags := uint32(windows.LOCKFILE_EXCLUSIVE_LOCK)
	if !wait {
		flags |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
	if err == nil && !wait {
		return file.Close()
	}
	return err
}

// inherit gives a file the read-only attribute of the one that it replaces. Access rules come from the folder.
func inherit(file *os.File, _ string, old fs.FileInfo) { _ = file.Chmod(old.Mode().Perm()) }
