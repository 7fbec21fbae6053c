package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/internal/tools/drawing"
	"github.com/sluice-etl/sluice/runtime/spec"
)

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
