package storage

import "strings"

// NamesDescriptor reports whether a path is a name for a file that the process already has open.
func NamesDescriptor(path string) bool {
	return path == "/dev/stdout" || path == "/dev/stderr" ||
		strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}
