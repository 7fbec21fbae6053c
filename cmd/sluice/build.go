package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/internal/toolchain"
)

func buildCommand() *cobra.Command {
	var options toolchain.Options
	cmd := &cobra.Command{
		Use:     "build FILE",
		Short:   "Compile a definition into a static binary",
		Example: "  sluice build sales.yaml -o bin/sales --os linux --arch arm64",
		Args:    oneFile,
		PreRunE: func(*cobra.Command, []string) error { return toolchain.CheckPlatform(options.OS, options.Arch) },
		RunE: work(func(cmd *cobra.Command, args []string) error {
			name, files, err := generate(cmd, args[0], compiler.Options{})
			if err != nil {
				return err
			}
			if options.Output == "" {
				options.Output = toolchain.Executable(filepath.Base(name), options.OS)
			}
			return toolchain.Build(cmd.Context(), files, options)
		}),
	}
	cmd.Flags().StringVarP(&options.Output, "output", "o", "", "the `BINARY` to write (default the pipeline's name)")
	cmd.Flags().StringVar(&options.OS, "os", "", "the target `SYSTEM`: linux, darwin or windows (default this machine's)")
	cmd.Flags().StringVar(&options.Arch, "arch", "", "the target `ARCH`: amd64 or arm64 (default this machine's)")
	return cmd
}
