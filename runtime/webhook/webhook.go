// Package webhook is the http action of a workflow.
package webhook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/internal/trust"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/workflow"
)

const (
	// patience is the limit of an action that has no timeout of its own.
	patience = time.Minute
	// Of a refusal, replyBytes are read, so that secrets can be masked whole, and excerptBytes are shown.
	replyBytes, excerptBytes = 64 << 10, 300
)

// Send returns the task of an http action. Its errors name the host alone, since a webhook's path is often its key.
func Send(options spec.HTTP) workflow.Task {
	return workflow.TaskFunc(func(a *workflow.Attempt) error {
		request, err := newRequest(a, options)
		if err != nil {
			return err
		}
		if err := send(a, options, request); err != nil {
			return fmt.Errorf("%s to %s: %w", request.Method, request.URL.Host, err)
		}
		return nil
	})
}

func newRequest(a *workflow.Attempt, options spec.HTTP) (*http.Request, error) {
	content, kind, err := body(a, options)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(a.Context, options.Method, a.Expand(options.URL), strings.NewReader(content))
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, fmt.Errorf("the url, %s, does not give a valid address that starts with https:// or http://", options.URL)
	}
	for _, pair := range options.Query {
		added := url.Values{pair.Name: {a.Expand(pair.Value)}}.Encode()
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+added, "&")
	}
	request.Header.Set("User-Agent", "sluice")
	if kind != "" {
		request.Header.Set("Content-Type", kind)
	}
	for _, header := range options.Headers { // net/http refuses a value with a line break
		request.Header.Set(header.Name, a.Expand(header.Value))
	}
	return request, nil
}

func body(a *workflow.Attempt, options spec.HTTP) (content, kind string, err error) {
	switch {
	case options.IsJSON:
		return spec.Expand(*options.Body, func(name string) string {
			quoted, _ := json.Marshal(a.Value(name)) // a string always marshals
			return string(quoted[1 : len(quoted)-1])
		}), "application/json", nil
	case options.Body != nil:
		return a.Expand(*options.Body), "text/plain; charset=utf-8", nil
	case options.Method == http.MethodGet || options.Method == http.MethodHead || options.Method == http.MethodDelete:
		return "", "", nil
	}
	text, err := json.Marshal(a.Report())
	return string(text), "application/json", err
}

func send(a *workflow.Attempt, options spec.HTTP, request *http.Request) error {
	config, err := trust.Config(a.Expand(options.CAFile))
	if err != nil {
		return err
	}
	client := http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true},
		// A redirect would turn a POST into a GET, and the message would be lost with a status of 200.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if _, limited := a.Context.Deadline(); !limited {
		client.Timeout = patience
	}
	response, err := client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	reply, _ := io.ReadAll(io.LimitReader(response.Body, replyBytes)) // the status says enough without it
	excerpt := strings.Join(strings.Fields(a.Mask(string(reply))), " ")
	excerpt = strings.ToValidUTF8(excerpt[:min(len(excerpt), excerptBytes)], "")
	return fmt.Errorf("the server answered %s: %s", response.Status, cmp.Or(excerpt, "no further text"))
}
