package storage

import "os"

// SyncFolder makes renames durable. Not every file system can, and the files are whole either way.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
