package outputs

import (
	"io/fs"
	"os"

	"github.com/sluice-etl/sluice/runtime/internal/filelock"
)

// abandoned reports whether nobody holds the lock of a file. It then closes the file, which could else not be removed.
func abandoned(file *os.File) bool { return filelock.Try(file) == nil && file.Close() == nil }

// inherit gives a file the read-only attribute of the one that it replaces. Access rules come from the folder.
func inherit(file *os.File, _ string, old fs.FileInfo) { _ = file.Chmod(old.Mode().Perm()) }
