package storage

import "io/fs"

// mayChange sees only the mark of a read-only file, and no access list.
func mayChange(_ string, info fs.FileInfo) error {
	if !info.IsDir() && info.Mode().Perm()&0o200 == 0 {
		return fs.ErrPermission
	}
	return nil
}
