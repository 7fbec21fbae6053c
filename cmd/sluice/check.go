package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/tools/project"
	"github.com/sluice-etl/sluice/runtime/cli"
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
