package s3

import (
	"context"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/sluice-etl/sluice/runtime/internal/storage"
)

func (s *store) List(ctx context.Context, prefix string) ([]storage.Object, error) {
	at, err := parsePrefix(prefix)
	if err != nil {
		return nil, failure("list", prefix, err)
	}
	var objects []storage.Object
	root := prefix[:len("s3://")] + at.bucket + "/"
	for token, more := "", true; more; {
		var page minio.ListBucketV2Result
		err := s.try(ctx, at.bucket, func() (err error) {
			page, err = s.page(ctx, at, token)
			return err
		})
		if err != nil {
			return nil, failure("list", prefix, err)
		}
		for _, info := range page.Contents {
			if !strings.HasSuffix(info.Key, "/") { // consoles make such keys, to show an empty folder
				objects = append(objects, storage.Object{Path: root + info.Key, Size: info.Size, Version: strings.Trim(info.ETag, `"`)})
			}
		}
		token, more = page.NextContinuationToken, page.IsTruncated
	}
	slices.SortFunc(objects, func(a, b storage.Object) int { return strings.Compare(a.Path, b.Path) })
	return objects, nil
}

// page leaves its request behind when the context ends, since the client takes none for it.
func (s *store) page(ctx context.Context, at place, token string) (minio.ListBucketV2Result, error) {
	var (
		page minio.ListBucketV2Result
		err  error
	)
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		page, err = s.client.ListObjectsV2(at.bucket, at.key, "", token, "", 0)
	}()
	select {
	case <-answered:
		return page, err
	case <-ctx.Done():
		return minio.ListBucketV2Result{}, ctx.Err()
	}
}
