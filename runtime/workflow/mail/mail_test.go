package mail

import (
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/internal/testing/mailtest"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/workflow"
)

func optionsFor(server *mailtest.Server, mode string) spec.Mail {
	return spec.Mail{
		Server: server.Address, TLS: mode, CAFile: server.CAFile, From: "Nightly load <etl@example.com>", To: []string{"ops@example.com"}, Subject: "Load failed",
	}
}

// send has the parameters password, which is secret, and data.
func send(t *testing.T, options spec.Mail, data, timeout string) *report.Run {
	t.Helper()
	w := workflow.Workflow{
		Workflow: spec.Workflow{Params: []spec.Param{{Name: "password", Secret: true}, {Name: "data"}}},
		Actions:  []workflow.Action{{Action: spec.Action{Name: "alert", Timeout: timeout}, Task: Send(options)}},
	}
	return w.Run(t.Context(), engine.Config{Given: map[string]string{"password": mailtest.Password, "data": data}}, "", nil)
}

func delivered(t *testing.T, server *mailtest.Server, account *report.Run) mailtest.Mail {
	t.Helper()
	received := server.Take()
	if account.Status != report.Success || len(received) != 1 {
		t.Fatalf("%d mails, and the cause %+v", len(received), account.Cause)
	}
	return received[0]
}

func TestEachKindOfConnection(t *testing.T) {
	for _, mode := range []string{"starttls", "tls", "none"} {
		server := mailtest.Start(t, mode)
		options := optionsFor(server, mode)
		options.To, options.Cc, options.Bcc = []string{"${data}", "c@example.com"}, []string{""}, []string{"d@example.com"}
		options.Body, options.ReplyTo = "Orléans\n.\n${password}", "help@example.com"
		if mode != "none" {
			options.User, options.Password = mailtest.User, "${password}"
		}
		m := delivered(t, server, send(t, options, `a@example.com, "B, Jr" <b@example.com>`, ""))
		if m.Encrypted != (mode != "none") || m.LoggedIn != m.Encrypted || m.Text != "Orléans\n.\n***\n" ||
			strings.Join(m.Recipients, " ") != "a@example.com b@example.com c@example.com d@example.com" ||
			m.Header.Get("Bcc") != "" || m.Header.Get("Reply-To") != "<help@example.com>" {
			t.Errorf("%s: %+v", mode, m)
		}
	}
}

func TestRefusals(t *testing.T) {
	plain, secure := mailtest.Start(t, "none"), mailtest.Start(t, "starttls")
	for want, change := range map[string]func(*spec.Mail){
		"does not support STARTTLS": func(o *spec.Mail) { o.Server = plain.Address },
		"certificate":               func(o *spec.Mail) { o.CAFile = plain.CAFile },
		"Authentication failed":     func(o *spec.Mail) { o.User, o.Password = mailtest.User, "wrong" },
		"no such user":              func(o *spec.Mail) { o.To = []string{mailtest.Gone} },
		"is not an address":         func(o *spec.Mail) { o.To = []string{"${data}"} },
		"use starttls, tls or none": func(o *spec.Mail) { o.TLS = "${data}" },
		"host:port":                 func(o *spec.Mail) { o.Server = "127.0.0.1:smtp!" },
	} {
		options := optionsFor(secure, "starttls")
		change(&options)
		account := send(t, options, "a@example.com\r\nBcc: b@example.com", "")
		if account.Status != report.Failed || !strings.Contains(account.Cause.Message, want) || len(plain.Take())+len(secure.Take()) > 0 {
			t.Errorf("got %+v, want %s", account.Cause, want)
		}
	}
}

func TestOneRefusedRecipientIsAWarning(t *testing.T) {
	server := mailtest.Start(t, "none")
	options := optionsFor(server, "none")
	options.Cc = []string{mailtest.Gone}
	account := send(t, options, "", "")
	if m := delivered(t, server, account); len(m.Recipients) != 1 || len(account.Warnings) != 1 {
		t.Errorf("to %v, with %v", m.Recipients, account.Warnings)
	}
}

func TestDataAddsNoHeader(t *testing.T) {
	server := mailtest.Start(t, "none")
	options := optionsFor(server, "none")
	options.Subject = "é ${data}"
	m := delivered(t, server, send(t, options, "x\r\nX-Added: 1\r\n\r\n"+strings.Repeat("y", 5000), ""))
	if m.Header.Get("X-Added") != "" || !strings.HasPrefix(m.Subject, "é x X-Added: 1 yyy") || len([]rune(m.Subject)) != longestSubject {
		t.Errorf("%+v", m)
	}
}

func TestAttachments(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"a.csv": "123456", "b.csv": "123456", "c.csv": "1234"} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	server := mailtest.Start(t, "none")
	options := optionsFor(server, "none")
	options.Attach, options.AttachLimit = []string{"missing.csv", "*.csv", "./a.csv", "."}, 10
	m := delivered(t, server, send(t, options, "", ""))
	if !slices.Equal(slices.Sorted(maps.Keys(m.Attachments)), []string{"a.csv", "c.csv"}) || m.Attachments["c.csv"] != "1234" ||
		!strings.Contains(m.Text, "b.csv (its 6 B would pass the limit of 10 B)") || !strings.Contains(m.Text, "not a plain file") {
		t.Errorf("%+v", m)
	}
}

func TestSilentServerTimesOut(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	account := send(t, optionsFor(&mailtest.Server{Address: listener.Addr().String()}, "none"), "", "50ms")
	if account.Status != report.Failed || !strings.Contains(account.Cause.Message, "timed out after 50ms") {
		t.Errorf("%+v", account.Cause)
	}
}

// rejectFile is an output that is already in its place.
type rejectFile string

func (f rejectFile) Describe() report.File { return report.File{Path: string(f), Rows: 1} }
func (rejectFile) Reversible() bool        { return false }
func (rejectFile) Apply(bool) error        { return nil }
func (rejectFile) Undo() error             { return nil }

func TestRejectsAreAttachedThoughTheirPathHoldsASecret(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("etl-rejects.csv", []byte("bad row"), 0o666); err != nil {
		t.Fatal(err)
	}
	load := &engine.Pipeline{
		Pipeline: spec.Pipeline{Steps: []spec.Step{{Name: "rejects", RejectSink: true}}},
		Build: func(r *engine.Run) []engine.Phase {
			r.Publisher.Stage(0, rejectFile("etl-rejects.csv"))
			r.Publisher.Stage(0, rejectFile("s3://lake/etl.csv"))
			return nil
		},
	}
	server := mailtest.Start(t, "none")
	options := optionsFor(server, "none")
	options.AttachRejects, options.AttachLimit = true, 10
	w := workflow.Workflow{
		Workflow: spec.Workflow{Params: []spec.Param{{Name: "password", Secret: true}}},
		Actions: []workflow.Action{
			{Action: spec.Action{Name: "load", Hops: []spec.ActionHop{{On: spec.Always, To: "alert"}}}, Task: workflow.RunPipeline(load, spec.Call{})},
			{Action: spec.Action{Name: "alert"}, Task: Send(options)},
		},
	}
	m := delivered(t, server, w.Run(t.Context(), engine.Config{Given: map[string]string{"password": "etl"}}, "", nil))
	if m.Attachments["***-rejects.csv"] != "bad row" || !strings.Contains(m.Text, "Not attached: s3://lake/***.csv (it is in object storage)") {
		t.Errorf("%+v", m)
	}
}
