package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/internal/interrupt"
	"github.com/sluice-etl/sluice/internal/tools/project"
	"github.com/sluice-etl/sluice/templates"
)

// startProject writes the starter project. It replaces nothing, and writes nothing if a file that it needs is taken.
func startProject(cmd *cobra.Command, dir string) error {
	if project.IsFile(dir) {
		return fmt.Errorf("%s is a file; to draft a pipeline from it, write sluice init --from %[1]s", dir)
	}
	files, err := starterFiles()
	if err != nil {
		return err
	}
	var names, kept []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		switch _, err := os.Lstat(path); {
		case err != nil:
			names = append(names, name)
		case name == "README.md" || name == ".gitignore": // a new repository often has these
			kept = append(kept, path)
		default:
			return fmt.Errorf("%s already exists, so nothing was written; name a new folder", path)
		}
	}
	defer interrupt.Postpone()() // half a project would stand in the way of the next attempt
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := writeNew(path, files[name]); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), "wrote", path)
	}
	for _, path := range kept {
		fmt.Fprintln(cmd.OutOrStdout(), "kept ", path)
	}
	fmt.Fprint(cmd.OutOrStdout(), "\nIn that folder, try:\n  sluice run pipelines/sales.yaml\n  sluice test .\n"+
		"  sluice image pipelines/sales.yaml\n")
	return nil
}

func starterFiles() (map[string][]byte, error) {
	schema, err := compiler.JSONSchema()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{"sluice.schema.json": schema}
	starter, err := fs.Sub(templates.Starter, "starter")
	if err != nil {
		return nil, err
	}
	return files, fs.WalkDir(starter, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(starter, name)
		}
		return err
	})
}
