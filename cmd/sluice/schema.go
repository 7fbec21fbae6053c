package main

import (
	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the language as JSON Schema, from which editors complete and explain keys",
		Example: "  sluice schema > sluice.schema.json",
		Args:    cobra.NoArgs,
		RunE: work(func(cmd *cobra.Command, _ []string) error {
			text, err := compiler.JSONSchema()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		}),
	}
}
