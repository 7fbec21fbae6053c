package main

import (
	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
)

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain FILE",
		Short: "Show how a definition will run: phases, fused steps, copies and exchanges",
		Args:  oneFile,
		RunE: work(func(cmd *cobra.Command, args []string) error {
			pipeline, err := compile(cmd, args[0], compiler.Options{})
			if err != nil {
				return err
			}
			return compiler.Explain(cmd.OutOrStdout(), pipeline)
		}),
	}
}
