package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/sluice-etl/sluice/runtime/storage"
)

const (
	firstPause   = 200 * time.Millisecond
	longestPause = 5 * time.Second
)

// The codes of refusals that several requests look for.
const (
	noSuchKey    = "NoSuchKey"
	noSuchUpload = "NoSuchUpload"
)

// try repeats a request while its errors are transient. Its error is in our words, but names no path.
func (s *store) try(ctx context.Context, at place, request func(place) error) error {
	pause := firstPause
	for attempt := 1; ; attempt++ {
		err := s.send(at, request)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !isTransient(err):
			return reword(*at.bucket, err)
		case attempt == s.attempts:
			return storage.Transient(fmt.Errorf("attempt %d of %[1]d failed: %w", attempt, reword(*at.bucket, err)))
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
			return ctx.Err()
		}
		pause = min(2*pause, longestPause)
	}
}

// send makes a request in the bucket's region, which it learns from a refusal.
func (s *store) send(at place, request func(place) error) error {
	if known, ok := s.regions.Load(*at.bucket); ok {
		at.region = known.(string)
	}
	err := request(at)
	answer := answerOf(err)
	misdirected := answer.status == http.StatusMovedPermanently || answer.status == http.StatusBadRequest
	if !misdirected || answer.region == "" || answer.region == cmp.Or(at.region, s.client.Options().Region) {
		return err
	}
	at.region = answer.region
	s.regions.Store(*at.bucket, at.region)
	return request(at)
}

// answer is a server's refusal. Its status is 0 for any other error.
type answer struct {
	status                int
	code, message, region string
}

func answerOf(err error) (a answer) {
	refused, ok := errors.AsType[interface {
		error
		HTTPStatusCode() int
	}](err)
	if !ok || refused.HTTPStatusCode() < http.StatusMultipleChoices {
		return a
	}
	a.status = refused.HTTPStatusCode()
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		a.region = response.Response.Header.Get("X-Amz-Bucket-Region")
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		a.code, a.message = api.ErrorCode(), api.ErrorMessage()
	}
	return a
}

func isTransient(err error) bool {
	if issued, ok := errors.AsType[issuerError](err); ok {
		return storage.IsTransient(issued.error)
	}
	if untrusted(err) || errors.Is(err, http.ErrSchemeMismatch) {
		return false
	}
	// What a status means may depend on a body that has not arrived.
	_, network := errors.AsType[*net.OpError](err)
	_, unanswered := errors.AsType[*smithyhttp.RequestSendError](err)
	if network || unanswered || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return true
	}
	answer := answerOf(err)
	switch answer.code {
	case "RequestTimeout", "SlowDown", "InternalError", "OperationAborted", "ConditionalRequestConflict",
		"IncompleteBody", "BadDigest":
		return true
	}
	_, garbled := errors.AsType[*smithy.DeserializationError](err)
	return busy(answer.status) || garbled && answer.status == 0
}

func busy(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= 500 && status != http.StatusNotImplemented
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

func reword(bucket string, err error) error {
	if issued, ok := errors.AsType[issuerError](err); ok {
		return issued.error
	}
	if sending, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		err = sending.Err
	}
	answer := answerOf(err)
	said := "the server answers " + cmp.Or(answer.code, http.StatusText(answer.status))
	if answer.message != "" {
		said += ": " + strings.TrimSuffix(answer.message, ".")
	}
	switch {
	case untrusted(err):
		return fmt.Errorf("%w; to trust a private authority, set AWS_CA_BUNDLE", err)
	case answer.status == 0:
		return err
	case answer.code == noSuchKey || answer.code == "NotFound":
		return refusal{"there is no such object", fs.ErrNotExist}
	case answer.code == "NoSuchBucket":
		return refusal{text: fmt.Sprintf("there is no such bucket as %q; create it, or check AWS_ENDPOINT_URL", bucket)}
	case answer.status == http.StatusPreconditionFailed:
		return storage.ErrChanged
	case answer.status == http.StatusMovedPermanently || answer.code == "AuthorizationHeaderMalformed":
		return refusal{text: said + "; set AWS_REGION to the bucket's region"}
	case answer.status == http.StatusForbidden || answer.code == "ExpiredToken" || answer.code == "InvalidToken":
		return refusal{said + "; check the AWS credentials, and what the bucket allows them", storage.ErrDenied}
	}
	return refusal{text: said}
}

// failure names the path of an error in the way that a local file's would.
func failure(operation, path string, err error) error {
	if err == nil || storage.RefuseCredentials(path) != nil {
		return err
	}
	return &fs.PathError{Op: operation, Path: path, Err: err}
}

type actedKey struct{}

// watchPosts returns a context, and a flag that is set once the server may have acted on a POST made under it.
func watchPosts(parent context.Context) (context.Context, *atomic.Bool) {
	acted := new(atomic.Bool)
	return context.WithValue(parent, actedKey{}, acted), acted
}

// postWatcher sets the flag of [watchPosts]. It works below the SDK, whose errors do not tell what was sent.
type postWatcher struct{ http.RoundTripper }

func (w postWatcher) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, err := w.RoundTripper.RoundTrip(r)
	acted, ok := r.Context().Value(actedKey{}).(*atomic.Bool)
	if ok && r.Method == http.MethodPost && !withoutEffect(answer, err) {
		acted.Store(true)
	}
	return answer, err
}

// withoutEffect does not count a 5xx, which a gateway also gives when it loses the server's answer.
func withoutEffect(answer *http.Response, err error) bool {
	if err != nil {
		network, ok := errors.AsType[*net.OpError](err)
		return ok && network.Op == "dial"
	}
	return answer.StatusCode >= 300 && answer.StatusCode < 500
}
