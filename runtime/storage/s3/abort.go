package s3

import (
	"context"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/storage"
)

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
	s.log.Printf(logs.Minimal, "s3", "WARNING: cannot %v; unfinished uploads stay in the bucket until a lifecycle rule removes them", err)
}
