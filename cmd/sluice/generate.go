package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/internal/toolchain"
)

func generateCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "generate FILE -o DIR",
		Short: "Write a definition's Go code, as a module that go build accepts",
		Args:  oneFile,
		PreRunE: func(*cobra.Command, []string) error {
			if dir == "" {
				return errors.New("name the folder to write, as -o DIR")
			}
			return nil
		},
		RunE: work(func(cmd *cobra.Command, args []string) error {
			_, files, err := generate(cmd, args[0], compiler.Options{})
			if err != nil {
				return err
			}
			return toolchain.WriteModule(dir, files)
		}),
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "", "the `DIR` to write: new, empty, or an earlier output")
	return cmd
}
