// Package filelock has the locks on files that the system drops when their process ends.
package filelock

import (
	"errors"
	"os"
	"path/filepath"
)

// ErrHeld says that another open file has the lock.
var ErrHeld = errors.New("the file is locked")

// Take locks a file that exists only for that, and returns the function that unlocks and removes it. It does not wait.
func Take(path string) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	if err := Try(file); err != nil {
		_ = file.Close()
		return nil, err
	}
	// The last holder may have removed the file after it was opened here.
	opened, _ := file.Stat()
	if named, _ := os.Stat(path); !os.SameFile(opened, named) {
		_ = file.Close()
		return nil, ErrHeld
	}
	return func() {
		_ = os.Remove(path) // where an open file cannot go, it does no harm
		_ = file.Close()
	}, nil
}
