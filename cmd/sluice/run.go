package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/internal/toolchain"
	"github.com/sluice-etl/sluice/runtime/cli"
)

func runCommand() *cobra.Command {
	var options compiler.Options
	binaryFlags, binaryArgs := cli.Flags()
	cmd := &cobra.Command{
		Use:     "run FILE",
		Short:   "Build a definition and run it",
		Long:    "Build a definition and run it. The flags are those of its binary, but --project defaults to the definition's folder.",
		Example: "  sluice run sales.yaml -p input=june.csv --report run.json\n  sluice run sales.yaml --preview totals --rows 5",
		Args:    oneFile,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case options.Preview == "" && (cmd.Flags().Changed("rows") || cmd.Flags().Changed("preview")):
				return errors.New("name the step to preview, as --preview STEP")
			case options.PreviewRows < 1:
				return errors.New("--rows must be at least 1")
			}
			return nil
		},
		RunE: work(func(cmd *cobra.Command, args []string) error {
			name, files, err := generate(cmd, args[0], options)
			if err != nil {
				return err
			}
			// Of two --project flags, the later one counts.
			args = append([]string{"--project=" + folderOf(args[0])}, binaryArgs()...)
			code, err := toolchain.Run(cmd.Context(), files, name, args)
			if err != nil {
				return err
			}
			return exitCode(code)
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().AddFlagSet(binaryFlags)
	cmd.Flags().StringVar(&options.Preview, "preview", "", "print the first rows of `STEP`, and write no output")
	cmd.Flags().IntVar(&options.PreviewRows, "rows", 10, "preview `N` rows")
	return cmd
}

// folderOf returns the folder of a definition, which is itself a folder if it is a CUE package.
func folderOf(definition string) string {
	if info, err := os.Stat(definition); err == nil && info.IsDir() {
		return filepath.Clean(definition)
	}
	return filepath.Dir(definition)
}
