package s3

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
)

type doubtKey struct{}

// doubting returns a context, and a flag that is set once the server may have acted on a POST made under it.
func doubting(parent context.Context) (context.Context, *atomic.Bool) {
	doubt := new(atomic.Bool)
	return context.WithValue(parent, doubtKey{}, doubt), doubt
}

// witness sets the flag of [doubting]. It lies beneath the client, whose errors do not tell what was sent.
type witness struct{ http.RoundTripper }

func (w witness) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, err := w.RoundTripper.RoundTrip(r)
	if doubt, ok := r.Context().Value(doubtKey{}).(*atomic.Bool); ok && r.Method == http.MethodPost && !withoutEffect(answer, err) {
		doubt.Store(true)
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
