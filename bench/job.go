//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

const (
	// unseen is the group that runs only when it is named, so that nothing is tuned to it.
	unseen = "unseen"
	// controls is the group that explains the others' times, and so is left out of the overall figures.
	controls = "controls"
)

// job is the files jobs/GROUP/NAME.*. Its exported fields come from the "# bench:" line of its definition.
type job struct {
	name, group string
	// definition is the path of its pipeline, and stem that of its other files, without their endings.
	definition, stem string

	// Data lists its data sets, each after those that it is made from.
	Data []string `yaml:"data"`
	// Format is that of its inputs, if it is one of several jobs NAME_FORMAT.yaml that share their other files.
	Format string `yaml:"format"`
	// AnyOrder says that the order of the rows is no part of the result.
	AnyOrder bool `yaml:"any_order"`
	// CompareAs gives a type of DuckDB's to the columns that match a pattern, whose text differs from tool to tool.
	CompareAs map[string]string `yaml:"compare_as"`
	// Flags go to Sluice's binary.
	Flags []string `yaml:"flags"`
	// Postgres asks for a server.
	Postgres bool `yaml:"postgres"`
}

var optionsLine = regexp.MustCompile(`(?m)^# bench: (.*)`)

func readJob(definition string) (job, error) {
	stem := strings.TrimSuffix(definition, ".yaml")
	j := job{name: filepath.Base(stem), group: filepath.Base(filepath.Dir(stem)), definition: definition}
	text, err := os.ReadFile(definition)
	if err != nil {
		return j, err
	}
	line := optionsLine.FindStringSubmatch(string(text))
	if line == nil {
		return j, errors.New(`it needs a line such as "# bench: {data: [sales]}"`)
	}
	options := yaml.NewDecoder(strings.NewReader(line[1]))
	options.KnownFields(true)
	err = options.Decode(&j)
	j.stem = strings.TrimSuffix(stem, "_"+j.Format)
	return j, err
}

// has reports whether the job has a file with some ending.
func (j job) has(ending string) bool { return exists(j.stem + ending) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// chooseJobs returns the jobs that have one of the names, or are in a group that has. No name means all but the unseen.
func chooseJobs(dir string, names []string) (chosen []job, err error) {
	definitions, _ := filepath.Glob(dir + "/*/*.yaml") // the pattern is well formed
	if len(definitions) == 0 {
		return nil, errors.New("run this from the repository's root")
	}
	known := map[string]bool{}
	for _, path := range definitions {
		j, err := readJob(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if known[j.name] {
			return nil, fmt.Errorf("%s: another job or a group has this name", path)
		}
		known[j.name], known[j.group] = true, true
		if slices.Contains(names, j.name) || slices.Contains(names, j.group) || len(names) == 0 && j.group != unseen {
			chosen = append(chosen, j)
		}
	}
	for _, name := range names {
		if !known[name] {
			return nil, fmt.Errorf("there is no job or group %q; they are the files and folders of %s", name, dir)
		}
	}
	return chosen, nil
}
