package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/codegen"
	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/toolchain"
	"github.com/sluice-etl/sluice/internal/tools/project"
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
