package mail

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-etl/sluice/internal/testing/mailtest"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/workflow"
)

func shortenPauses(t *testing.T, to ...time.Duration) {
	usual := pauses
	pauses = to
	t.Cleanup(func() { pauses = usual })
}

func recipientsOf(mails []mailtest.Mail) string {
	var lists []string
	for _, m := range mails {
		lists = append(lists, strings.Join(m.Recipients, " "))
	}
	return strings.ReplaceAll(strings.Join(lists, "; "), "@example.com", "")
}

func TestTheAlertNamesWhatItLacks(t *testing.T) {
	t.Chdir(t.TempDir())
	shortenPauses(t, 0, 0)
	sizes := map[string]int{"big.csv": 7_700_000, "small.csv": 10, mailtest.Banned: 10, mailtest.Stuck: 10}
	for name, size := range sizes {
		if err := os.WriteFile(name, make([]byte, size), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	server := mailtest.Start(t, "none")
	for _, c := range []struct{ attach, arrives, note string }{
		{"*.csv", "small.csv", "big.csv (the server takes a mail of up to 9.8 MiB)"},
		{"out/*.csv", "", "Not attached: out/*.csv (no file matches)"},
		{"lost.csv", "", "Not attached: lost.csv (no file matches)"},
		{"${data}*", "", "${data} is empty"},
		{mailtest.Banned, "", "report.exe (the server refused the mail with it: 554"},
		{mailtest.Stuck, "", "report.zip (the server refused the mail with it: 451"},
	} {
		options := optionsFor(server, "none")
		options.Attach, options.AttachLimit = []string{c.attach, "${data}"}, 10<<20
		account := send(t, options, "", "")
		m := delivered(t, server, account)
		if got := strings.Join(slices.Collect(maps.Keys(m.Attachments)), " "); got != c.arrives ||
			!strings.Contains(m.Text, c.note) {
			t.Errorf("%s: %q came, with the text %s", c.attach, got, m.Text)
		}
		if len(account.Warnings) != 1 || !strings.Contains(account.Warnings[0], c.note) {
			t.Errorf("%s: the warnings are %q", c.attach, account.Warnings)
		}
	}
}

func TestALongTextIsCut(t *testing.T) {
	server := mailtest.Start(t, "none")
	options := optionsFor(server, "none")
	options.Body = "${data}"
	m := delivered(t, server, send(t, options, strings.Repeat("a line of text\n", mailtest.MaxBytes/15), ""))
	if !strings.HasSuffix(m.Text, "[The rest is too long for the mail server.]\n") {
		t.Errorf("the text ends in %q", m.Text[len(m.Text)-100:])
	}
}

func TestWhoIsPutOffIsTriedAgain(t *testing.T) {
	server := mailtest.Start(t, "none")
	for _, c := range []struct {
		name, to, retries string
		pauses            int
		got, warning      string
		status            report.Status
	}{
		{"one of two", "ops@example.com," + mailtest.Busy, "", 2, "ops; busy", "", report.Success},
		{"the only one", mailtest.Busy, "", 2, "busy", "", report.Success},
		{"by the action's retry", "ops@example.com," + mailtest.Busy, "1", 0, "ops; busy", "attempt 1 of 2",
			report.Success},
		{"in vain", "ops@example.com," + mailtest.Full, "", 2, "ops", "<full@example.com> did not get the mail",
			report.Success},
		{"the only one, in vain", mailtest.Full, "", 2, "", "", report.Failed},
	} {
		t.Run(c.name, func(t *testing.T) {
			shortenPauses(t, make([]time.Duration, c.pauses)...)
			options := optionsFor(server, "none")
			options.To = []string{c.to}
			alert := spec.Action{Name: "alert", Retry: spec.Retry{Times: c.retries}}
			w := workflow.Workflow{Actions: []workflow.Action{{Action: alert, Task: Send(options)}}}
			account := w.Run(t.Context(), engine.Config{}, "", nil)
			got, warnings := recipientsOf(server.Take()), strings.Join(account.Warnings, "\n")
			if account.Status != c.status || got != c.got || !strings.Contains(warnings, c.warning) ||
				c.warning == "" && warnings != "" {
				t.Errorf("%s, to %q, with the warnings %q", account.Status, got, warnings)
			}
		})
	}
}

func TestAMalformedAddressKeepsTheAlertFromNobodyElse(t *testing.T) {
	server := mailtest.Start(t, "none")
	options := optionsFor(server, "none")
	options.Cc, options.ReplyTo = []string{"${data}"}, "${data}"
	account := send(t, options, "n/a", "")
	if m := delivered(t, server, account); len(m.Recipients) != 1 || len(account.Warnings) != 2 {
		t.Errorf("to %v, with %v", m.Recipients, account.Warnings)
	}
}
