package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/internal/toolchain"
	"github.com/sluice-etl/sluice/runtime/cli"
)

func runCommand() *cobra.Command {
	var options compiler.Options
	var files []string
	var definition string
	binaryFlags, binaryArgs := cli.Flags()
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Build a definition and run it",
		Long: "Build a definition and run it. The flags are those of its binary, " +
			"but --project defaults to the folder of the project's file, or else the definition's.",
		Example: "  sluice run sales.yaml -p input=june.csv --report run.json\n" +
			"  sluice run sales.yaml --preview totals --rows 5",
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			switch {
			case options.Preview == "" && (cmd.Flags().Changed("rows") || cmd.Flags().Changed("preview")):
				return errors.New("name the step to preview, as --preview STEP")
			case options.PreviewRows < 1:
				return errors.New("--rows must be at least 1")
			}
			options.Project = cli.Project(binaryFlags)
			definition, err = definitionToRun(append(files, args...), options.Project)
			return err
		},
		RunE: work(func(cmd *cobra.Command, _ []string) error {
			name, source, err := generate(cmd, definition, options)
			if err != nil {
				return err
			}
			// As make sets $MAKE, so that a command action can call this same compiler.
			if self, err := os.Executable(); err == nil {
				_ = os.Setenv("SLUICE", self) // only a malformed name fails
			}
			// Of two --project flags, the later one counts.
			args := append([]string{"--project=" + compiler.ProjectOf(definition)}, binaryArgs()...)
			code, err := toolchain.Run(cmd.Context(), source, name, args)
			if err != nil {
				return err
			}
			return exitCode(code)
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringArrayVarP(&files, "file", "f", nil, "the definition, in place of `FILE`")
	cmd.Flags().AddFlagSet(binaryFlags)
	cmd.Flags().StringVar(&options.Preview, "preview", "", "print the first rows of `STEP`, and write no output")
	cmd.Flags().IntVar(&options.PreviewRows, "rows", 10, "preview `N` rows")
	return cmd
}

// definitionToRun returns the one file that is named. Like hop-run, it also looks for that in the project.
func definitionToRun(named []string, project string) (string, error) {
	if len(named) != 1 {
		return "", fmt.Errorf("run takes one file, as FILE or as -f FILE, and was given %d", len(named))
	}
	path := named[0]
	if rest, ok := strings.CutPrefix(path, "${PROJECT_HOME}/"); ok {
		return filepath.Join(project, rest), nil
	}
	if _, err := os.Stat(path); err != nil {
		if _, err := os.Stat(filepath.Join(project, path)); err == nil {
			return filepath.Join(project, path), nil
		}
	}
	return path, nil
}
