package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
)

const versionLine = "sluice " + compiler.Version + "\n"

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show the compiler's version",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { fmt.Fprint(cmd.OutOrStdout(), versionLine) },
	}
}
