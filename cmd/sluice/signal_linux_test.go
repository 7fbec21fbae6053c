package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

// endless holds work that would go on for long. Its go command leaves a work folder, and has a child of its own.
const endless = `
-- loops.cue --
import "list"
_n: list.Range(0, 100, 1)
steps: [for a in _n for b in _n for c in _n for d in _n for e in _n if e < 0 {}]
-- plain.yaml --
version: 1
pipeline: plain
steps:
  - {name: one, rows: {fields: {n: int}, values: [[1]]}}
  - {name: end, pass: {}}
-- plain.test.yaml --
version: 1
cases: [{name: one, expect: {one: [[1]]}}]
-- bin/go --
#!/bin/sh
[ "$1" = version ] && exec echo go1.99
mkdir "${GOTMPDIR:-$TMPDIR}/go-build1"
sleep 600 &
wait
`

func TestFirstSignalStopsACommand(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, c := range []struct {
		command string
		signal  syscall.Signal
		// busy is in the command line of the process that does the long work.
		busy string
	}{
		{"check loops.cue", syscall.SIGTERM, "/sluice"},
		{"diff HEAD:loops.cue plain.yaml", syscall.SIGINT, "/sluice"},
		{"build plain.yaml -o out/plain", syscall.SIGTERM, "sleep"},
		{"run plain.yaml", syscall.SIGINT, "sleep"},
		{"test", syscall.SIGTERM, "sleep"},
		{"image plain.yaml", syscall.SIGTERM, "sleep"},
	} {
		t.Run(c.command, func(t *testing.T) {
			dir, temp := endlessProject(t), t.TempDir()
			var stderr strings.Builder
			cmd := exec.CommandContext(t.Context(), "sluice", strings.Fields(c.command)...)
			cmd.Dir, cmd.Stderr = dir, &stderr
			cmd.Env = []string{"PATH=" + dir + "/bin:" + os.Getenv("PATH"), "TMPDIR=" + temp, "HOME=" + dir}
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			var children []string
			await(t, "the work to start", func() bool {
				children = descendants(strconv.Itoa(cmd.Process.Pid))
				return slices.ContainsFunc(children, runs(c.busy))
			})
			if err := cmd.Process.Signal(c.signal); err != nil {
				t.Fatal(err)
			}
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || stderr.String() != "sluice: interrupted\n" {
				t.Errorf("%v: %s", err, &stderr)
			}
			await(t, "its children to end", func() bool { return !slices.ContainsFunc(children, runs("")) })
			for _, pattern := range []string{temp + "/*", dir + "/out/*", dir + "/.cache/sluice/run/*"} {
				if left, _ := filepath.Glob(pattern); left != nil {
					t.Errorf("left behind: %s", left)
				}
			}
		})
	}
}

func endlessProject(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(endless)), dir); err != nil {
		t.Fatal(err)
	}
	prepare := exec.CommandContext(t.Context(), "sh", "-c",
		"chmod +x bin/go && git init -q && git add . && "+
			"git -c user.name=test -c user.email=test@example.com commit -qm all")
	prepare.Dir, prepare.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	if output, err := prepare.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return dir
}

// descendants returns the folders in /proc of the processes that stem from one.
func descendants(pid string) (found []string) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list) // a thread that has ended has none
		for child := range strings.FieldsSeq(string(children)) {
			found = append(append(found, "/proc/"+child), descendants(child)...)
		}
	}
	return found
}

// runs returns a test for a live process whose command line holds a text.
func runs(text string) func(process string) bool {
	return func(process string) bool {
		line, _ := os.ReadFile(process + "/cmdline") // one that has ended has none
		return len(line) > 0 && strings.Contains(string(line), text)
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
	}
}
