package outputs

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback is only a hint: the final sync reports any error.
func startWriteback(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
}
