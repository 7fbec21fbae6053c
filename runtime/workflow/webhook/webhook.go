// Package webhook is the http action of a workflow.
package webhook

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/workflow"
	"github.com/sluice-etl/sluice/runtime/workflow/internal/trust"
)

const (
	// defaultTimeout is the limit of an action that has no timeout of its own.
	defaultTimeout = time.Minute
	// Of a refusal, replyBytes are read, so that secrets can be masked whole, and excerptBytes are shown.
	replyBytes, excerptBytes = 16 << 10, 300
	// A server may echo a piece of a secret. Any echoBytes of it in a row are masked, and any word of wordBytes.
	echoBytes, wordBytes = 6, 3
)

// exchange is one request, and its answer.
type exchange struct {
	*workflow.Attempt
	options spec.HTTP
	// secrets lists those that the request holds.
	secrets []string
}

// Send returns the task of an http action. Its errors name the host alone, since a webhook's path is often its key.
func Send(options spec.HTTP) workflow.Task {
	return workflow.TaskFunc(func(a *workflow.Attempt) error {
		e := &exchange{Attempt: a, options: options}
		request, err := e.newRequest()
		if err != nil {
			return err
		}
		if err := e.send(request); err != nil {
			return report.Errorf("%s to %s: %w", report.Safe(request.Method), report.Safe(request.URL.Host), err)
		}
		return nil
	})
}

// value returns what ${name} stands for, and notes it if it holds a secret. That is judged by the text and not by
// the name, since a variable or a callee's parameter may have been given a secret.
func (e *exchange) value(name string) string {
	text := e.Value(name)
	if e.Mask(text) != text {
		e.secrets = append(e.secrets, text)
	}
	return text
}

func (e *exchange) newRequest() (*http.Request, error) {
	header := http.Header{"User-Agent": {"sluice"}}
	for _, given := range e.options.Headers {
		text := logs.Printable(spec.Expand(given.Value, e.value)) // a line break would end the header
		header.Set(given.Name, strings.TrimSpace(text))
	}
	content, err := e.body(header)
	if err != nil {
		return nil, err
	}
	address, err := expandURL(e.options.URL, e.value)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(e.Context, e.options.Method, address, strings.NewReader(content))
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, report.Errorf("the url, %s, does not give a valid address that starts with https:// or http://",
			e.options.URL)
	}
	for _, pair := range e.options.Query {
		added := url.Values{pair.Name: {spec.Expand(pair.Value, e.value)}}.Encode()
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+added, "&")
	}
	if password, has := request.URL.User.Password(); has {
		login := request.URL.User.Username() + ":" + password
		e.secrets = append(e.secrets, password, base64.StdEncoding.EncodeToString([]byte(login)))
	}
	request.Header, request.Host = header, cmp.Or(header.Get("Host"), request.Host)
	return request, nil
}

// body also names the type of the content, unless the header does.
func (e *exchange) body(header http.Header) (string, error) {
	const jsonType = "application/json"
	typed := func(usual string) string {
		header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), usual))
		return header.Get("Content-Type")
	}
	switch o := e.options; {
	case o.IsJSON:
		typed(jsonType)
		return expandBody(*o.Body, jsonType, e.value), nil
	case o.Body != nil:
		return expandBody(*o.Body, typed("text/plain; charset=utf-8"), e.value), nil
	case o.Method == http.MethodGet || o.Method == http.MethodHead || o.Method == http.MethodDelete:
		return "", nil
	}
	typed(jsonType)
	text, err := json.Marshal(e.Report())
	return string(text), err
}

func (e *exchange) send(request *http.Request) error {
	config, err := trust.Config(e.Expand(e.options.CAFile))
	if err != nil {
		return err
	}
	client := http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true},
		// A redirect would turn a POST into a GET, and the message would be lost with a status of 200.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if _, limited := e.Context.Deadline(); !limited {
		client.Timeout = defaultTimeout
	}
	response, err := client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil { // it quotes an answer that is not HTTP
		return maskedError{err, e.maskEchoes(err.Error())}
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	reply, _ := io.ReadAll(io.LimitReader(response.Body, replyBytes)) // the status says enough without it
	excerpt := strings.Join(strings.Fields(e.maskEchoes(string(reply))), " ")
	excerpt = strings.ToValidUTF8(excerpt[:min(len(excerpt), excerptBytes)], "")
	return report.Errorf("the server answered %d %s: %s",
		response.StatusCode, report.Safe(http.StatusText(response.StatusCode)), cmp.Or(excerpt, "no further text"))
}

type maskedError struct {
	error
	text string
}

func (e maskedError) Error() string { return e.text }

func (e maskedError) Unwrap() error { return e.error }

// maskEchoes takes the request's secrets out of the server's words, and pieces of them too: the path of an address that
// is a secret, the token behind "Bearer", or the start of a key.
func (e *exchange) maskEchoes(text string) string {
	var parts logs.Secrets
	for _, secret := range e.secrets {
		parts.Hide(secret)
		for word := range strings.FieldsFuncSeq(secret, endsWord) {
			if len(word) >= wordBytes {
				parts.Hide(word)
			}
		}
		parts.HideSubstrings(secret, echoBytes)
	}
	return e.Mask(parts.Mask(text))
}

func endsWord(c rune) bool { return strings.ContainsRune("/?&=#:@ ", c) }

// expandURL escapes each value for its place in the address. Only one that starts the address is taken whole.
func expandURL(template string, value func(name string) string) (string, error) {
	var address string
	for piece := range spec.Pieces(template) {
		text := piece.Text
		if piece.IsName {
			text = value(piece.Text)
		}
		if !piece.IsName || piece.Offset == 0 {
			address += text
			continue
		}
		_, rest, _ := strings.Cut(address, "://")
		switch {
		case strings.ContainsAny(rest, "?#"):
			text = escapeQuery(text)
		case strings.Contains(rest, "/"):
			if text == "." || text == ".." { // no escape keeps a server from following it
				return "", report.Errorf("${%s} is %q, so the url would have another path than was meant",
					report.Safe(piece.Text), text)
			}
			text = url.PathEscape(text)
		case standsInLogin(template[piece.Offset:]):
			text = escapeQuery(text)
		case strings.ContainsAny(text, `/\?#@`):
			return "", report.Errorf("${%s} stands in the url's host, but holds more than a host and a port; "+
				"put the / into the url, or the whole address into the value that starts it", report.Safe(piece.Text))
		}
		address += text
	}
	return escapeIllegal(address), nil
}

// standsInLogin reports whether the rest of a template starts in the user or the password, and not in the host.
func standsInLogin(rest string) bool {
	end := strings.IndexAny(rest, "@/?#")
	return end >= 0 && rest[end] == '@'
}

// escapeQuery writes a space as %20, which every server reads.
func escapeQuery(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// escapeIllegal escapes the characters that no address may hold after its host. Package url would leave such a
// character as it is in a query, and if a path has one it would undo the path's other escapes.
func escapeIllegal(address string) string {
	scheme, rest, found := strings.Cut(strings.TrimSpace(address), "://")
	end := strings.IndexAny(rest, "/?#")
	if !found || end < 0 {
		return strings.TrimSpace(address)
	}
	escaped := []byte(scheme + "://" + rest[:end])
	for _, c := range []byte(rest[end:]) {
		if c <= ' ' || c > '~' || strings.IndexByte("\"<>\\^`{|}", c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// expandBody escapes each value as the type of the content asks. A value that is the whole body is taken whole.
func expandBody(template, contentType string, value func(name string) string) string {
	kind, _, _ := mime.ParseMediaType(contentType) // a type that cannot be read asks for nothing
	var body strings.Builder
	var quotes jsonQuotes
	for piece := range spec.Pieces(template) {
		if !piece.IsName {
			quotes.pass(piece.Text)
			body.WriteString(piece.Text)
			continue
		}
		switch text := value(piece.Text); {
		case strings.TrimSpace(template) == "${"+piece.Text+"}":
			body.WriteString(text)
		case strings.HasSuffix(kind, "json") && quotes.open:
			quoted, _ := json.Marshal(text) // a string always marshals
			body.Write(quoted[1 : len(quoted)-1])
		case kind == "application/x-www-form-urlencoded":
			body.WriteString(escapeQuery(text))
		case strings.HasSuffix(kind, "xml") || kind == "text/html":
			_ = xml.EscapeText(&body, []byte(text)) // a builder takes everything
		default:
			body.WriteString(text)
		}
	}
	return body.String()
}

// jsonQuotes knows whether the JSON so far ends inside a string.
type jsonQuotes struct{ open, escaped bool }

func (q *jsonQuotes) pass(text string) {
	for _, c := range text {
		q.open = q.open != (c == '"' && !q.escaped)
		q.escaped = c == '\\' && !q.escaped
	}
}
