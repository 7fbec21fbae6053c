package s3

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/sluice-etl/sluice/runtime/storage"
)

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
				objects = append(objects,
					storage.Object{Path: root + key, Size: aws.ToInt64(info.Size), Version: versionOf(info.ETag)})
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
