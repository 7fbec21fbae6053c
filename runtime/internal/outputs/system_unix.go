//go:build unix

package outputs

import (
	"io/fs"
	"os"
	"syscall"

	"github.com/sluice-etl/sluice/runtime/internal/filelock"
)

// abandoned reports whether nobody holds the lock of a file, and then keeps it until the file is closed.
func abandoned(file *os.File) bool { return filelock.Try(file) == nil }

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
