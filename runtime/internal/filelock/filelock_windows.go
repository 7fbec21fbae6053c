package filelock

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// Wait locks a file until it is closed.
func Wait(file *os.File) error { return lock(file, 0) }

// Try is Wait, but gives [ErrHeld] in place of waiting.
func Try(file *os.File) error {
	err := lock(file, windows.LOCKFILE_FAIL_IMMEDIATELY)
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrHeld
	}
	return err
}

func lock(file *os.File, flags uint32) error {
	flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	return windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
}
