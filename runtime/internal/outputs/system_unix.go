//go:build unix

package outputs

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func lock(file *os.File, wait bool) error {
	how := syscall.LOCK_EX
	if !wait {
		how |= syscall.LOCK_NB
	}
	for {
		if err := syscall.Flock(int(file.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// inherit gives a file the permissions of the one at a path, and its owners if the process may. Nobody gains access.
func inherit(file *os.File, path string, old fs.FileInfo) {
	mode := old.Mode().Perm()
	owner := old.Sys().(*syscall.Stat_t)
	if file.Chown(int(owner.Uid), int(owner.Gid)) != nil {
		_ = file.Chown(-1, int(owner.Gid))
	}
	if now, err := file.Stat(); err == nil && now.Sys().(*syscall.Stat_t).Gid != owner.Gid {
		mode &^= 0o070 &^ (mode << 3) // the new group's members were among the others
	}
	inheritAccessList(file, path)
	_ = file.Chmod(mode) // some file systems have no permissions
}
