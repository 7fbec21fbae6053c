package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/internal/tools/htmlreport"
)

func reportCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "report RUN.json",
		Short:   "Turn a run's report into one self-contained HTML page",
		Example: "  sluice run sales.yaml --report run.json\n  sluice report run.json",
		Args:    oneFile,
		PreRunE: func(_ *cobra.Command, args []string) error {
			if output == "" {
				output = strings.TrimSuffix(args[0], ".json") + ".html"
			}
			if filepath.Clean(output) == filepath.Clean(args[0]) {
				return fmt.Errorf("the page would replace the report %s; give -o another path", output)
			}
			return nil
		},
		RunE: work(func(cmd *cobra.Command, args []string) error {
			run, err := htmlreport.Load(args[0])
			if err != nil {
				return err
			}
			page, err := htmlreport.Render(run)
			if err != nil {
				return err
			}
			if output == "-" {
				_, err = cmd.OutOrStdout().Write(page)
				return err
			}
			return writeFile(output, page)
		}),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "",
		"the `FILE` to write, or - for standard output (default RUN.html)")
	return cmd
}

// writeFile makes the folders that the file needs.
func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}
