package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/codegen"
	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/toolchain"
	"github.com/sluice-etl/sluice/internal/tools/project"
	"github.com/sluice-etl/sluice/runtime/cli"
)

func buildCommand() *cobra.Command {
	var options toolchain.Options
	cmd := &cobra.Command{
		Use:   "build PATH...",
		Short: "Compile definitions into static binaries",
		Long: "Compile definitions into static binaries. " +
			"Given a folder or several files, it builds nothing unless all of them compile.",
		Example: "  sluice build sales.yaml -o bin/sales --os linux --arch arm64\n  sluice build pipelines -o bin",
		Args:    somePaths,
		PreRunE: func(*cobra.Command, []string) error { return toolchain.CheckPlatform(options.OS, options.Arch) },
		RunE: work(func(cmd *cobra.Command, args []string) error {
			paths, err := project.Find(args, project.Definitions)
			if err != nil {
				return err
			}
			plans, err := compileAll(cmd, paths)
			if err != nil {
				return err
			}
			return buildAll(cmd, plans, options, namesOne(args, paths))
		}),
	}
	cmd.Flags().StringVarP(&options.Output, "output", "o", "",
		"the `PATH` of the binary (default the definition's name), or the folder for several (default bin)")
	cmd.Flags().StringVar(&options.OS, "os", "",
		"the target `SYSTEM`: linux, darwin or windows (default this machine's)")
	cmd.Flags().StringVar(&options.Arch, "arch", "", "the target `ARCH`: amd64 or arm64 (default this machine's)")
	return cmd
}

// namesOne reports whether the arguments name one definition, which may be the folder of a CUE package.
func namesOne(args, found []string) bool {
	arg := filepath.Clean(args[0])
	isPackage := filepath.Ext(found[0]) == ".cue" && filepath.Dir(found[0]) == arg
	return len(args) == 1 && len(found) == 1 && (found[0] == arg || isPackage)
}

func compileAll(cmd *cobra.Command, paths []string) (plans []*plan.Pipeline, err error) {
	var diags diag.List
	owners := map[string]string{}
	for _, path := range paths {
		var own diag.List
		if compiled := compiler.Compile(path, compiler.Options{}, &own); compiled != nil {
			name := strings.ToLower(compiled.Name) // some file systems ignore case
			if owner, taken := owners[name]; taken {
				own.Errorf(diag.Pos{Source: &diag.Source{Name: path}}, diag.DuplicateName,
					"%s is called %q too, so one binary would replace the other", owner, compiled.Name).
					Fixf("rename one of them, or build them into different folders")
			}
			plans, owners[name] = append(plans, compiled), path
		}
		diags.Merge(&own)
	}
	return plans, printDiagnostics(cmd, &diags)
}

func buildAll(cmd *cobra.Command, plans []*plan.Pipeline, options toolchain.Options, single bool) error {
	output := options.Output
	for _, compiled := range plans {
		name := toolchain.Executable(compiled.Name, options.OS)
		options.Output = cmp.Or(output, name)
		if !single {
			options.Output = filepath.Join(cmp.Or(output, "bin"), name)
		}
		files, err := codegen.Generate(compiled)
		if err != nil {
			return err
		}
		if err := toolchain.Build(cmd.Context(), files, options); err != nil {
			return err
		}
		if !single {
			fmt.Fprintln(cmd.OutOrStdout(), options.Output)
		}
	}
	return nil
}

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
			return toolchain.Generate(cmd.Context(), dir, files)
		}),
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "", "the `DIR` to write: new, empty, or an earlier output")
	return cmd
}

func runCommand() *cobra.Command {
	var options compiler.Options
	var files []string
	var definition string
	binaryFlags, binaryArgs := cli.Flags()
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Build a definition and run it",
		Long: "Build a definition and run it. The flags are those of its binary, " +
			"but --project defaults to the folder of the project's file, or else the definition's.",
		Example: "  sluice run sales.yaml -p input=june.csv --report run.json\n" +
			"  sluice run sales.yaml --preview totals --rows 5",
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			switch {
			case options.Preview == "" && (cmd.Flags().Changed("rows") || cmd.Flags().Changed("preview")):
				return errors.New("name the step to preview, as --preview STEP")
			case options.PreviewRows < 1:
				return errors.New("--rows must be at least 1")
			}
			options.Project = cli.Project(binaryFlags)
			definition, err = definitionToRun(append(files, args...), options.Project)
			return err
		},
		RunE: work(func(cmd *cobra.Command, _ []string) error {
			name, source, err := generate(cmd, definition, options)
			if err != nil {
				return err
			}
			// As make sets $MAKE, so that a command action can call this same compiler.
			if self, err := os.Executable(); err == nil {
				_ = os.Setenv("SLUICE", self) // only a malformed name fails
			}
			// Of two --project flags, the later one counts.
			args := append([]string{"--project=" + compiler.ProjectOf(definition)}, binaryArgs()...)
			code, err := toolchain.Run(cmd.Context(), source, name, args)
			if err != nil {
				return err
			}
			return exitCode(code)
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringArrayVarP(&files, "file", "f", nil, "the definition, in place of `FILE`")
	cmd.Flags().AddFlagSet(binaryFlags)
	cmd.Flags().StringVar(&options.Preview, "preview", "", "print the first rows of `STEP`, and write no output")
	cmd.Flags().IntVar(&options.PreviewRows, "rows", 10, "preview `N` rows")
	return cmd
}

// definitionToRun returns the one file that is named. Like hop-run, it also looks for that in the project.
func definitionToRun(named []string, project string) (string, error) {
	if len(named) != 1 {
		return "", fmt.Errorf("run takes one file, as FILE or as -f FILE, and was given %d", len(named))
	}
	path := named[0]
	if rest, ok := strings.CutPrefix(path, "${PROJECT_HOME}/"); ok {
		return filepath.Join(project, rest), nil
	}
	if _, err := os.Stat(path); err != nil {
		if _, err := os.Stat(filepath.Join(project, path)); err == nil {
			return filepath.Join(project, path), nil
		}
	}
	return path, nil
}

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
