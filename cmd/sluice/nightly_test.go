//go:build unix

package main

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/sluice-etl/sluice/internal/testing/mailtest"
	"github.com/sluice-etl/sluice/runtime/report"
)

const salesHeader = "order_id,day,customer,amount,currency\n"

// nightly is the example's binary, with a folder and a mail server of its own.
type nightly struct {
	binary, dir string
	server      *mailtest.Server
}

func (n nightly) command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), n.binary, append([]string{"-p", "input=in.csv,smtp=" + n.server.Address, "--report", "run.json"}, args...)...)
	cmd.Dir, cmd.Env = n.dir, []string{"SSL_CERT_FILE=" + n.server.CAFile}
	return cmd
}

func (n nightly) run(t *testing.T, input string, wantCode int, args ...string) (log string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(n.dir, "in.csv"), []byte(input), 0o666); err != nil {
		t.Fatal(err)
	}
	cmd := n.command(t, args...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantCode {
		t.Fatalf("%v, want exit code %d\n%s", err, wantCode, output)
	}
	return string(output)
}

func (n nightly) table(t *testing.T) (summary string) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(n.dir, "out", "warehouse.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.QueryRowContext(t.Context(), "SELECT count(*) || ' rows, ids ' || sum(order_id) FROM sales").Scan(&summary); err != nil {
		t.Fatal(err)
	}
	return summary
}

func (n nightly) report(t *testing.T) (account report.Run) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(n.dir, "run.json"))
	if err == nil {
		err = json.Unmarshal(text, &account)
	}
	if err != nil {
		t.Fatal(err)
	}
	return account
}

func rowsLike(format string, count int) string {
	var rows strings.Builder
	for id := 1; id <= count; id++ {
		fmt.Fprintf(&rows, format+"\n", id)
	}
	return rows.String()
}

func TestNightly(t *testing.T) {
	skipIfShort(t)
	if runtime.GOOS != "linux" {
		t.Skip("the binary is made to trust the test's mail server through SSL_CERT_FILE, which only Linux reads")
	}
	t.Parallel()
	n := nightly{binary: filepath.Join(t.TempDir(), "nightly"), dir: t.TempDir(), server: mailtest.Start(t, "starttls")}
	if output, err := exec.CommandContext(t.Context(), "sluice", "build", "../../examples/nightly/nightly.yaml", "-o", n.binary).CombinedOutput(); err != nil || len(output) > 0 {
		t.Fatalf("%v\n%s", err, output)
	}
	sample, err := os.ReadFile("../../examples/nightly/sales.csv")
	if err != nil {
		t.Fatal(err)
	}

	n.run(t, string(sample), 0, "--run-date", "2026-02-27")
	loaded := n.table(t)
	archived, _ := os.ReadFile(filepath.Join(n.dir, "out/archive/2026-02-27/in.csv"))
	if mails := n.server.Take(); len(mails) > 0 || !strings.HasPrefix(loaded, "29 rows") || string(archived) != string(sample) {
		t.Fatalf("a good file gave %s, an archive of %d bytes and %v", loaded, len(archived), mails)
	}

	good := rowsLike("%d,2026-02-28,Amato,1.50,EUR", 50)
	for name, c := range map[string]struct{ input, cause, withheld string }{
		"shifted":          {salesHeader + rowsLike("%d,Amato,1.50,EUR,2026-02-28", 3000), "max_percent", "Amato"},
		"empty":            {"", "the file is empty", "Amato"},
		"header only":      {salesHeader, "under expect.min_rows", "Amato"},
		"unknown currency": {salesHeader + good + "51,2026-02-28,Amato,1.50,XTS\n", "line 52: unknown currency ${row.currency}", "XTS"},
	} {
		n.run(t, c.input, 1)
		mails := n.server.Take()
		if got := n.table(t); got != loaded || len(mails) != 1 {
			t.Fatalf("%s: the table has %s, and %d mails came", name, got, len(mails))
		}
		m := mails[0]
		t.Logf("%s:\n%s", name, m.Text)
		if !m.Encrypted || m.Subject != "The nightly load failed at load" || !strings.Contains(m.Text, c.cause) ||
			strings.Contains(m.Text, c.withheld) || len(m.Attachments) > 0 {
			t.Errorf("%s: %+v", name, m)
		}
	}

	t.Run("mail server down", func(t *testing.T) {
		// The port stays ours, so that no other server can get the mail; it hangs up on every caller.
		down, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer down.Close()
		go func() {
			for conn, err := down.Accept(); err == nil; conn, err = down.Accept() {
				_ = conn.Close()
			}
		}()
		log := n.run(t, "", 1, "-p", "smtp="+down.Addr().String(), "-l", "error")
		if !strings.Contains(log, "the file is empty") || !strings.Contains(log, "cannot send the mail through "+down.Addr().String()) {
			t.Error(log)
		}
	})

	// The input is a pipe that never ends, so the signal comes with rows in an open transaction.
	t.Run("SIGTERM in mid-load", func(t *testing.T) {
		pipe := filepath.Join(n.dir, "pipe.csv")
		if err := syscall.Mkfifo(pipe, 0o666); err != nil {
			t.Fatal(err)
		}
		cmd := n.command(t, "-p", "input=pipe.csv")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		feed, err := os.OpenFile(pipe, os.O_WRONLY, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer feed.Close()
		if _, err := feed.WriteString(salesHeader + strings.Repeat(good, 2000)); err != nil {
			t.Fatal(err)
		}
		n.terminate(t, cmd, "load")
		if got := n.table(t); got != loaded {
			t.Errorf("the table has %s", got)
		}
	})

	t.Run("SIGTERM while waiting", func(t *testing.T) {
		cmd := n.command(t, "-p", "input=late.csv,wait=1h")
		log, err := cmd.StderrPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		for lines := bufio.NewScanner(log); lines.Scan(); {
			if strings.Contains(lines.Text(), "waiting up to 1h") {
				break
			}
		}
		n.terminate(t, cmd, "arrived")
	})
}

func (n nightly) terminate(t *testing.T, cmd *exec.Cmd, during string) {
	t.Helper()
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	err := cmd.Wait()
	cause := n.report(t).Cause
	if cmd.ProcessState.ExitCode() != 1 || cause.Kind != report.Interrupted || cause.Action != during || len(n.server.Take()) > 0 {
		t.Errorf("%v, with the cause %+v", err, cause)
	}
}
