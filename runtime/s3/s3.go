// Package s3 serves s3:// paths, from Amazon S3 or any server with its interface.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/storage"
	"github.com/sluice-etl/sluice/runtime/internal/trust"
	"github.com/sluice-etl/sluice/runtime/logs"
)

const (
	defaultAttempts = 8
	// silence is how long a connection may carry nothing before it counts as lost.
	silence = time.Minute
)

type store struct {
	client   *minio.Core
	attempts int
	log      *logs.Logger
	// buckets holds the names of those that are known to exist.
	buckets sync.Map
	// lost is when an abort last went unanswered.
	lost atomic.Pointer[time.Time]
}

var _ storage.Bucket = (*store)(nil)

// Open returns the store that the AWS variables of the environment describe. It makes no request.
func Open(config engine.Config) (storage.Store, error) {
	env := environment(config.Getenv)
	endpoint, err := env.endpoint()
	if err != nil {
		return nil, err
	}
	attempts, err := strconv.Atoi(cmp.Or(env.first("AWS_MAX_ATTEMPTS"), strconv.Itoa(defaultAttempts)))
	if err != nil || attempts < 1 {
		return nil, errors.New("AWS_MAX_ATTEMPTS must be a whole number of at least 1")
	}
	// The client would not repeat a response that is cut short, so try does the repeating.
	options := &minio.Options{Secure: endpoint.Scheme == "https", Region: env.first("AWS_REGION", "AWS_DEFAULT_REGION"), MaxRetries: 1}
	if options.Region == "" {
		options.MaxRetries++ // a refusal may tell it the bucket's region
	}
	if options.Creds, err = env.credentials(config.Log); err != nil {
		return nil, err
	}
	if options.Transport, err = newTransport(env.first("AWS_CA_BUNDLE")); err != nil {
		return nil, err
	}
	client, err := minio.NewCore(endpoint.Host, options)
	if err != nil {
		return nil, fmt.Errorf("AWS_ENDPOINT_URL cannot be used: %w", err)
	}
	client.SetS3EnableDualstack(false) // private networks resolve only the plain names
	return &store{client: client, attempts: attempts, log: config.Log}, nil
}

type environment func(name string) (string, bool)

// first returns the first of some variables that is not empty.
func (e environment) first(names ...string) string {
	for i := 0; e != nil && i < len(names); i++ {
		if value, _ := e(names[i]); value != "" {
			return value
		}
	}
	return ""
}

func (e environment) enabled(name string) bool {
	on, _ := strconv.ParseBool(e.first(name)) // anything else is false
	return on
}

func (e environment) endpoint() (*url.URL, error) {
	u, err := url.Parse(cmp.Or(e.first("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/") != "" {
		// The value is not shown, since it may hold a password.
		return nil, errors.New("AWS_ENDPOINT_URL must be http://HOST[:PORT] or https://HOST[:PORT], with no user and no path")
	}
	return u, nil
}

func newTransport(caFile string) (http.RoundTripper, error) {
	secure, err := trust.Config(caFile)
	if err != nil {
		return nil, fmt.Errorf("AWS_CA_BUNDLE must name a file of certificates: %w", err)
	}
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	return witness{&http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, MaxIdleConnsPerHost: 64,
		DisableCompression: true, // an object's bytes are wanted as they are stored
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watched{conn}, nil
		},
	}}, nil
}

// watched is a connection that fails once it has been silent in both directions.
type watched struct{ net.Conn }

func (w watched) Read(p []byte) (int, error) {
	_ = w.SetDeadline(time.Now().Add(silence)) // the read tells of a closed connection
	return w.Conn.Read(p)
}

func (w watched) Write(p []byte) (int, error) {
	_ = w.SetDeadline(time.Now().Add(silence)) // the write tells of a closed connection
	return w.Conn.Write(p)
}

// place is a path, taken apart.
type place struct{ bucket, key string }

func parsePrefix(path string) (place, error) {
	if !storage.Remote(path) {
		return place{}, errors.New("it does not start with s3://")
	}
	if err := storage.RefuseCredentials(path); err != nil {
		return place{}, err
	}
	bucket, key, _ := strings.Cut(path[len("s3://"):], "/")
	if s3utils.CheckValidBucketName(bucket) != nil {
		return place{}, fmt.Errorf("%q is not the name of a bucket; write s3://BUCKET/KEY", bucket)
	}
	return place{bucket, key}, s3utils.CheckValidObjectNamePrefix(key)
}

func parse(path string) (place, error) {
	at, err := parsePrefix(path)
	if err == nil && at.key == "" {
		err = errors.New("it names only a bucket; write s3://BUCKET/KEY")
	}
	return at, err
}
