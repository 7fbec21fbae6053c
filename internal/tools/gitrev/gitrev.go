// Package gitrev copies the definitions of a git revision out of the repository of the working directory.
package gitrev

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/internal/interrupt"
)

// Exists reports whether git knows a revision.
func Exists(ctx context.Context, revision string) bool {
	_, err := git(ctx, "", "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{tree}")
	return err == nil
}

// MergeBase returns the commit at which two revisions have parted.
func MergeBase(ctx context.Context, a, b string) (string, error) {
	commit, err := git(ctx, "", "merge-base", "--end-of-options", a, b)
	if err != nil && Exists(ctx, a) && Exists(ctx, b) {
		return "", errors.New("they have no commit in common; in a shallow clone, fetch their history")
	}
	return strings.TrimSpace(string(commit)), err
}

// AbsentError says that a revision has nothing at a path.
type AbsentError struct{ revision, name string }

func (e *AbsentError) Error() string {
	return fmt.Sprintf("%s has no definition %s; "+
		"the path starts at the top of the repository, or with ./ at this folder",
		e.revision, e.name)
}

// Export writes the definitions, environment files and Go code of a revision into an empty folder, and returns the path
// there of one file or folder. As in git, that is named from the top of the repository, or from the working directory
// if it starts with a dot.
func Export(ctx context.Context, revision, name, dir string) (string, error) {
	if first, _, _ := strings.Cut(name, "/"); first == "." || first == ".." {
		prefix, err := git(ctx, "", "rev-parse", "--show-prefix")
		if err != nil {
			return "", err
		}
		name = path.Join(strings.TrimSuffix(string(prefix), "\n"), name)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	// The search for a project's file ends at the top of a repository.
	if err := errors.Join(root.Mkdir(".git", 0o777), export(ctx, revision, root)); err != nil {
		return "", err
	}
	if _, err := root.Stat(path.Clean(name)); err != nil {
		return "", &AbsentError{revision, name}
	}
	return filepath.Join(dir, name), nil
}

func isWanted(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	isEnvironment := extension == ".json" && path.Base(path.Dir(name)) == "environments"
	isGo := slices.Contains([]string{".go", ".s", ".h"}, extension) && !strings.HasSuffix(name, "_test.go") ||
		slices.Contains([]string{"go.mod", "go.sum"}, path.Base(name))
	return isEnvironment || isGo || slices.Contains([]string{".yaml", ".yml", ".cue"}, extension)
}

func export(ctx context.Context, revision string, root *os.Root) error {
	listing, err := git(ctx, "", "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", revision)
	if err != nil {
		return err
	}
	var embedded []string
	err = copyOut(ctx, revision, string(listing), isWanted, func(name, mode string, contents []byte) error {
		if path.Ext(name) == ".go" {
			embedded = append(embedded, embedPatterns(name, contents)...)
		}
		return write(root, name, mode, contents)
	})
	if err != nil || len(embedded) == 0 {
		return err
	}
	isEmbedded := func(name string) bool { return !isWanted(name) && isWithin(name, embedded) }
	return copyOut(ctx, revision, string(listing), isEmbedded, func(name, mode string, contents []byte) error {
		return write(root, name, mode, contents)
	})
}

var (
	embedLine    = regexp.MustCompile(`(?m)^\s*//go:embed\s(.*)`)
	embedPattern = regexp.MustCompile("\"[^\"]*\"|`[^`]*`|\\S+")
)

// embedPatterns returns those of a Go file, from the top of the repository.
func embedPatterns(name string, source []byte) (patterns []string) {
	for _, line := range embedLine.FindAllSubmatch(source, -1) {
		for _, pattern := range embedPattern.FindAllString(string(line[1]), -1) {
			patterns = append(patterns, path.Join(path.Dir(name), strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:")))
		}
	}
	return patterns
}

// isWithin reports whether one of the patterns matches a file, or a folder that it is in.
func isWithin(name string, patterns []string) bool {
	return name != "." && (isWithin(path.Dir(name), patterns) || slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	}))
}

// copyOut hands over the wanted files of a revision's listing.
func copyOut(
	ctx context.Context, revision, listing string, isWanted func(name string) bool,
	take func(name, mode string, contents []byte) error,
) error {
	var names, modes []string
	var request strings.Builder
	for entry := range strings.SplitSeq(listing, "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about) // mode, type and object
		if len(fields) == 3 && fields[1] == "blob" && isWanted(name) {
			names, modes = append(names, name), append(modes, fields[0])
			request.WriteString(fields[2] + "\n")
		}
	}
	blobs, err := git(ctx, request.String(), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return err
	}
	for i, name := range names {
		header, rest, _ := bytes.Cut(blobs, []byte("\n"))
		size, err := strconv.Atoi(string(header))
		if err != nil || size >= len(rest) {
			return fmt.Errorf("git cannot give %s:%s; fetch that revision in full", revision, name)
		}
		if err := take(name, modes[i], rest[:size]); err != nil {
			return err
		}
		blobs = rest[size+1:]
	}
	return nil
}

func write(root *os.Root, name, mode string, contents []byte) error {
	const symbolicLink = "120000"
	defer interrupt.Postpone()() // or the folder could fill as fast as it is removed
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if mode == symbolicLink {
		return root.Symlink(string(contents), name)
	}
	return root.WriteFile(name, contents, 0o666)
}

func git(ctx context.Context, input string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	var output, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &output, &stderr
	err := interrupt.Run(cmd)
	if _, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("git: %s", strings.TrimPrefix(strings.TrimSpace(stderr.String()), "fatal: "))
	}
	return output.Bytes(), err
}
