package main

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)(?: file=(\\S+))?\n(.*?)^```$")
	prompt    = regexp.MustCompile(`(?m)^\$ `)
	// varying matches what differs from run to run: times of day, durations and digests.
	varying    = regexp.MustCompile(`\d{4}/\d\d/\d\d \d\d:\d\d:\d\d|\b[\d.]+ m?s\b|sha256:[0-9a-f]{64}`)
	dockerLoad = regexp.MustCompile(`^docker load -i (\S+)$`)
	dockerRun  = regexp.MustCompile(`^docker run --rm --user "\$\(id -u\)" -v "\$PWD:(\S+)" (\S+) (.*)$`)
)

// TestTutorial follows docs/tutorial.md as a reader would. It goes by the first line of each code block:
//
//	LANGUAGE file=NAME   write the file
//	diff file=NAME       change the file
//	console              run each command behind a "$ ", and compare what it prints; a line "..." matches any lines
//	sh                   installs the compiler, so it is not run
func TestTutorial(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	term := newTerminal(t)
	for _, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		switch language, file, text := block[1], block[2], block[3]; {
		case language == "diff":
			term.patch(file, text)
		case file != "":
			term.write(file, text)
		case language == "console":
			term.replay(text)
		case language != "sh":
			t.Fatalf("nothing checks this block:\n%s", block[0])
		}
	}
	if term.image == nil {
		t.Error("the tutorial does not get as far as an image")
	}
}

// A terminal runs the commands of a page of the manual in a folder of its own.
type terminal struct {
	t        *testing.T
	dir      string
	env      []string
	exitCode int // of the last command

	image v1.Image // the last one given to docker load
	tags  []string
}

func newTerminal(t *testing.T) *terminal {
	term := &terminal{t: t, dir: t.TempDir(), env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}}
	for name, value := range sharedEnvironment(t) {
		term.env = append(term.env, name+"="+value)
	}
	return term
}

func (term *terminal) check(err error) {
	term.t.Helper()
	if err != nil {
		term.t.Fatal(err)
	}
}

func (term *terminal) write(name, text string) {
	term.check(os.WriteFile(filepath.Join(term.dir, name), []byte(text), 0o666))
}

// patch applies a diff without line numbers, whose old lines must stand in the file exactly once.
func (term *terminal) patch(name, diff string) {
	before, after := "\n", "\n"
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	text, err := os.ReadFile(filepath.Join(term.dir, name))
	term.check(err)
	if count := strings.Count(string(text), before); count != 1 {
		term.t.Fatalf("this change fits %s in %d places:\n%s\nThe file is:\n%s", name, count, diff, text)
	}
	term.write(name, strings.Replace(string(text), before, after, 1))
}

// replay runs the commands of a transcript. One may fail only if the transcript goes on to show its exit code.
func (term *terminal) replay(transcript string) {
	entries := prompt.Split(transcript, -1)[1:]
	for i, entry := range entries {
		command, want, _ := strings.Cut(entry, "\n")
		got := term.run(command)
		if !matchesOutput(got, want) {
			term.t.Fatalf("$ %s\nprints:\n%s\nbut the page says:\n%s", command, got, want)
		}
		showsCode := i+1 < len(entries) && strings.HasPrefix(entries[i+1], "echo $?\n")
		if term.exitCode != 0 && !showsCode {
			term.t.Fatalf("$ %s\nexits with %d:\n%s", command, term.exitCode, got)
		}
	}
}

func matchesOutput(got, want string) bool {
	pattern := regexp.QuoteMeta(varying.ReplaceAllString(want, "*"))
	pattern = strings.ReplaceAll("\n"+pattern, "\n"+regexp.QuoteMeta("...\n"), `\n(?:.*\n)*`)
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString("\n" + varying.ReplaceAllString(got, "*"))
}

// run returns what a command prints. It does Docker's part itself, so that no daemon is needed.
func (term *terminal) run(command string) string {
	if match := dockerLoad.FindStringSubmatch(command); match != nil {
		term.loadImage(filepath.Join(term.dir, match[1]))
		return ""
	}
	script, env := strings.ReplaceAll(command, "$?", strconv.Itoa(term.exitCode)), term.env
	if match := dockerRun.FindStringSubmatch(command); match != nil {
		script, env = strconv.Quote(term.unpackEntrypoint(match[2], match[1]))+" "+match[3], []string{}
	}
	cmd := exec.CommandContext(term.t.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Env = term.dir, env
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		term.check(err)
	}
	term.exitCode = cmd.ProcessState.ExitCode()
	return string(output)
}

func (term *terminal) loadImage(file string) {
	open := func() (io.ReadCloser, error) { return os.Open(file) }
	manifest, err := tarball.LoadManifest(open)
	term.check(err)
	term.tags = manifest[0].RepoTags
	term.image, err = tarball.Image(open, nil)
	term.check(err)
}

// unpackEntrypoint returns a copy of the program that the loaded image starts. The image must have the given name, and
// work in the folder that is mounted.
func (term *terminal) unpackEntrypoint(name, mount string) string {
	if runtime.GOOS != "linux" {
		term.t.Skip("the program in an image runs only on Linux")
	}
	if !slices.Contains(term.tags, name+":latest") {
		term.t.Fatalf("there is no image %s, only %q", name, term.tags)
	}
	file, err := term.image.ConfigFile()
	term.check(err)
	config := file.Config
	if config.WorkingDir != mount || len(config.Entrypoint) != 1 {
		term.t.Fatalf("the image starts %q in %s, want one program in %s", config.Entrypoint, config.WorkingDir, mount)
	}

	files := mutate.Extract(term.image)
	defer files.Close()
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		if err != nil {
			term.t.Fatalf("looking for %s in the image: %v", config.Entrypoint[0], err)
		}
		if path.Join("/", header.Name) == config.Entrypoint[0] {
			return term.saveProgram(archive, header.FileInfo().Mode())
		}
	}
}

// saveProgram writes through another process. A file that this one held open could pass to the child of a parallel
// test, and Linux refuses to run a file that is open for writing.
func (term *terminal) saveProgram(contents io.Reader, mode os.FileMode) string {
	program := filepath.Join(term.t.TempDir(), "program")
	cmd := exec.CommandContext(term.t.Context(), "sh", "-c", `cat > "$0"`, program)
	cmd.Stdin = contents
	term.check(cmd.Run())
	term.check(os.Chmod(program, mode))
	return program
}
