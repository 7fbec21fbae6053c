package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/internal/drawing"
)

func explainCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:     "explain FILE",
		Short:   "Show how a definition will run: phases, fused steps, copies and exchanges",
		Example: "  sluice explain sales.yaml\n  sluice explain sales.yaml --format dot | dot -Tsvg > sales.svg",
		Args:    oneFile,
		RunE: work(func(cmd *cobra.Command, args []string) error {
			pipeline, err := compile(cmd, args[0], compiler.Options{})
			switch {
			case err != nil:
			case format == "mermaid":
				_, err = io.WriteString(cmd.OutOrStdout(), drawing.Mermaid(pipeline))
			case format == "dot":
				_, err = io.WriteString(cmd.OutOrStdout(), drawing.Dot(pipeline))
			default:
				err = compiler.Explain(cmd.OutOrStdout(), pipeline)
			}
			return err
		}),
	}
	formatFlag(cmd, &format, "text", "mermaid", "dot")
	return cmd
}
