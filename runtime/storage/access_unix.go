//go:build unix

package storage

import (
	"io/fs"
	"syscall"
)

// mayChange asks the system, which also knows of access lists and of file systems that are read-only.
func mayChange(path string, info fs.FileInfo) error {
	const write, search = 2, 1
	if info.IsDir() {
		return syscall.Access(path, write|search)
	}
	return syscall.Access(path, write)
}
