package s3

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
)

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
