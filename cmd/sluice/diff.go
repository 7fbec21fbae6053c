package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/interrupt"
	"github.com/sluice-etl/sluice/internal/tools/gitrev"
	"github.com/sluice-etl/sluice/internal/tools/review"
	"github.com/sluice-etl/sluice/runtime/cli"
)

func diffCommand() *cobra.Command {
	var format string
	var failIfChanged bool
	cmd := &cobra.Command{
		Use:     "diff OLD NEW",
		Short:   "Tell what has changed in meaning between two definitions",
		Long:    "Tell what has changed in meaning between two definitions, each a file or a git REVISION:PATH. Formatting is no change.",
		Example: "  sluice diff main:sales.yaml sales.yaml --format markdown",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				old, current := "HEAD:./"+filepath.ToSlash(filepath.Clean(args[0])), args[0]
				if _, name, ok := cutRevision(args[0]); ok {
					old, current = args[0], name
				} else if filepath.IsAbs(current) {
					old = "REVISION:PATH"
				}
				return fmt.Errorf("diff takes two definitions, the old and the new, as in: sluice diff %s %s", old, current)
			}
			if len(args) != 2 {
				return fmt.Errorf("diff takes two definitions, and was given %d", len(args))
			}
			return nil
		},
		RunE: work(func(cmd *cobra.Command, args []string) error {
			old, err := outlineOf(cmd, args[0])
			if err != nil {
				return err
			}
			current, err := outlineOf(cmd, args[1])
			if err != nil {
				return err
			}
			changes, spell := review.Compare(old, current), review.Text
			if format == "markdown" {
				spell = review.Markdown
			}
			if _, err := io.WriteString(cmd.OutOrStdout(), spell(changes)); err != nil || !failIfChanged || len(changes) == 0 {
				return err
			}
			return exitCode(cli.ExitFailure)
		}),
	}
	cmd.Flags().BoolVar(&failIfChanged, "exit-code", false, "exit with 1 if anything has changed")
	formatFlag(cmd, &format, "text", "markdown")
	return cmd
}

// cutRevision splits REVISION:PATH, unless there is a file of that very name.
func cutRevision(path string) (revision, name string, ok bool) {
	revision, name, ok = strings.Cut(path, ":")
	return revision, name, ok && !isFile(path) && !isFolder(path) && filepath.VolumeName(path) == ""
}

// outlineOf takes a path, or REVISION:PATH. It prints errors, and leaves warnings to check.
func outlineOf(cmd *cobra.Command, path string) ([]review.Part, error) {
	names := strings.NewReplacer()
	if revision, name, ok := cutRevision(path); ok {
		dir, remove, err := interrupt.TempDir("", "sluice-diff-")
		if err != nil {
			return nil, err
		}
		defer remove()
		if path, err = gitrev.Export(cmd.Context(), revision, name, dir); err != nil {
			return nil, fmt.Errorf("cannot read %s:%s: %w", revision, name, err)
		}
		names = strings.NewReplacer(dir+string(filepath.Separator), revision+":")
	}
	var diags diag.List
	if parts := compiler.Outline(path, &diags); parts != nil {
		return parts, nil
	}
	var text strings.Builder
	_ = diags.WriteText(&text) // a builder takes anything
	fmt.Fprint(cmd.ErrOrStderr(), names.Replace(text.String()))
	return nil, exitCode(cli.ExitFailure)
}
