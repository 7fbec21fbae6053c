package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// on tries a request about one object.
func (s *store) on(ctx context.Context, operation, path string, request func(place) error) error {
	at, err := parse(path)
	if err == nil {
		err = s.try(ctx, at, request)
	}
	return failure(operation, path, err)
}

func (s *store) Stat(ctx context.Context, path string) (object storage.Object, err error) {
	err = s.on(ctx, "stat", path, func(at place) error {
		info, err := s.head(ctx, at)
		if err != nil {
			return s.explain(ctx, at, err)
		}
		object = objectOf(path, info.ContentLength, info.ETag, info.LastModified)
		return nil
	})
	return object, err
}

// objectOf keeps whole seconds, since a listing may have a finer time than a header.
func objectOf(path string, size *int64, tag *string, modified *time.Time) storage.Object {
	object := storage.Object{Path: path, Size: aws.ToInt64(size), Version: versionOf(tag)}
	if modified != nil {
		object.Modified = modified.Truncate(time.Second).UnixMicro()
	}
	return object
}

func (s *store) head(ctx context.Context, at place) (*sdk.HeadObjectOutput, error) {
	return s.client.HeadObject(ctx, &sdk.HeadObjectInput{Bucket: at.bucket, Key: at.key}, at.inRegion)
}

func versionOf(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

// etagOf returns nil for no version.
func etagOf(version string) *string {
	if version == "" {
		return nil
	}
	return new(`"` + version + `"`)
}

// explain asks again with a GET, since the answer to a HEAD has no body. Without one, a missing bucket looks like a
// missing object, and an expired token like any bad request.
func (s *store) explain(ctx context.Context, at place, err error) error {
	status := answerOf(err).status
	_, exists := s.existing.Load(*at.bucket)
	if status != http.StatusBadRequest && (status != http.StatusNotFound || exists) {
		return err
	}
	object, reason := s.client.GetObject(ctx, &sdk.GetObjectInput{Bucket: at.bucket, Key: at.key}, at.inRegion)
	if reason == nil {
		_ = object.Body.Close() // the object has only just come
		return err
	}
	if answerOf(reason).code == noSuchKey {
		s.existing.Store(*at.bucket, true)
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
		got, err := s.client.GetObject(ctx, &sdk.GetObjectInput{
			Bucket: at.bucket, Key: at.key, IfMatch: etagOf(object.Version),
			Range: new(fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(data))-1)),
		}, at.inRegion)
		if err != nil {
			return err
		}
		defer func() { _ = got.Body.Close() }()
		switch {
		case object.Version != "" && versionOf(got.ETag) != object.Version:
			return storage.ErrChanged
		case got.ContentLength != nil && *got.ContentLength != int64(len(data)), got.ContentRange == nil && offset > 0:
			return errRange
		}
		_, err = io.ReadFull(got.Body, data)
		return err
	})
}

func (s *store) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	err := s.PutOver(ctx, path, data, "")
	if errors.Is(err, storage.ErrChanged) {
		return failure("write", path, fs.ErrExist)
	}
	return err
}

func (s *store) PutOver(ctx context.Context, path string, data []byte, version string) error {
	err := s.put(ctx, path, data, newMark(), over(version))
	if version != "" && errors.Is(err, fs.ErrNotExist) {
		return failure("write", path, storage.ErrChanged)
	}
	return err
}

func (s *store) put(ctx context.Context, path string, data []byte, m mark, c condition) error {
	sum := digest(data)
	return s.publish(ctx, path, m, func(at place) error {
		_, err := s.client.PutObject(ctx, &sdk.PutObjectInput{
			Bucket: at.bucket, Key: at.key, Body: bytes.NewReader(data), ContentMD5: sum,
			ContentType: new(contentType), Metadata: m.metadata(), IfMatch: c.match, IfNoneMatch: c.noneMatch,
		}, at.inRegion)
		return err
	})
}

func (s *store) Remove(ctx context.Context, path string) error {
	return s.on(ctx, "remove", path, func(at place) error {
		_, err := s.client.DeleteObject(ctx, &sdk.DeleteObjectInput{Bucket: at.bucket, Key: at.key}, at.inRegion)
		if answerOf(err).code == noSuchKey { // Amazon does not mind, but some servers do
			return nil
		}
		return err
	})
}

const contentType = "application/octet-stream"

// condition says what a write may replace. Its zero value allows anything.
type condition struct{ match, noneMatch *string }

// over returns the condition that a path holds a version or, for "", nothing.
func over(version string) condition {
	if version == "" {
		return condition{noneMatch: new("*")}
	}
	return condition{match: etagOf(version)}
}

// mark is the metadata by which a write knows its own object.
type mark string

const markKey = "sluice-write"

func newMark() mark { return mark(rand.Text()) }

func (m mark) metadata() map[string]string { return map[string]string{markKey: string(m)} }

// publish tries a request that makes an object visible. If an answer is lost, the next attempt is refused because
// of the first one's own success, which the mark then shows.
func (s *store) publish(ctx context.Context, path string, m mark, request func(place) error) error {
	return s.on(ctx, "write", path, func(at place) error {
		err := request(at)
		if answer := answerOf(err); answer.status != http.StatusPreconditionFailed && answer.code != noSuchUpload {
			return err
		}
		info, unknown := s.head(ctx, at)
		switch {
		case unknown == nil && info.Metadata[markKey] == string(m):
			return nil
		case isTransient(unknown):
			return unknown
		}
		return err
	})
}

// digest lets the server refuse content that was damaged on its way.
func digest(data []byte) *string {
	sum := md5.Sum(data)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}

// errNotS3 is for an answer that lacks what it must have. The client takes any page for an empty one.
var errNotS3 = errors.New("the answer is not that of an S3 server; check AWS_ENDPOINT_URL")

func (s *store) List(ctx context.Context, prefix string) ([]storage.Object, error) {
	at, err := parsePrefix(prefix)
	if err != nil {
		return nil, failure("list", prefix, err)
	}
	var objects []storage.Object
	root := prefix[:len("s3://")] + *at.bucket + "/"
	// XML cannot hold every key as it is.
	input := &sdk.ListObjectsV2Input{Bucket: at.bucket, Prefix: at.key, EncodingType: types.EncodingTypeUrl}
	for more := true; more; {
		page, err := s.page(ctx, at, input)
		if err != nil {
			return nil, failure("list", prefix, err)
		}
		for _, info := range page.Contents {
			key := aws.ToString(info.Key)
			if page.EncodingType == types.EncodingTypeUrl {
				if key, err = url.QueryUnescape(key); err != nil {
					return nil, failure("list", prefix, err)
				}
			}
			if !strings.HasSuffix(key, "/") { // consoles make such keys, to show an empty folder
				objects = append(objects, objectOf(root+key, info.Size, info.ETag, info.LastModified))
			}
		}
		input.ContinuationToken, more = page.NextContinuationToken, *page.IsTruncated
	}
	slices.SortFunc(objects, func(a, b storage.Object) int { return strings.Compare(a.Path, b.Path) })
	return objects, nil
}

func (s *store) page(ctx context.Context, at place, input *sdk.ListObjectsV2Input) (*sdk.ListObjectsV2Output, error) {
	var page *sdk.ListObjectsV2Output
	err := s.try(ctx, at, func(at place) (err error) {
		page, err = s.client.ListObjectsV2(ctx, input, at.inRegion)
		return err
	})
	if err == nil && (page.IsTruncated == nil || *page.IsTruncated && aws.ToString(page.NextContinuationToken) == "") {
		return nil, errNotS3
	}
	return page, err
}

// probePrefix starts the name of an empty object that lives for a moment. No glob matches it.
const probePrefix = ".sluice-probe-"

// CheckConditions tries to replace an object of its own under conditions that do not hold.
func (s *store) CheckConditions(ctx context.Context, beside string) error {
	at, err := parse(beside)
	if err != nil {
		return err
	}
	if _, known := s.guarded.Load(*at.bucket); known || s.amazon {
		return nil
	}
	path := beside[:strings.LastIndexByte(beside, '/')+1] + probePrefix + rand.Text()
	if err := s.put(ctx, path, nil, newMark(), condition{}); err != nil {
		return err
	}
	defer s.removeProbe(ctx, path)

	const otherVersion = "00000000000000000000000000000000"
	for _, c := range []struct{ header, version string }{{"If-Match", otherVersion}, {"If-None-Match", ""}} {
		// Some servers honour a condition on a single request, and not on the completion of an upload.
		upload, err := s.Stage(ctx, path)
		if err != nil {
			return err
		}
		switch err := upload.CompleteOver(c.version); {
		case err == nil:
			return fmt.Errorf("%w %s", storage.ErrUnguarded, c.header)
		case !errors.Is(err, storage.ErrChanged):
			return err
		}
	}
	s.guarded.Store(*at.bucket, true)
	return nil
}

func (s *store) removeProbe(ctx context.Context, path string) {
	ctx, cancel := outliving(ctx)
	defer cancel()
	if err := s.Remove(ctx, path); err != nil {
		s.log.Printf(logs.Minimal, "s3", "WARNING: cannot %v; it is empty, and has only served to test the server", err)
	}
}
