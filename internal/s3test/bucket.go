package s3test

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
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
	}
}

// Getenv looks a variable up in Env.
func (b *Bucket) Getenv(name string) (string, bool) {
	for _, variable := range b.Env() {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value, true
		}
	}
	return "", false
}

// Put stores an object.
func (b *Bucket) Put(key, content string) {
	b.t.Helper()
	options := minio.PutObjectOptions{DisableContentSha256: true}
	_, err := b.server.client.PutObject(b.t.Context(), b.Name, key, strings.NewReader(content), int64(len(content)), "", "", options)
	b.check(err)
}

// Get returns the content of an object.
func (b *Bucket) Get(key string) string {
	b.t.Helper()
	body, _, _, err := b.server.client.GetObject(b.t.Context(), b.Name, key, minio.GetObjectOptions{})
	b.check(err)
	defer body.Close()
	content, err := io.ReadAll(body)
	b.check(err)
	return string(content)
}

// Keys returns the key of every object, sorted.
func (b *Bucket) Keys() (keys []string) {
	b.t.Helper()
	for object := range b.server.client.ListObjectsIter(b.t.Context(), b.Name, minio.ListObjectsOptions{Recursive: true}) {
		b.check(object.Err)
		keys = append(keys, object.Key)
	}
	slices.Sort(keys)
	return keys
}

// Uploads returns the key of every multipart upload that is neither completed nor aborted.
func (b *Bucket) Uploads() (keys []string) {
	b.t.Helper()
	for upload := range b.server.client.ListIncompleteUploads(b.t.Context(), b.Name, "", true) {
		b.check(upload.Err)
		keys = append(keys, upload.Key)
	}
	return keys
}
