package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/sluice-etl/sluice/runtime/internal/storage"
)

const (
	firstPause   = 200 * time.Millisecond
	longestPause = 5 * time.Second
)

// try repeats a request while its faults are of a passing kind. Its error is worded, but names no path.
func (s *store) try(ctx context.Context, bucket string, request func() error) error {
	pause := firstPause
	for attempt := 1; ; attempt++ {
		err := request()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !passing(err):
			return worded(bucket, err)
		case attempt == s.attempts:
			return storage.Transient(fmt.Errorf("attempt %d of %[1]d failed: %w", attempt, worded(bucket, err)))
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
			return ctx.Err()
		}
		pause = min(2*pause, longestPause)
	}
}

func passing(err error) bool {
	if answer, ok := errors.AsType[minio.ErrorResponse](err); ok {
		switch answer.Code {
		case "RequestTimeout", "SlowDown", "InternalError", "OperationAborted", "ConditionalRequestConflict", "IncompleteBody", "BadDigest":
			return true
		}
		return busy(answer.StatusCode)
	}
	if untrusted(err) || errors.Is(err, http.ErrSchemeMismatch) {
		return false
	}
	_, network := errors.AsType[net.Error](err)
	_, cutShort := errors.AsType[*xml.SyntaxError](err)
	return network || cutShort || storage.IsTransient(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

func busy(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented
}

func untrusted(err error) bool {
	_, is := errors.AsType[*tls.CertificateVerificationError](err)
	return is
}

// refusal is a server's answer in our words, and the condition that callers can test for, if any.
type refusal struct {
	text      string
	condition error
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.condition }

func worded(bucket string, err error) error {
	answer, answered := errors.AsType[minio.ErrorResponse](err)
	said := fmt.Sprintf("the server answers %s: %s", cmp.Or(answer.Code, http.StatusText(answer.StatusCode)), strings.TrimSuffix(answer.Message, "."))
	switch {
	case untrusted(err):
		return fmt.Errorf("%w; to trust a private authority, set AWS_CA_BUNDLE", err)
	case !answered:
		return err
	case answer.Code == minio.NoSuchKey:
		return refusal{"there is no such object", fs.ErrNotExist}
	case answer.Code == minio.NoSuchBucket:
		return refusal{text: fmt.Sprintf("there is no such bucket as %q; create it, or check AWS_ENDPOINT_URL", bucket)}
	case answer.StatusCode == http.StatusPreconditionFailed:
		return storage.ErrChanged
	case answer.StatusCode == http.StatusMovedPermanently || answer.Code == minio.AuthorizationHeaderMalformed:
		return refusal{text: said + "; set AWS_REGION to the bucket's region"}
	case answer.StatusCode == http.StatusForbidden || answer.Code == "ExpiredToken" || answer.Code == "InvalidToken":
		return refusal{said + "; check the AWS credentials, and what the bucket allows them", storage.ErrDenied}
	}
	return refusal{text: said}
}

// failure names the path of an error in the way that a local file's would.
func failure(operation, path string, err error) error {
	if err == nil {
		return nil
	}
	if storage.RefuseCredentials(path) != nil {
		return err
	}
	return &fs.PathError{Op: operation, Path: path, Err: err}
}
