package storage

import (
	"context"
	"errors"
)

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
}

// Staged is an upload whose content can be sent well before it is published.
type Staged interface {
	Upload
	// Seal ends the content, and returns once the server has all of it.
	Seal() error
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
