package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// MayWriteIn returns the reason, if any, for which a file could not be made in a local folder, once that and the
// folders above it have been made. It writes nothing.
func MayWriteIn(folder string) error {
	for folder = filepath.Clean(folder); ; folder = filepath.Dir(folder) {
		switch info, err := os.Stat(folder); {
		case err == nil && info.IsDir():
			return mayChange(folder, info)
		case err == nil:
			return syscall.ENOTDIR
		case !errors.Is(err, fs.ErrNotExist) || folder == filepath.Dir(folder):
			return errors.Unwrap(err)
		}
	}
}

// MayReplace is [MayWriteIn] for a file that is to be renamed into place.
func MayReplace(path string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return MayWriteIn(filepath.Dir(path))
}

// MayAppend is [MayWriteIn] for a file that is changed where it lies, or else made.
func MayAppend(path string) error {
	if info, err := os.Stat(path); err == nil {
		return mayChange(path, info)
	}
	return MayReplace(path)
}
