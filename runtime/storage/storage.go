// Package storage says what a run asks of a place that holds whole objects: a bucket, or the work folder of a
// sharded run. It links no client.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"syscall"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Object describes what is at a path, in a bucket or on this machine. A pipe or a device has only a path.
type Object struct {
	Path string
	Size int64
	// Version changes whenever the content does.
	Version string
	// Modified is the time of the last change, in microseconds since 1970, or 0 if that is not known.
	Modified int64
}

// Name returns what messages and reject records call the object.
func (o Object) Name() string {
	if o.Path == Stdin {
		return "standard input"
	}
	return o.Path
}

// Store holds objects under whole paths, such as s3://bucket/key. Its methods may be called from many goroutines.
// An error that wraps [io/fs.ErrNotExist] says that there is no such object.
type Store interface {
	Stat(ctx context.Context, path string) (Object, error)
	// List returns the objects whose paths start with a prefix, sorted bytewise.
	List(ctx context.Context, prefix string) ([]Object, error)
	// Read fills data from an offset of an object, and reads nothing ahead.
	Read(ctx context.Context, path string, data []byte, offset int64) error
	// Create starts an object, which nobody can see until it is completed.
	Create(ctx context.Context, path string) (Upload, error)
	// PutIfAbsent stores a small object in one move. If there is one already, its error wraps [io/fs.ErrExist].
	PutIfAbsent(ctx context.Context, path string, data []byte) error
	Remove(ctx context.Context, path string) error
}

// Upload is an object that is being written. One goroutine uses it at a time.
type Upload interface {
	io.Writer
	// Complete makes the object visible, in place of any that had its path. If it fails but may have done so,
	// its error wraps [ErrUnsure].
	Complete() error
	// Abort leaves nothing behind. It works after the context has ended, and does nothing after Complete.
	Abort()
}

type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

// Transient marks an error as one that a later attempt may not meet, such as a lost connection.
func Transient(err error) error { return transient{err} }

// IsTransient reports whether an error, or one that it wraps, was marked by [Transient].
func IsTransient(err error) bool {
	_, is := errors.AsType[transient](err)
	return is
}

// IsAbsent reports whether an error says that there is nothing at a path.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// IsFault reports whether an error tells of the store or the way to it, and nothing of an object.
func IsFault(err error) bool { return IsTransient(err) || errors.Is(err, ErrDenied) }

// MayPass reports whether an error is transient, or came from the operating system.
func MayPass(err error) bool {
	_, system := errors.AsType[syscall.Errno](err)
	_, network := errors.AsType[interface {
		error
		Temporary() bool
	}](err)
	return system || network || IsTransient(err)
}

// ErrChanged says that an object is no longer the one that the caller knew.
var ErrChanged = errors.New("the object has changed")

// ErrDenied says that there are no credentials, or that they do not allow a request. The data is not to blame, and
// another attempt would fare no better.
var ErrDenied = errors.New("access is denied")

// ErrUnsure says that a request to complete an upload was sent, and that nobody knows what came of it.
var ErrUnsure = errors.New("it may have been published, so look at it before you run again")

// ErrUnguarded says that a server writes whether or not a condition holds. The name of its header follows.
var ErrUnguarded = errors.New("the server ignores")

// Bucket is a store of inputs and outputs, which others may write to during a run.
type Bucket interface {
	Store
	// ReadVersion is Read for one version of an object. If that has been replaced, its error wraps [ErrChanged].
	ReadVersion(ctx context.Context, object Object, data []byte, offset int64) error
	// Stage is Create for an output. It asks the server at once, so that a refusal comes before the work.
	Stage(ctx context.Context, path string) (Staged, error)
	// CheckConditions makes sure that [Staged.CompleteOver] can be relied on at a path. If it cannot, the error wraps
	// [ErrUnguarded].
	CheckConditions(ctx context.Context, path string) error
	// Complete publishes the upload that has a [Staged.Ticket], unless that has been done. If over is set, the path
	// must hold that version, as for [Staged.CompleteOver]. After an error, the upload is still there.
	Complete(ctx context.Context, path, ticket string, over *string) error
	// Abandon is [Upload.Abort] for the upload that has a [Staged.Ticket].
	Abandon(ctx context.Context, path, ticket string)
	// PutOver stores a small object in one move, provided that the path holds a version or, for "", nothing.
	// Otherwise its error wraps [ErrChanged].
	PutOver(ctx context.Context, path string, data []byte, version string) error
}

// Staged is an upload whose content can be sent well before it is published.
type Staged interface {
	Upload
	// Seal ends the content, and returns once the server has all of it.
	Seal() error
	// Ticket returns what any process needs to complete an upload that is sealed.
	Ticket() string
	// CompleteOver is Complete, provided that the path still holds a version or, for "", nothing.
	// Otherwise its error wraps [ErrChanged].
	CompleteOver(version string) error
}

type bucketKey struct{}

// With returns a context under which remote paths are served by a bucket.
func With(ctx context.Context, bucket Bucket) context.Context {
	return context.WithValue(ctx, bucketKey{}, bucket)
}

// From returns the bucket that [With] gave to a context.
func From(ctx context.Context) (Bucket, error) {
	if bucket, ok := ctx.Value(bucketKey{}).(Bucket); ok {
		return bucket, nil
	}
	return nil, ErrLocalOnly
}

// ErrLocalOnly refuses a remote path where there is no store to serve it.
var ErrLocalOnly = errors.New("only the readers and writers of a pipeline take s3:// paths; name a local file here")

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
