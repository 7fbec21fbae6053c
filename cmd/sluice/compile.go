package main

import (
	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/codegen"
	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/cli"
)

// compile compiles a definition and prints its diagnostics.
func compile(cmd *cobra.Command, path string, options compiler.Options) (*plan.Pipeline, error) {
	var diags diag.List
	pipeline := compiler.Compile(path, options, &diags)
	return pipeline, printDiagnostics(cmd, &diags)
}

// printDiagnostics fails if any of them is an error.
func printDiagnostics(cmd *cobra.Command, diags *diag.List) error {
	if err := diags.WriteText(cmd.ErrOrStderr()); err != nil {
		return err
	}
	if diags.HasErrors() {
		return exitCode(cli.ExitFailure)
	}
	return nil
}

// generate compiles a definition to Go, and returns the pipeline's name and the files.
func generate(cmd *cobra.Command, path string, options compiler.Options) (string, map[string][]byte, error) {
	pipeline, err := compile(cmd, path, options)
	if err != nil {
		return "", nil, err
	}
	files, err := codegen.Generate(pipeline)
	return pipeline.Name, files, err
}
