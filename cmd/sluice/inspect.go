package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/tools/drawing"
	"github.com/sluice-etl/sluice/internal/tools/project"
	"github.com/sluice-etl/sluice/runtime/cli"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func checkCommand() *cobra.Command {
	var strict bool
	var format string
	cmd := &cobra.Command{
		Use:     "check PATH...",
		Short:   "Find the mistakes in definitions, tests and environment files, without building anything",
		Example: "  sluice check sales.yaml\n  sluice check . --strict --format github",
		Args:    somePaths,
		RunE: work(func(cmd *cobra.Command, args []string) error {
			var diags diag.List
			err := project.Check(args, &diags)
			if err != nil {
				return err
			}
			switch format {
			case "json":
				err = diags.WriteJSON(cmd.OutOrStdout())
			case "github":
				err = diags.WriteGitHub(cmd.OutOrStdout())
			default:
				err = diags.WriteText(cmd.ErrOrStderr())
			}
			if err == nil && (diags.HasErrors() || strict && diags.Has(diag.Warning)) {
				return exitCode(cli.ExitFailure)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	formatFlag(cmd, &format, "text", "json", "github")
	return cmd
}

// formatFlag adds --format, whose default is the first choice.
func formatFlag(cmd *cobra.Command, format *string, choices ...string) {
	list := strings.Join(choices[:len(choices)-1], ", ") + " or " + choices[len(choices)-1]
	cmd.Flags().StringVar(format, "format", choices[0], "the `FORMAT` to write: "+list)
	_ = cmd.RegisterFlagCompletionFunc("format", words(choices...)) // the flag exists
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !slices.Contains(choices, *format) {
			return fmt.Errorf("there is no format %q; use %s", *format, list)
		}
		return nil
	}
}

func explainCommand() *cobra.Command {
	var format string
	var shards int
	cmd := &cobra.Command{
		Use:   "explain FILE",
		Short: "Show how a definition will run: phases, fused steps, copies and exchanges",
		Example: "  sluice explain sales.yaml\n  sluice explain sales.yaml --format dot | dot -Tsvg > sales.svg\n" +
			"  sluice explain sales.yaml --shards 8",
		Args: oneFile,
		RunE: work(func(cmd *cobra.Command, args []string) error {
			pipeline, err := compile(cmd, args[0], compiler.Options{})
			out := cmd.OutOrStdout()
			switch {
			case err != nil:
			case format == "mermaid":
				_, err = io.WriteString(out, drawing.Mermaid(pipeline))
			case format == "dot":
				_, err = io.WriteString(out, drawing.Dot(pipeline))
			case shards > 0 && pipeline.Workflow != nil:
				err = errors.New("a workflow runs in one process; explain the pipeline that needs shards by itself")
			case shards > 0:
				err = errors.Join(compiler.Explain(out, pipeline), compiler.ExplainShards(out, pipeline, shards))
			default:
				err = compiler.Explain(out, pipeline)
			}
			return err
		}),
	}
	formatFlag(cmd, &format, "text", "mermaid", "dot")
	cmd.Flags().IntVar(&shards, "shards", 0, "also show what a run in `N` shards would share out")
	checkFormat := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("shards") && (shards < 1 || shards > spec.MaxShards || format != "text") {
			return fmt.Errorf("--shards takes a number from 1 to %d, and only --format text", spec.MaxShards)
		}
		return checkFormat(cmd, args)
	}
	return cmd
}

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
