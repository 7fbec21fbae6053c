package s3test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
)

// Fault is what a proxy does to one request.
type Fault int

// The faults.
const (
	None        Fault = iota
	DropRequest       // the connection ends before the server has heard anything
	DropAnswer        // the server acts, and the connection ends before its answer
	CutAnswer         // the connection ends in the middle of the answer's body
	Busy              // the answer is 503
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
		}
		onward := r.Clone(r.Context()) // it keeps the Host that was signed
		onward.URL.Scheme, onward.URL.Host, onward.RequestURI = "http", b.Address, ""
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
