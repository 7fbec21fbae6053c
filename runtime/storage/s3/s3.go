// Package s3 serves s3:// paths, from Amazon S3 or any server with its interface.
package s3

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/storage"
)

type store struct {
	client   *sdk.Client
	attempts int
	// partSize is 0 unless the environment gives one.
	partSize int
	// sending is [mostSending], or less with little memory.
	sending int
	// amazon is set unless the settings name a server, whose abilities are then unknown.
	amazon bool
	log    *logs.Logger

	// By bucket, regions holds the one that the server has named, existing those that are known to exist, and
	// guarded those that are known to honour conditions.
	regions, existing, guarded sync.Map
	// lost is when an abort last went unanswered.
	lost atomic.Pointer[time.Time]
}

var _ storage.Bucket = (*store)(nil)

// Open returns the store that the AWS settings of the process describe. It makes no request.
func Open(config engine.Config) (storage.Store, error) {
	settings, err := loadSettings(config.Log)
	if err != nil {
		return nil, err
	}
	client := sdk.NewFromConfig(settings.Config, func(o *sdk.Options) {
		o.HTTPClient = settings.httpClient()
		// Other servers seldom have a host name for each bucket. Alibaba's has nothing else.
		o.UsePathStyle = o.BaseEndpoint != nil && !strings.Contains(*o.BaseEndpoint, ".aliyuncs.com")
		// An MD5 digest guards what is sent. Not every server knows the newer checksums.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.ContinueHeaderThresholdBytes = -1 // it would cost each part a round trip
		o.APIOptions = append(o.APIOptions, withoutAcceptEncoding)
	})
	endpoint := client.Options().BaseEndpoint
	if err := checkEndpoint(endpoint); err != nil {
		return nil, err
	}
	return &store{
		client: client, attempts: settings.attempts, partSize: settings.partSize,
		sending: int(min(mostSending, config.Memory/8)), amazon: endpoint == nil, log: config.Log,
	}, nil
}

// withoutAcceptEncoding keeps that header out of the signature, since proxies and Google's server change it.
func withoutAcceptEncoding(stack *middleware.Stack) error {
	_, _ = stack.Finalize.Remove("DisableAcceptEncodingGzip") // not every operation has it
	return nil
}

// place is a path, taken apart.
type place struct {
	bucket, key *string
	// region is empty unless the server has named the bucket's.
	region string
}

// inRegion is the option of every request.
func (p place) inRegion(o *sdk.Options) {
	if p.region != "" {
		o.Region = p.region
	}
}

const longestKey = 1024

func parsePrefix(path string) (place, error) {
	if !storage.Remote(path) {
		return place{}, errors.New("it does not start with s3://")
	}
	if err := storage.RefuseCredentials(path); err != nil {
		return place{}, err
	}
	bucket, key, _ := strings.Cut(path[len("s3://"):], "/")
	switch {
	case len(bucket) < 3 || strings.Trim(strings.ToLower(bucket), "abcdefghijklmnopqrstuvwxyz0123456789.-_:") != "":
		return place{}, fmt.Errorf("%q is not the name of a bucket; write s3://BUCKET/KEY", bucket)
	case len(key) > longestKey || !utf8.ValidString(key):
		return place{}, fmt.Errorf("a key must be UTF-8, of at most %d bytes", longestKey)
	}
	return place{bucket: &bucket, key: &key}, nil
}

func parse(path string) (place, error) {
	at, err := parsePrefix(path)
	if err == nil && *at.key == "" {
		err = errors.New("it names only a bucket; write s3://BUCKET/KEY")
	}
	return at, err
}
