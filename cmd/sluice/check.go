package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/internal/diag"
)

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check FILE...",
		Short: "Find the mistakes in definitions, without building or running them",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("check takes at least one file")
			}
			return nil
		},
		RunE: work(func(cmd *cobra.Command, args []string) error {
			var diags diag.List
			for _, path := range args {
				compiler.Check(path, &diags)
				if err := cmd.Context().Err(); err != nil {
					return err
				}
			}
			return printDiagnostics(cmd, &diags)
		}),
	}
}
