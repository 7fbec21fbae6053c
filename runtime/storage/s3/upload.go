package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
)

const (
	usualPartSize    = 8 << 20
	partSizeVariable = "SLUICE_S3_PART_SIZE"
	maxParts         = 10_000
	// mostSending is how much may be on its way while the next part fills, given the memory. One part always may.
	mostSending = 3 * usualPartSize
)

// sizeOfPart gives the parts of an object one size, since some servers, such as Cloudflare's R2, take no others.
// Amazon does, so there the size doubles every thousand parts, and an object can hold 1.5 TB with no setting.
func (s *store) sizeOfPart(sent int) int {
	if s.amazon && s.partSize == 0 {
		return usualPartSize << min(sent/1000, 5)
	}
	return cmp.Or(s.partSize, usualPartSize)
}

// upload sends an object in parts, which nobody sees until the upload is completed.
type upload struct {
	mark  mark
	store *store
	ctx   context.Context
	path  string
	// id is empty until the server knows of the upload.
	id string

	filling []byte
	sending []*part
	sent    []types.CompletedPart
	err     error
}

type part struct {
	types.CompletedPart
	data []byte
	err  error
	done chan struct{}
}

func (s *store) Create(ctx context.Context, path string) (storage.Upload, error) {
	if _, err := parse(path); err != nil {
		return nil, failure("write", path, err)
	}
	return &upload{mark: newMark(), store: s, ctx: ctx, path: path}, nil
}

func (s *store) Stage(ctx context.Context, path string) (storage.Staged, error) {
	u := &upload{mark: newMark(), store: s, ctx: ctx, path: path}
	u.begin()
	if u.err != nil {
		return nil, u.err
	}
	return u, nil
}

func (u *upload) begin() {
	// An interruption must not lose the answer, or the upload could never be aborted.
	ctx, cancel := outliving(u.ctx)
	defer cancel()
	u.err = u.store.on(u.ctx, "write", u.path, func(at place) error {
		started, err := u.store.client.CreateMultipartUpload(ctx, &sdk.CreateMultipartUploadInput{
			Bucket: at.bucket, Key: at.key, ContentType: new(contentType), Metadata: u.mark.metadata(),
		}, at.inRegion)
		if err != nil {
			return err
		}
		u.id = aws.ToString(started.UploadId)
		if u.id == "" {
			return errNotS3
		}
		return nil
	})
}

func (u *upload) parts() int { return len(u.sent) + len(u.sending) }

func (u *upload) Write(p []byte) (n int, err error) {
	for u.err == nil && n < len(p) {
		size := u.store.sizeOfPart(u.parts())
		more := min(len(p)-n, size-len(u.filling))
		if needed := len(u.filling) + more; needed > cap(u.filling) {
			u.filling = append(make([]byte, 0, min(4*needed, size)), u.filling...)
		}
		u.filling = append(u.filling, p[n:n+more]...)
		n += more
		if len(u.filling) == size {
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
		u.err = failure("write", u.path,
			fmt.Errorf("an object has at most %d parts, and they hold %s each; raise %s, or write several files",
				maxParts, report.Bytes(int64(u.store.sizeOfPart(maxParts))), partSizeVariable))
	}
	var spare []byte
	for len(u.sending) > 0 && (len(u.sending)+1)*len(u.filling) > u.store.sending {
		spare = u.await()
	}
	if u.err != nil {
		return
	}
	p := &part{data: u.filling, done: make(chan struct{})}
	p.PartNumber = new(int32(u.parts() + 1))
	u.sending, u.filling = append(u.sending, p), spare[:0]
	go func() {
		defer close(p.done)
		sum := digest(p.data)
		p.err = u.store.on(u.ctx, "write", u.path, func(at place) error {
			stored, err := u.store.client.UploadPart(u.ctx, &sdk.UploadPartInput{
				Bucket: at.bucket, Key: at.key, UploadId: &u.id, PartNumber: p.PartNumber,
				Body: bytes.NewReader(p.data), ContentMD5: sum,
			}, at.inRegion)
			if err == nil {
				p.ETag = stored.ETag
			}
			return err
		})
	}()
}

// await waits for the oldest part that is on its way, and returns its buffer.
func (u *upload) await() []byte {
	p := u.sending[0]
	<-p.done
	u.sending, u.sent = slices.Delete(u.sending, 0, 1), append(u.sent, p.CompletedPart)
	u.err = cmp.Or(u.err, p.err)
	return p.data
}

func (u *upload) Seal() error {
	if u.err == nil && (len(u.filling) > 0 || u.parts() == 0) {
		u.send()
	}
	u.filling = nil
	for len(u.sending) > 0 {
		u.await()
	}
	return u.err
}

func (u *upload) Complete() error { return u.complete(condition{}) }

func (u *upload) CompleteOver(version string) error {
	err := u.complete(over(version))
	if errors.Is(err, fs.ErrNotExist) && !errors.Is(err, storage.ErrUnsure) {
		return failure("write", u.path, storage.ErrChanged)
	}
	return err
}

func (u *upload) complete(c condition) error {
	switch {
	case u.err != nil:
	case u.id == "": // it fits in one request
		u.err = u.store.put(u.ctx, u.path, u.filling, u.mark, c)
	case u.Seal() == nil:
		u.err = u.joinParts(c)
	}
	if err := u.err; err != nil {
		u.Abort()
		return err
	}
	u.end()
	return nil
}

func (u *upload) joinParts(c condition) error {
	// An interruption must not leave it open whether the object was published.
	ctx, cancel := outliving(u.ctx)
	defer cancel()
	ctx, acted := watchPosts(ctx)
	err := u.store.publish(ctx, u.path, u.mark, func(at place) error {
		joined, err := u.store.client.CompleteMultipartUpload(ctx, &sdk.CompleteMultipartUploadInput{
			Bucket: at.bucket, Key: at.key, UploadId: &u.id, IfMatch: c.match, IfNoneMatch: c.noneMatch,
			MultipartUpload: &types.CompletedMultipartUpload{Parts: u.sent},
		}, at.inRegion)
		if err == nil && joined.ETag == nil { // the status is sent before the work is done, and the body after it
			return io.ErrUnexpectedEOF
		}
		return err
	})
	// A later refusal proves nothing: another writer may have built on what the first request published.
	if failed, ok := errors.AsType[*fs.PathError](err); ok && acted.Load() {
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

// grace is how long a run that is ending still waits for the server.
const grace = 15 * time.Second

// outliving returns a context that ends a while after another.
func outliving(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}

// abort removes the parts of an upload. A failure is only a warning, since nobody can see them.
func (s *store) abort(ctx context.Context, path, id string) {
	// A server that is gone must not cost the same wait for each of many files.
	if lost := s.lost.Load(); lost != nil && time.Since(*lost) < grace {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	err := s.on(ctx, "abort the upload of", path, func(at place) error {
		input := &sdk.AbortMultipartUploadInput{Bucket: at.bucket, Key: at.key, UploadId: &id}
		_, err := s.client.AbortMultipartUpload(ctx, input, at.inRegion)
		if answerOf(err).code == noSuchUpload {
			return nil
		}
		return err
	})
	if err == nil {
		return
	}
	if storage.IsTransient(err) || ctx.Err() != nil {
		s.lost.Store(new(time.Now()))
	}
	s.log.Printf(logs.Minimal, "s3",
		"WARNING: cannot %v; unfinished uploads stay in the bucket until a lifecycle rule removes them", err)
}
