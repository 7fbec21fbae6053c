//go:build unix

package outputs_test

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-etl/sluice/runtime/internal/statetest"
)

func TestPermissionsAreKept(t *testing.T) {
	tree{"out.csv": "old"}.enter(t)
	defer syscall.Umask(syscall.Umask(0o022))
	must(t, os.Chmod("out.csv", 0o460))
	job{path: "out.csv", alsoPath: "new.csv"}.run(t, "")
	for path, want := range map[string]fs.FileMode{"out.csv": 0o460, "new.csv": 0o644} {
		info, err := os.Stat(path)
		if must(t, err); info.Mode() != want {
			t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
		}
	}
}

func TestLinksAreWrittenThrough(t *testing.T) {
	tree{"real/a.csv": "old"}.enter(t)
	must(t, os.Symlink("real/a.csv", "a.csv"))
	must(t, os.Symlink("real/b.csv", "b.csv"))
	job{path: "a.csv", alsoPath: "real/a.csv"}.run(t, "both write")
	job{path: "a.csv", alsoPath: "b.csv"}.run(t, "")
	tree{"real/a.csv": "h\n", "real/b.csv": "h\n"}.check(t)
}

func TestAPipeIsWrittenDirectly(t *testing.T) {
	tree{}.enter(t)
	must(t, syscall.Mkfifo("pipe", 0o600))
	received := make(chan []byte)
	go func() {
		text, _ := os.ReadFile("pipe")
		received <- text
	}()
	job{path: "pipe", lines: []string{"1"}}.run(t, "")
	if got := <-received; string(got) != "h\n1\n" {
		t.Errorf("got %q", got)
	}
}

func TestManyFilesNeedFewDescriptors(t *testing.T) {
	tree{}.enter(t)
	statetest.Limit(t, syscall.RLIMIT_NOFILE, 64)
	j, want := job{path: "*/x.gz"}, tree{}
	for i := range maxFiles {
		j.lines, want[fmt.Sprint(i, "/x.gz")] = append(j.lines, fmt.Sprint(i)), fmt.Sprintf("h\n%d\n", i)
	}
	j.run(t, "")
	want.check(t)
}

func TestNoRoomLeavesTheOldFile(t *testing.T) {
	old := tree{"out.csv": "old"}
	old.enter(t)
	const room = 1 << 20 // the limit also holds for the files of go test
	statetest.Limit(t, syscall.RLIMIT_FSIZE, room)
	job{path: "out.csv", lines: []string{strings.Repeat("x", room)}}.run(t, "cannot write out.csv: file too large")
	old.check(t)
}

func TestALaterRunClearsWhatAKilledOneLeft(t *testing.T) {
	const victim = "SLUICE_TEST_VICTIM"
	if os.Getenv(victim) != "" {
		run := job{path: "out.csv", lines: []string{"lost"}}.stage(t.Context())
		fmt.Println("staged")
		_, _ = io.Copy(io.Discard, os.Stdin)
		run.Finish()
		return
	}
	self, err := os.Executable()
	must(t, err)
	tree{"out.csv": "old"}.enter(t)
	child := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), victim+"=1")
	_, err = child.StdinPipe()
	must(t, err)
	said, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	_, err = bufio.NewReader(said).ReadString('\n')
	must(t, err)

	job{path: "other.csv"}.run(t, "")
	must(t, child.Process.Kill())
	_ = child.Wait()
	if left, _ := filepath.Glob(".sluice-*-out.csv.tmp"); len(left) != 1 {
		t.Fatalf("the staging file of a live run was removed: %q", found(t))
	}
	job{path: "other.csv"}.run(t, "")
	tree{"out.csv": "old", "other.csv": "h\n"}.check(t)
}

func TestStaleFilesAndLinks(t *testing.T) {
	old("out/CA.csv out/rates.csv archive/NY.csv").enter(t)
	for link, target := range map[string]string{
		"out/latest.csv": "CA.csv", "out/NY.csv": "../archive/NY.csv", "rates.csv": "out/rates.csv", "here": "out",
	} {
		must(t, os.Symlink(target, link))
	}
	job{path: "here/*.csv", deleteStale: true, lines: []string{"CA"}, inputs: []string{"rates.csv"}}.run(t, "")
	old("out/rates.csv archive/NY.csv").with(tree{"out/CA.csv": "h\nCA\n"}).check(t)
	if left, _ := filepath.Glob("out/*"); fmt.Sprint(left) != "[out/CA.csv out/latest.csv out/rates.csv]" {
		t.Errorf("the folder has %v", left)
	}
}

func TestTwoNamesThatTurnOutToBeOneFileFail(t *testing.T) {
	before := old("a/out.csv")
	before.enter(t)
	run := job{path: "a/out.csv", alsoPath: "b/out.csv"}.stage(t.Context())
	// From here on the folders are one, as two names are where letter case is ignored.
	staged, _ := filepath.Glob("b/.sluice-*")
	for _, path := range staged {
		must(t, os.Rename(path, "a/"+filepath.Base(path)))
	}
	must(t, os.Remove("b"))
	must(t, os.Symlink("a", "b"))
	expect(t, run.Finish(), `it is the same file as a/out.csv, which "first" writes`)
	before.check(t)
}
