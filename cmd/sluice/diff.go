package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/internal/tools/project"
	"github.com/sluice-etl/sluice/runtime/cli"
)

func diffCommand() *cobra.Command {
	var format string
	var failIfChanged bool
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Tell what has changed in meaning between two definitions or two projects",
		Long: "Tell what has changed in meaning between two definitions or two projects. Formatting is no change.\n" +
			"Each side is a file, a folder, a git REVISION:PATH, or a REVISION alone.",
		Example: "  sluice diff main:sales.yaml sales.yaml\n  sluice diff main .\n" +
			"  sluice diff origin/main...HEAD --format markdown",
		Args: twoSides,
		RunE: work(func(cmd *cobra.Command, args []string) error {
			old, current, err := project.ParseSides(cmd.Context(), args)
			if err != nil {
				return err
			}
			report, err := project.Diff(cmd.Context(), old, current, cmd.ErrOrStderr())
			hasMistakes := errors.Is(err, project.ErrMistakes)
			if err != nil && !hasMistakes {
				return err
			}
			write := report.Text
			if format == "markdown" {
				write = report.Markdown
			}
			if _, err := io.WriteString(cmd.OutOrStdout(), write()); err != nil {
				return err
			}
			if hasMistakes || failIfChanged && !report.IsEmpty() {
				return exitCode(cli.ExitFailure)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&failIfChanged, "exit-code", false, "exit with 1 if anything has changed")
	formatFlag(cmd, &format, "text", "markdown")
	return cmd
}

func twoSides(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 2, len(args) == 1 && project.IsRange(args[0]):
		return nil
	case len(args) != 1:
		return fmt.Errorf("diff takes two definitions or two projects, and was given %d", len(args))
	}
	side := project.ParseSide(args[0])
	old, current := "HEAD:./"+filepath.ToSlash(filepath.Clean(side.Path)), side.Path
	switch {
	case side.Revision != "":
		old = args[0]
	case filepath.IsAbs(current):
		old = "REVISION:PATH"
	case project.IsFolder(current):
		old = "HEAD"
	case filepath.Ext(current) == "":
		old, current = args[0], "."
	}
	return fmt.Errorf("diff takes two definitions or two projects, the old and the new, as in: sluice diff %s %s",
		old, current)
}
