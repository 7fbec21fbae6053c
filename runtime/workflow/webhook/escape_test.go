package webhook

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/workflow"
)

func TestAValueIsEscapedForItsPlace(t *testing.T) {
	values := map[string]string{
		"base": "https://h:1/api", "whole": "https://h/a%2Fb?k=1&l=2", "site": "https://h", "host": "h:8080",
		"scheme":   "https",
		"customer": "AT&T#1", "odd": "a/b c+d?%", "up": "..", "path": "/hook",
	}
	for template, want := range map[string]string{
		"${base}/hook?c=${customer}&n=5":     "https://h:1/api/hook?c=AT%26T%231&n=5",
		"${whole}&c=${odd}":                  "https://h/a%2Fb?k=1&l=2&c=a%2Fb%20c%2Bd%3F%25",
		"${base}/é b/${odd}?q=a b":           "https://h:1/api/%C3%A9%20b/a%2Fb%20c+d%3F%25?q=a%20b",
		"${scheme}://u:${path}@${host}/x":    "https://u:%2Fhook@h:8080/x",
		"https://h/x?next=${base}&up=${up}":  "https://h/x?next=https%3A%2F%2Fh%3A1%2Fapi&up=..",
		"${base}/${up}/admin":                "another path than was meant",
		"https://${customer}.example.com/x":  "holds more than a host",
		"${site}${path}":                     "holds more than a host",
		"https://${path}?mail=a@example.com": "holds more than a host",
	} {
		got, err := expandURL(template, func(name string) string { return values[name] })
		if err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v", template, err)
			}
			continue
		}
		if sent, err := url.Parse(got); got != want || err != nil || sent.String() != want {
			t.Errorf("%s gives %s, and is sent as %v; want %s", template, got, sent, want)
		}
	}
}

func TestAValueIsEscapedForItsBody(t *testing.T) {
	for _, c := range [][3]string{
		{"application/json; charset=utf-8", `{"a\"":"${v}","n":${n}}`, `{"a\"":"\"\u003c\u0026 ","n":[1]}`},
		{"application/x-www-form-urlencoded", "a=${v}&b=1", "a=%22%3C%26%20&b=1"},
		{"application/soap+xml", "<a>${v}</a>", "<a>&#34;&lt;&amp; </a>"},
		{"application/xml", "${v}", `"<& `},
		{"text/plain", "a ${v}", `a "<& `},
	} {
		values := map[string]string{"v": `"<& `, "n": "[1]"}
		got := expandBody(c[1], c[0], func(name string) string { return values[name] })
		if got != c[2] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[2])
		}
	}
}

func TestALineBreakStaysInItsHeader(t *testing.T) {
	headers := make(chan http.Header, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { headers <- r.Header }))
	defer server.Close()
	options := spec.HTTP{Method: http.MethodGet, URL: server.URL,
		Headers: []spec.Setting{{Name: "Title", Value: "${data}"}}}
	if cause := call(t, options, "").Cause; cause != nil {
		t.Fatal(cause)
	}
	if got := (<-headers).Get("Title"); got != `a"b\ &c=d` {
		t.Errorf("got %q", got)
	}
}

func TestAnEchoHoldsNoSecret(t *testing.T) {
	echoes := map[string]func(*http.Request) string{
		"the address": func(r *http.Request) string { return r.RequestURI },
		"its path":    func(r *http.Request) string { return r.URL.Path },
		"its query":   func(r *http.Request) string { return fmt.Sprint(r.URL.Query()) },
		"the login":   func(r *http.Request) string { return r.Header.Get("Authorization") },
		"its start":   func(r *http.Request) string { return fmt.Sprintf("%.15s...", r.Header.Get("Authorization")) },
		"HTML": func(r *http.Request) string {
			return html.EscapeString(r.RequestURI + r.Header.Get("Authorization"))
		},
		"the body as JSON": func(r *http.Request) string {
			body, _ := io.ReadAll(r.Body)
			quoted, _ := json.Marshal(string(body))
			return strings.ReplaceAll(string(quoted), "/", `\/`)
		},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, echoes[r.Header.Get("Echo")](r), http.StatusBadRequest)
	}))
	defer server.Close()
	secrets := map[string]string{
		"token": "Zq7/Zq8+Zq9&Zq0",
		"hook":  strings.Replace(server.URL, "//", "//etl:Zq4Zq5@", 1) + "/in/Zq1Zq2?key=Zq3",
	}
	for name := range echoes {
		echo := spec.Setting{Name: "Echo", Value: name}
		for _, options := range []spec.HTTP{
			{URL: "${hook}", Body: new(`{"to":"${hook}"}`), Headers: []spec.Setting{echo}},
			{URL: "${variable}", Body: new(`{"to":"${variable}"}`), Headers: []spec.Setting{echo}},
			{
				URL: server.URL + "/${token}?t=${token}", Body: new(`{"t":"${token}"}`),
				Query:   []spec.Setting{{Name: "q", Value: "${token}"}},
				Headers: []spec.Setting{echo, {Name: "Authorization", Value: "Bearer ${token}"}},
			},
		} {
			options.Method, options.IsJSON = http.MethodPost, true
			w := workflow.Workflow{
				Workflow: spec.Workflow{Params: []spec.Param{{Name: "token", Secret: true},
					{Name: "hook", Secret: true}}},
				Actions: []workflow.Action{{
					Action: spec.Action{Name: "notify"},
					Task: workflow.TaskFunc(func(a *workflow.Attempt) error {
						set := workflow.Set(workflow.Assignment{Name: "variable", Template: "${hook}"})
						return errors.Join(set.Do(a), Send(options).Do(a))
					}),
				}},
			}
			message := w.Run(t.Context(), engine.Config{Given: secrets}, "", nil).Cause.Message
			if strings.Contains(message, "Zq") || strings.Contains(message, "ZXRs") ||
				!strings.Contains(message, "***") {
				t.Errorf("an echo of %s, to %s: %s", name, options.URL, message)
			}
		}
	}
}
