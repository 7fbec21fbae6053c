package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"net/http"

	"github.com/minio/minio-go/v7"

	"github.com/sluice-etl/sluice/runtime/internal/storage"
)

// on tries a request about one object.
func (s *store) on(ctx context.Context, operation, path string, request func(place) error) error {
	at, err := parse(path)
	if err == nil {
		err = s.try(ctx, at.bucket, func() error { return request(at) })
	}
	return failure(operation, path, err)
}

func (s *store) Stat(ctx context.Context, path string) (object storage.Object, err error) {
	err = s.on(ctx, "stat", path, func(at place) error {
		info, err := s.client.StatObject(ctx, at.bucket, at.key, minio.StatObjectOptions{})
		object = storage.Object{Path: path, Size: info.Size, Version: info.ETag}
		return s.explain(ctx, at, err)
	})
	return object, err
}

// explain asks again with a GET, since the answer to a HEAD has no body. Without one, a missing bucket looks like a
// missing object, and an expired token like any bad request.
func (s *store) explain(ctx context.Context, at place, err error) error {
	status := minio.ToErrorResponse(err).StatusCode
	if _, exists := s.buckets.Load(at.bucket); status != http.StatusBadRequest && (status != http.StatusNotFound || exists) {
		return err
	}
	body, _, _, reason := s.client.GetObject(ctx, at.bucket, at.key, minio.GetObjectOptions{})
	if reason == nil {
		_ = body.Close() // the object has only just come
		return err
	}
	if minio.ToErrorResponse(reason).Code == minio.NoSuchKey {
		s.buckets.Store(at.bucket, true)
	}
	return reason
}

func (s *store) Read(ctx context.Context, path string, data []byte, offset int64) error {
	return s.ReadVersion(ctx, storage.Object{Path: path}, data, offset)
}

var errRange = errors.New("the object ends before the bytes that were asked for, or the server ignores ranges")

func (s *store) ReadVersion(ctx context.Context, object storage.Object, data []byte, offset int64) error {
	if len(data) == 0 {
		return nil
	}
	return s.on(ctx, "read", object.Path, func(at place) error {
		var options minio.GetObjectOptions
		if err := options.SetRange(offset, offset+int64(len(data))-1); err != nil {
			return err
		}
		if object.Version != "" {
			_ = options.SetMatchETag(object.Version) // it refuses only an empty one
		}
		body, info, _, err := s.client.GetObject(ctx, at.bucket, at.key, options)
		if err != nil {
			return err
		}
		defer func() { _ = body.Close() }()
		switch {
		case object.Version != "" && info.ETag != object.Version:
			return storage.ErrChanged
		case info.Size >= 0 && info.Size != int64(len(data)):
			return errRange
		}
		_, err = io.ReadFull(body, data)
		return err
	})
}

func (s *store) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	w := newWrite()
	w.options.SetMatchETagExcept("*")
	err := s.put(ctx, path, data, w)
	if errors.Is(err, storage.ErrChanged) {
		return failure("write", path, fs.ErrExist)
	}
	return err
}

func (s *store) put(ctx context.Context, path string, data []byte, w write) error {
	sum := digest(data)
	return s.publish(ctx, path, w, func(at place) error {
		_, err := s.client.PutObject(ctx, at.bucket, at.key, bytes.NewReader(data), int64(len(data)), sum, "", w.options)
		return err
	})
}

func (s *store) Remove(ctx context.Context, path string) error {
	return s.on(ctx, "remove", path, func(at place) error {
		return s.client.RemoveObject(ctx, at.bucket, at.key, minio.RemoveObjectOptions{})
	})
}

// markKey is the metadata by which a write knows its own object.
const markKey = "Sluice-Write"

type write struct {
	mark    string
	options minio.PutObjectOptions
}

func newWrite() write {
	mark := rand.Text()
	// The digest guards the content, and not every server takes content that is signed piece by piece.
	return write{mark, minio.PutObjectOptions{UserMetadata: map[string]string{markKey: mark}, DisableContentSha256: true}}
}

// publish tries a request that makes an object visible. If an answer is lost, the next attempt is refused because
// of the first one's own success, which the mark then shows.
func (s *store) publish(ctx context.Context, path string, w write, request func(place) error) error {
	return s.on(ctx, "write", path, func(at place) error {
		err := request(at)
		if answer := minio.ToErrorResponse(err); answer.StatusCode != http.StatusPreconditionFailed && answer.Code != minio.NoSuchUpload {
			return err
		}
		info, unknown := s.client.StatObject(ctx, at.bucket, at.key, minio.StatObjectOptions{})
		switch {
		case unknown == nil && info.UserMetadata[markKey] == w.mark:
			return nil
		case passing(unknown):
			return unknown
		}
		return err
	})
}

// digest lets the server refuse content that was damaged on its way.
func digest(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}
