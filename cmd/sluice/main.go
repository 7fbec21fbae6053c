// Command sluice compiles data pipelines into native binaries.
package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/internal/interrupt"
	"github.com/sluice-etl/sluice/runtime/cli"
)

func main() { os.Exit(execute()) }

func execute() int {
	interrupt.Watch(func() {
		fmt.Fprintln(os.Stderr, "sluice: interrupted")
		os.Exit(cli.ExitFailure)
	})

	cmd, err := rootCommand().ExecuteC()
	if err == nil {
		return cli.ExitSuccess
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintln(os.Stderr, "sluice:", err)
	if _, ok := errors.AsType[workError](err); ok {
		return cli.ExitFailure
	}
	fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return cli.ExitUsage
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "sluice",
		Short:         "Sluice compiles a data pipeline, written in YAML or CUE, into one static binary.",
		Version:       compiler.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate(versionLine)
	root.AddCommand(
		initCommand(), checkCommand(), testCommand(), diffCommand(), explainCommand(), buildCommand(), runCommand(),
		generateCommand(), reportCommand(), imageCommand(), deployCommand(), importCommand(), schemaCommand(),
		versionCommand(),
	)
	addCompletions(root)
	return root
}

const versionLine = "sluice " + compiler.Version + "\n"

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show the compiler's version",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { fmt.Fprint(cmd.OutOrStdout(), versionLine) },
	}
}

// exitCode ends a command that has already said what there is to say.
type exitCode int

func (c exitCode) Error() string { return "exit code " + strconv.Itoa(int(c)) }

// workError is a command's own failure. Any other error is about the command line.
type workError struct{ error }

func (e workError) Unwrap() error { return e.error }

// work marks the errors of a command's body as its own.
func work(body func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := body(cmd, args); err != nil {
			return workError{err}
		}
		return nil
	}
}

func somePaths(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("%s takes at least one file or folder", cmd.Name())
	}
	return nil
}

func oneFile(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one file, and was given %d", cmd.Name(), len(args))
	}
	return nil
}
