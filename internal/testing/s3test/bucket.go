package s3test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Bucket belongs to one test, which its methods fail on an error. They owe nothing to the code under test.
type Bucket struct {
	Name string
	// Address is the host and port that Env names.
	Address string

	t      testing.TB
	server *Server
}

func (b *Bucket) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("bucket %s: %v", b.Name, err)
	}
}

// URL returns the s3:// path of a key.
func (b *Bucket) URL(key string) string { return "s3://" + b.Name + "/" + key }

// Env returns NAME=VALUE for each variable that leads a client here, and keeps it from every other source of settings.
func (b *Bucket) Env() []string {
	endpoint, none := "http://"+b.Address, filepath.Join(b.server.dir, "none")
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_ENDPOINT_URL_S3=", "AWS_ENDPOINT_URL_STS=" + endpoint, "AWS_REGION=" + region,
		"AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "AWS_SESSION_TOKEN=", "AWS_NO_SIGN_REQUEST=",
		"AWS_PROFILE=", "AWS_CONFIG_FILE=" + none, "AWS_SHARED_CREDENTIALS_FILE=" + none, "AWS_CA_BUNDLE=", "AWS_MAX_ATTEMPTS=",
		"AWS_WEB_IDENTITY_TOKEN_FILE=", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=", "AWS_CONTAINER_CREDENTIALS_FULL_URI=",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_EC2_METADATA_SERVICE_ENDPOINT=" + endpoint,
		"AWS_DEFAULT_PROFILE=", "AWS_DEFAULT_REGION=", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=", "SLUICE_S3_PART_SIZE=",
	}
}

// Setenv gives the process the variables of Env, and then some more, until the test ends.
func (b *Bucket) Setenv(t testing.TB, more ...string) {
	for _, variable := range append(b.Env(), more...) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// Put stores an object.
func (b *Bucket) Put(key, content string) {
	b.t.Helper()
	_, err := b.server.client.PutObject(b.t.Context(), &s3.PutObjectInput{Bucket: &b.Name, Key: &key, Body: strings.NewReader(content)})
	b.check(err)
}

// Get returns the content of an object.
func (b *Bucket) Get(key string) string {
	b.t.Helper()
	object, err := b.server.client.GetObject(b.t.Context(), &s3.GetObjectInput{Bucket: &b.Name, Key: &key})
	b.check(err)
	defer object.Body.Close()
	content, err := io.ReadAll(object.Body)
	b.check(err)
	return string(content)
}

// Keys returns the key of every object, sorted.
func (b *Bucket) Keys() (keys []string) {
	b.t.Helper()
	pages := s3.NewListObjectsV2Paginator(b.server.client, &s3.ListObjectsV2Input{Bucket: &b.Name})
	for pages.HasMorePages() {
		page, err := pages.NextPage(b.t.Context())
		b.check(err)
		for _, object := range page.Contents {
			keys = append(keys, *object.Key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Uploads returns the key of every multipart upload that is neither completed nor aborted.
func (b *Bucket) Uploads() (keys []string) {
	b.t.Helper()
	page, err := b.server.client.ListMultipartUploads(b.t.Context(), &s3.ListMultipartUploadsInput{Bucket: &b.Name})
	b.check(err)
	for _, upload := range page.Uploads {
		keys = append(keys, *upload.Key)
	}
	return keys
}

// Fault is what a proxy does to one request.
type Fault int

// The faults.
const (
	None             Fault = iota
	DropRequest            // the connection ends before the server has heard anything
	DropAnswer             // the server acts, and the connection ends before its answer
	CutAnswer              // the connection ends in the middle of the answer's body
	Busy                   // the answer is 503
	Forbidden              // the answer is 403
	IgnoreConditions       // the server acts as one that knows neither If-Match nor If-None-Match
)

// Through returns the same bucket behind a proxy on loopback, which asks what to do to each request.
// It may ask about several at once.
func (b *Bucket) Through(choose func(*http.Request) Fault) *Bucket {
	transport := &http.Transport{DisableCompression: true}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fault := choose(r)
		switch fault {
		case DropRequest:
			panic(http.ErrAbortHandler)
		case Busy:
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		case Forbidden:
			w.WriteHeader(http.StatusForbidden)
			return
		}
		onward := r.Clone(r.Context()) // it keeps the Host that was signed
		onward.URL.Scheme, onward.URL.Host, onward.RequestURI = "http", b.Address, ""
		if fault == IgnoreConditions {
			dropConditions(onward)
		}
		answer, err := transport.RoundTrip(onward)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		defer answer.Body.Close()
		if fault == DropAnswer {
			panic(http.ErrAbortHandler)
		}
		maps.Copy(w.Header(), answer.Header)
		w.WriteHeader(answer.StatusCode)
		if fault == CutAnswer {
			_, _ = io.CopyN(w, answer.Body, max(answer.ContentLength/2, 1))
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}
		_, _ = io.Copy(w, answer.Body) // the client may have gone
	}))
	b.t.Cleanup(proxy.Close)
	b.t.Cleanup(transport.CloseIdleConnections)
	behind := *b
	behind.Address = proxy.Listener.Addr().String()
	return &behind
}

// dropConditions signs the request anew, since the signature has covered them.
func dropConditions(r *http.Request) {
	for _, header := range []string{"If-Match", "If-None-Match", "Authorization", "Content-Length"} {
		r.Header.Del(header)
	}
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	keys := aws.Credentials{AccessKeyID: AccessKey, SecretAccessKey: SecretKey}
	if signer.SignHTTP(r.Context(), keys, r, r.Header.Get("X-Amz-Content-Sha256"), "s3", region, time.Now()) != nil {
		panic(http.ErrAbortHandler)
	}
}
