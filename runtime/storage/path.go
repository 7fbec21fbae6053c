package storage

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

const remotePrefix = "s3://"

// Remote reports whether a path names an object in a bucket.
func Remote(path string) bool { return spec.IsRemote(path) }

// CheckPath refuses a path that is an address of any other kind. It would name a folder such as "gs:".
func CheckPath(path string) error {
	scheme, _, found := strings.Cut(path, ":/")
	isScheme := strings.Trim(strings.ToLower(scheme), "abcdefghijklmnopqrstuvwxyz0123456789") == ""
	if !found || Remote(path) || len(scheme) < 2 || !isScheme {
		return nil // one letter is a drive
	}
	return fmt.Errorf("a path that starts with %s:/ is not one that Sluice can reach; give a file, or s3://BUCKET/KEY",
		scheme)
}

// RefuseCredentials fails for a path such as s3://KEY:SECRET@BUCKET. Its error does not quote the path.
func RefuseCredentials(path string) error {
	if !Remote(path) {
		return nil
	}
	bucket, key, _ := strings.Cut(path[len(remotePrefix):], "/")
	// A secret may hold a slash.
	if strings.Contains(bucket, "@") || strings.Contains(bucket, ":") && strings.Contains(key, "@") {
		return errors.New("an s3:// path cannot hold credentials; " +
			"write s3://BUCKET/KEY, and set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	return nil
}

// Clean drops the empty and "." segments from the key of a remote path, as a folder would. A path that names a
// folder still ends in a slash. It is for what a user wrote: a key that was listed must be kept as it is.
func Clean(path string) string {
	if !Remote(path) {
		return path
	}
	segments := strings.Split(path[len(remotePrefix):], "/")
	kept := segments[:1]
	for i, segment := range segments[1:] {
		if segment != "" && segment != "." {
			kept = append(kept, segment)
		} else if i == len(segments)-2 {
			kept = append(kept, "")
		}
	}
	return path[:len(remotePrefix)] + strings.Join(kept, "/")
}

// NamesDescriptor reports whether a path is a name for a file that the process already has open.
func NamesDescriptor(path string) bool {
	return path == "/dev/stdout" || path == "/dev/stderr" ||
		strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}
