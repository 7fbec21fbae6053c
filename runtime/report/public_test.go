package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"testing"
)

func TestOnlyWhatIsKnownToBeSafeIsPublic(t *testing.T) {
	full := &fs.PathError{Op: "write", Path: "out/ada@example.com.csv", Err: syscall.ENOSPC}
	for _, c := range [][2]string{
		{Publicf("%d rows of %q hold %.60q, %v and %c", 3, Safe("name"), "Ada", 1.5, 'A'),
			`3 rows of "name" hold …, … and …`},
		{Publicf("%s: %s", "Ada", "Lovelace"), ""},
		{Public(errors.New("Ada")), ""},
		{Public(fmt.Errorf("Ada: %w", Errorf("cannot write %s: %w", "Ada", full))), "cannot write …: " +
			syscall.ENOSPC.Error()},
		{Public(Errorf("statement %d: %w", 2, errors.New("key (Ada) exists"))), "statement 2: …"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestAPublicReportIsACopyWithoutData(t *testing.T) {
	run := func(inner ...*Run) *Run {
		cause := &Cause{Kind: BadInput, Message: "Ada"}
		return &Run{
			Cause: cause, Warnings: []string{"Ada"}, Files: []File{{Path: "Ada.csv", Pattern: "${row.name}.csv"}},
			Actions: []Action{{Cause: cause, Runs: inner}},
		}
	}
	account := run(run(run()))
	public, _ := json.Marshal(account.InPublic())
	own, _ := json.Marshal(account)
	if strings.Contains(string(public), "Ada") || strings.Count(string(own), "Ada") != 12 {
		t.Errorf("in public: %s\nitself: %s", public, own)
	}
}
