package s3test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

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
