package toolchain

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// explainFailure turns the output of a failed go build into a message for someone who wrote no Go.
func explainFailure(output string) error {
	lineWith := func(pattern string) string {
		return regexp.MustCompile(`(?m)^.*(` + pattern + `).*$`).FindString(output)
	}
	// The go command heads the compiler's complaints with the package's name.
	compileError := lineWith(`^# github\.com/sluice-etl/sluice`) != "" && lineWith(`\.(go|s):\d+`) != ""
	machine := lineWith(`no space left|disk quota|permission denied|read-only file system|cannot allocate memory|` +
		`signal: killed|build cache|module cache|C compiler|requires cgo`)
	download := lineWith(`module lookup disabled|GOPROXY|Get "|reading (https?|file):|unrecognized import path|verifying .*@v|checksum mismatch`)
	switch {
	case compileError:
	case machine != "":
		return fmt.Errorf("the go command cannot build on this machine: %s", withoutPosition(machine))
	case download != "":
		return fmt.Errorf("cannot download the Go modules that the pipeline needs (%s); "+
			"the first build needs the network, or a GOPROXY or module cache that has them", withoutPosition(download))
	}
	const bug = "the generated code does not compile, which is a bug in Sluice and not in your pipeline"
	path, err := save(output)
	if err != nil {
		return fmt.Errorf("%s; please report it with this output:\n%s", bug, output)
	}
	return fmt.Errorf("%s; please report it with the file %s", bug, path)
}

func withoutPosition(line string) string {
	return regexp.MustCompile(`^(go|\S+\.go:\d+:\d+): `).ReplaceAllString(strings.TrimSpace(line), "")
}

func save(output string) (path string, err error) {
	file, err := os.CreateTemp("", "sluice-bug-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(output + "\n")
	return file.Name(), errors.Join(err, file.Close())
}
