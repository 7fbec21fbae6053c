package webhook

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/workflow"
)

const awkward = "a\"b\\\n&c=d"

func call(t *testing.T, options spec.HTTP, timeout string) *report.Run {
	t.Helper()
	w := workflow.Workflow{
		Workflow: spec.Workflow{Name: "nightly", Params: []spec.Param{{Name: "token", Secret: true}, {Name: "data"}}},
		Actions:  []workflow.Action{{Action: spec.Action{Name: "notify", Timeout: timeout}, Task: Send(options)}},
	}
	return w.Run(t.Context(), engine.Config{Given: map[string]string{"token": "hunter2", "data": awkward}}, "", nil)
}

func TestTextStaysText(t *testing.T) {
	type request struct {
		*http.Request
		body map[string]any
	}
	requests := make(chan request, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		got := request{Request: r}
		if err := json.NewDecoder(r.Body).Decode(&got.body); err != nil {
			t.Error(err)
		}
		requests <- got
	}))
	defer server.Close()
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o666); err != nil {
		t.Fatal(err)
	}

	options := spec.HTTP{
		Method: http.MethodPut, URL: server.URL + "?x=1", CAFile: caFile, Body: new(`{"text":"${data}"}`), IsJSON: true,
		Query: []spec.Setting{{Name: "q", Value: "${data}"}}, Headers: []spec.Setting{{Name: "Authorization", Value: "Bearer ${token}"}},
	}
	if cause := call(t, options, "").Cause; cause != nil {
		t.Fatal(cause)
	}
	r := <-requests
	if r.body["text"] != awkward || r.URL.Query().Get("q") != awkward || r.URL.Query().Get("x") != "1" || r.Method != http.MethodPut ||
		r.Header.Get("Authorization") != "Bearer hunter2" || r.Header.Get("Content-Type") != "application/json" {
		t.Errorf("%+v with %v", r.Request, r.body)
	}

	if cause := call(t, spec.HTTP{Method: http.MethodPost, URL: server.URL, CAFile: caFile}, "").Cause; cause != nil {
		t.Fatal(cause)
	}
	if r := <-requests; r.body["workflow"] != "nightly" || r.body["status"] != "success" {
		t.Errorf("the default body is %v", r.body)
	}
}

func TestFailures(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/key/moved":
			http.Redirect(w, r, "/fine", http.StatusFound)
		case "/key/refused":
			http.Error(w, "hunter2 has\nexpired", http.StatusForbidden)
		case "/key/slow":
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	base := server.URL + "/key/"
	for want, options := range map[string]spec.HTTP{
		"302 Found":                      {URL: base + "moved"},
		"403 Forbidden: *** has expired": {URL: base + "refused"},
		"timed out":                      {URL: base + "slow"},
		"starts with https://":           {URL: "${token}"},
	} {
		options.Method = http.MethodPost
		timeout := map[string]string{"timed out": "50ms"}[want]
		if cause := call(t, options, timeout).Cause; cause == nil || !strings.Contains(cause.Message, want) || strings.Contains(cause.Message, "/key") {
			t.Errorf("got %+v, want %s", cause, want)
		}
	}
}
