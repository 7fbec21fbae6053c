//go:build unix

package proof

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-etl/sluice/runtime/report"
)

const loadRows = 10_000

// orders returns an input for the pipelines in testdata, of which every hundredth row is bad.
func orders(firstID, rows int) string {
	var text strings.Builder
	text.WriteString("id,state,amount,day,tags\n")
	for id := firstID; id < firstID+rows; id++ {
		fmt.Fprintf(&text, "%d,S%d,%d.25,2024-01-%02d,a|b\n", id, id%7, id*7919%997, map[bool]int{true: 32, false: 1 + id%28}[id%100 == 0])
	}
	return text.String()
}

// load is the pipeline of testdata/load.yaml, and its outputs for an old and a new input.
type load struct {
	binary   *bundle
	inputs   string
	old, new map[string]string
}

// TestRuns holds the tests of the pipelines in testdata, which share a binary.
func TestRuns(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	l := &load{binary: &bundle{}, inputs: t.TempDir()}
	for _, name := range []string{"load", "fused"} {
		files, err := generate("testdata/" + name + ".yaml")
		must(t, err)
		if name == "fused" {
			files["main.go"], err = os.ReadFile("testdata/allocations.go")
			must(t, err)
		}
		l.binary.add(name, files)
	}
	l.binary.vet(t, t.TempDir())
	l.binary.build(t, t.TempDir())
	l.old, l.new = l.outputsFor(t, "old.csv", orders(1, loadRows/2)), l.outputsFor(t, "new.csv", orders(loadRows, loadRows))

	t.Run("killed", l.killed)
	t.Run("out_of_space", l.outOfSpace)
	t.Run("interrupted", l.interrupted)
	t.Run("two_at_once", l.twoAtOnce)
	t.Run("no_allocation_per_row", func(t *testing.T) { checkAllocations(t, l.binary) })
}

// command keeps spill files beside the outputs, where anything that is left shows.
func (l *load) command(t *testing.T, dir, input string) *exec.Cmd {
	t.Helper()
	if input != "-" {
		input = filepath.Join(l.inputs, input)
	}
	return l.binary.command(t, "load", dir, "-p", "input="+input, "--threads", "3", "--row-set-size", "500", "--memory", "256KiB", "--temp-dir", ".")
}

func (l *load) outputsFor(t *testing.T, name, text string) map[string]string {
	t.Helper()
	writeFile(t, filepath.Join(l.inputs, name), text)
	dir := t.TempDir()
	cmd := l.command(t, dir, name)
	must(t, cmd.Run())
	files := filesIn(t, dir)
	if rows := strings.Count(files["sorted.csv"]+files["rejects.csv"], "\n"); len(files) != 4 || rows != strings.Count(text, "\n")+1 {
		t.Fatalf("%s gave %d files, and %d lines", name, len(files), rows)
	}
	if reportOf(t, cmd).SpilledBytes == 0 {
		t.Fatalf("%s did not spill", name)
	}
	return files
}

func (l *load) restore(t *testing.T, dir string) string {
	t.Helper()
	for name, text := range l.old {
		writeFile(t, filepath.Join(dir, name), text)
	}
	return dir
}

// inspect fails unless each output is wholly old or wholly new. It counts those that are new, and other files.
func (l *load) inspect(t *testing.T, dir string) (renewed, others int) {
	t.Helper()
	files := filesIn(t, dir)
	for name := range l.old {
		switch files[name] {
		case l.new[name]:
			renewed++
		case l.old[name]:
		default:
			t.Fatalf("%s has %d bytes, and is neither the old file nor the new one", name, len(files[name]))
		}
	}
	return renewed, len(files) - len(l.old)
}

func wantOnly(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if got := filesIn(t, dir); !maps.Equal(got, want) {
		t.Fatalf("the folder has %v, which are not the files expected", slices.Sorted(maps.Keys(got)))
	}
}

// follow starts a command, and returns its log, which has a line for each phase, block and published file.
func follow(t *testing.T, cmd *exec.Cmd) *bufio.Scanner {
	t.Helper()
	cmd.Args, cmd.Stderr = append(cmd.Args, "--level", "DEBUG"), nil
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	return bufio.NewScanner(log)
}

// linesUpTo reads a log as far as the first line that has a text, and returns the number of that line.
func linesUpTo(t *testing.T, log *bufio.Scanner, text string) int {
	t.Helper()
	for n := 1; log.Scan(); n++ {
		if strings.Contains(log.Text(), text) {
			return n
		}
	}
	t.Fatalf("the log ended without %q", text)
	return 0
}

// killed picks its points by the lines of the log, so that they cover the run however fast the machine is.
func (l *load) killed(t *testing.T) {
	dir, d := t.TempDir(), newDice(1, 0)
	whole := l.command(t, dir, "new.csv")
	lines := linesUpTo(t, follow(t, whole), "published ")
	must(t, whole.Wait())

	byRenewed, littered := map[int]int{}, 0
	for point := range 100 {
		cmd := l.command(t, l.restore(t, dir), "new.csv")
		log := follow(t, cmd)
		for range pick(d, d.IntN(lines), lines-2+d.IntN(6)) {
			log.Scan()
		}
		time.Sleep(time.Duration(d.IntN(pick(d, 1, 1000))) * time.Microsecond)
		_ = cmd.Process.Kill() // it may have ended
		succeeded := cmd.Wait() == nil
		renewed, others := l.inspect(t, dir)
		if succeeded && (renewed < len(l.new) || others > 0) {
			t.Fatalf("point %d: exit 0, with %d new outputs among %v", point, renewed, slices.Sorted(maps.Keys(filesIn(t, dir))))
		}
		byRenewed[renewed]++
		littered += min(others, 1)
	}
	t.Logf("runs by their number of new outputs: %v", byRenewed)
	if byRenewed[0] == 0 || littered == 0 {
		t.Error("no kill met a run at work")
	}

	cmd, _ := l.startHalfway(t, l.restore(t, dir))
	must(t, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	if renewed, others := l.inspect(t, dir); renewed > 0 || others == 0 {
		t.Fatalf("a run that was killed halfway left %d new outputs and %d other files", renewed, others)
	}
	must(t, l.command(t, dir, "new.csv").Run())
	wantOnly(t, dir, l.new)
}

func (l *load) outOfSpace(t *testing.T) {
	const blockBytes = 512 // the unit of ulimit -f
	shell, err := exec.LookPath("sh")
	must(t, err)
	largest, failedIn := len(l.new["sorted.csv"])/blockBytes, map[string]int{}
	for _, blocks := range []int{0, 1, largest / 10, largest / 2, largest - 1, largest, largest + 1, 2 * largest, 100 * largest} {
		for _, memory := range []string{"256KiB", "1GiB"} {
			dir := l.restore(t, t.TempDir())
			cmd := l.command(t, dir, "new.csv")
			cmd.Path, cmd.Args = shell, slices.Concat([]string{"sh", "-c", `ulimit -f "$0" && exec "$@"`, strconv.Itoa(blocks)}, cmd.Args, []string{"--memory", memory})
			if cmd.Run() == nil {
				failedIn[""]++
				wantOnly(t, dir, l.new)
				continue
			}
			cause := reportOf(t, cmd).Cause
			if failedIn[cause.Step]++; cause.Kind != report.System || !strings.Contains(cause.Message, syscall.EFBIG.Error()) {
				t.Errorf("%d blocks: the cause is %+v", blocks, cause)
			}
			wantOnly(t, dir, l.old)
		}
	}
	if failedIn[""] == 0 || failedIn["copy"] == 0 || failedIn["by_amount"] == 0 {
		t.Errorf("some runs should succeed, some fail in an output and some in a spill: %v", failedIn)
	}
}

// startHalfway returns a run that has written and spilled rows, and waits for the end of its input.
func (l *load) startHalfway(t *testing.T, dir string) (cmd *exec.Cmd, input io.Closer) {
	t.Helper()
	cmd = l.command(t, dir, "-")
	stdin, err := cmd.StdinPipe()
	must(t, err)
	log := follow(t, cmd)
	_, err = io.WriteString(stdin, orders(loadRows, loadRows))
	must(t, err)
	linesUpTo(t, log, "block 12:")
	return cmd, stdin
}

func (l *load) interrupted(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		dir := l.restore(t, t.TempDir())
		cmd, _ := l.startHalfway(t, dir)
		must(t, cmd.Process.Signal(signal))
		_ = cmd.Wait() // reportOf judges the exit code
		if account := reportOf(t, cmd); account.Status != report.Failed || account.Cause.Kind != report.Interrupted || account.SpilledBytes == 0 {
			t.Errorf("%v: %s after spilling %d bytes, with the cause %+v", signal, account.Status, account.SpilledBytes, account.Cause)
		}
		wantOnly(t, dir, l.old)
	}
}

func (l *load) twoAtOnce(t *testing.T) {
	dir := t.TempDir()
	slow, input := l.startHalfway(t, dir)
	must(t, l.command(t, dir, "old.csv").Run())
	if renewed, _ := l.inspect(t, dir); renewed > 0 {
		t.Errorf("%d outputs are those of the run that has not ended", renewed)
	}
	must(t, input.Close())
	must(t, slow.Wait())
	wantOnly(t, dir, l.new)

	for range 5 {
		one, other := l.command(t, dir, "old.csv"), l.command(t, dir, "new.csv")
		must(t, one.Start())
		must(t, other.Run())
		must(t, one.Wait())
		if _, others := l.inspect(t, dir); others > 0 {
			t.Errorf("%d other files are left", others)
		}
	}
}

func checkAllocations(t *testing.T, binary *bundle) {
	t.Helper()
	allocations := func(rows int) int {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, "in.csv"), orders(1, rows))
		cmd := binary.command(t, "fused", dir, "in.csv")
		if err := cmd.Run(); err != nil {
			t.Fatal(err, cmd.Stderr)
		}
		n, err := strconv.Atoi(strings.TrimSpace(fmt.Sprint(cmd.Stdout)))
		must(t, err)
		return n
	}
	// One row in a hundred takes the rarest path, so a single allocation there would pass the limit.
	const few, more = 30_000, 100_000
	extra := allocations(few+more) - allocations(few)
	if t.Logf("%d more rows took %d more allocations", more, extra); extra > more/200 {
		t.Fail()
	}
}
