package outputs

import (
	"os"

	"golang.org/x/sys/unix"
)

const accessList = "system.posix_acl_access"

// inheritAccessList gives a file the access list of the one at a path, or none if that has none. Without its list,
// a file's mode would grant the whole group what was meant for a few users.
func inheritAccessList(file *os.File, path string) {
	size, err := unix.Getxattr(path, accessList, nil)
	if err != nil {
		_ = unix.Fremovexattr(int(file.Fd()), accessList) // the folder may have given it one
		return
	}
	list := make([]byte, size)
	if size, err := unix.Getxattr(path, accessList, list); err == nil {
		_ = unix.Fsetxattr(int(file.Fd()), accessList, list[:size], 0) // the file is the process's own, or it is root
	}
}

// startWriteback is only a hint: the final sync reports any error.
func startWriteback(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
}
