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
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid))
	}
	if now, err := file.Stat(); err == nil && groupOf(now) != groupOf(old) {
		mode &^= 0o070 &^ (mode << 3) // the new group's members were among the others
	}
	inheritAccessList(file, path)
	_ = file.Chmod(mode) // some file systems have no permissions
}

func groupOf(info fs.FileInfo) uint32 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Gid
	}
	return 0
}
