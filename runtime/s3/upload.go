package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/minio/minio-go/v7"

	"github.com/sluice-etl/sluice/runtime/internal/storage"
)

const (
	firstPartSize = 8 << 20
	maxParts      = 10_000
	// sendingBytes is how much may be on its way while the next part fills. One part always may.
	sendingBytes = 3 * firstPartSize
)

// partSize doubles every thousand parts, up to 256 MiB, so that the parts of one object can hold 1.5 TB.
func partSize(sent int) int { return firstPartSize << min(sent/1000, 5) }

// upload sends an object in parts, which nobody sees until the upload is completed.
type upload struct {
	write
	store *store
	ctx   context.Context
	path  string
	// id is empty until the server knows of the upload.
	id string

	filling []byte
	sending []*part
	sent    []minio.CompletePart
	err     error
}

type part struct {
	minio.CompletePart
	data []byte
	err  error
	done chan struct{}
}

func (s *store) Create(ctx context.Context, path string) (storage.Upload, error) {
	if _, err := parse(path); err != nil {
		return nil, failure("write", path, err)
	}
	return &upload{write: newWrite(), store: s, ctx: ctx, path: path}, nil
}

func (s *store) Stage(ctx context.Context, path string) (storage.Staged, error) {
	u := &upload{write: newWrite(), store: s, ctx: ctx, path: path}
	if u.begin(); u.err != nil {
		return nil, u.err
	}
	return u, nil
}

func (u *upload) begin() {
	// An interruption must not lose the answer, or the upload could never be aborted.
	ctx, cancel := outliving(u.ctx)
	defer cancel()
	u.err = u.store.on(u.ctx, "write", u.path, func(at place) (err error) {
		u.id, err = u.store.client.NewMultipartUpload(ctx, at.bucket, at.key, u.options)
		return err
	})
}

func (u *upload) parts() int { return len(u.sent) + len(u.sending) }

func (u *upload) Write(p []byte) (n int, err error) {
	for u.err == nil && n < len(p) {
		size := partSize(u.parts())
		more := min(len(p)-n, size-len(u.filling))
		if needed := len(u.filling) + more; needed > cap(u.filling) {
			u.filling = append(make([]byte, 0, min(4*needed, size)), u.filling...)
		}
		u.filling = append(u.filling, p[n:n+more]...)
		if n += more; len(u.filling) == size {
			u.send()
		}
	}
	return n, u.err
}

// send starts the part that has been filled on its way.
func (u *upload) send() {
	if u.id == "" {
		u.begin()
	}
	if u.parts() == maxParts {
		u.err = failure("write", u.path, errors.New("an object holds at most 1.5 TB; write several, with a field in the path"))
	}
	var spare []byte
	for len(u.sending) > 0 && (len(u.sending)+1)*len(u.filling) > sendingBytes {
		spare = u.await()
	}
	if u.err != nil {
		return
	}
	p := &part{CompletePart: minio.CompletePart{PartNumber: u.parts() + 1}, data: u.filling, done: make(chan struct{})}
	u.sending, u.filling = append(u.sending, p), spare[:0]
	go func() {
		defer close(p.done)
		options := minio.PutObjectPartOptions{Md5Base64: digest(p.data), DisableContentSha256: true}
		p.err = u.store.on(u.ctx, "write", u.path, func(at place) error {
			stored, err := u.store.client.PutObjectPart(u.ctx, at.bucket, at.key, u.id, p.PartNumber, bytes.NewReader(p.data), int64(len(p.data)), options)
			p.ETag = stored.ETag
			return err
		})
	}()
}

// await waits for the oldest part that is on its way, and returns its buffer.
func (u *upload) await() []byte {
	p := u.sending[0]
	<-p.done
	u.sending, u.sent = slices.Delete(u.sending, 0, 1), append(u.sent, p.CompletePart)
	u.err = cmp.Or(u.err, p.err)
	return p.data
}

func (u *upload) Seal() error {
	if u.err == nil && (len(u.filling) > 0 || u.parts() == 0) {
		u.send()
	}
	for u.filling = nil; len(u.sending) > 0; {
		u.await()
	}
	return u.err
}

func (u *upload) Complete() error { return u.complete(minio.PutObjectOptions{}) }

func (u *upload) CompleteOver(version string) error {
	var condition minio.PutObjectOptions
	if version == "" {
		condition.SetMatchETagExcept("*")
	} else {
		condition.SetMatchETag(version)
	}
	err := u.complete(condition)
	if errors.Is(err, fs.ErrNotExist) && !errors.Is(err, storage.ErrUnsure) {
		return failure("write", u.path, storage.ErrChanged)
	}
	return err
}

func (u *upload) complete(condition minio.PutObjectOptions) error {
	switch {
	case u.err != nil:
	case u.id == "": // it fits in one request
		u.err = u.store.put(u.ctx, u.path, u.filling, u.write)
	case u.Seal() == nil:
		u.err = u.joinParts(condition)
	}
	if err := u.err; err != nil {
		u.Abort()
		return err
	}
	u.end()
	return nil
}

func (u *upload) joinParts(condition minio.PutObjectOptions) error {
	// An interruption must not leave it open whether the object was published.
	ctx, cancel := outliving(u.ctx)
	defer cancel()
	ctx, doubt := doubting(ctx)
	err := u.store.publish(ctx, u.path, u.write, func(at place) error {
		_, err := u.store.client.CompleteMultipartUpload(ctx, at.bucket, at.key, u.id, u.sent, condition)
		return err
	})
	// A later refusal settles nothing: another writer may have built on what the first request published.
	if failed, ok := errors.AsType[*fs.PathError](err); ok && doubt.Load() {
		failed.Err = fmt.Errorf("%w; %w", failed.Err, storage.ErrUnsure)
	}
	return err
}

func (u *upload) end() {
	u.id, u.filling, u.err = "", nil, cmp.Or(u.err, failure("write", u.path, fs.ErrClosed))
}

func (u *upload) Abort() {
	// A part that arrived after the abort would be kept, and paid for.
	for len(u.sending) > 0 {
		u.await()
	}
	if u.id != "" {
		u.store.abort(u.ctx, u.path, u.id)
	}
	u.end()
}
