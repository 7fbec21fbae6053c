package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// addCompletions tells the scripts of `sluice completion` what arguments and flags can be.
func addCompletions(root *cobra.Command) {
	definitions := cobra.FixedCompletions([]string{"yaml", "yml", "cue"}, cobra.ShellCompDirectiveFilterFileExt)
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	flags := map[string]cobra.CompletionFunc{
		"os": words("linux", "darwin", "windows"), "arch": words("amd64", "arm64"), "log-format": words("text", "json"),
		"level":   words("NOTHING", "ERROR", "MINIMAL", "BASIC", "DETAILED", "DEBUG", "ROWLEVEL"),
		"project": folders, "temp-dir": folders, "layout": folders,
		"environment": completeEnvironment,
		"parameters":  fromDefinition(parameterNames, cobra.ShellCompDirectiveNoSpace),
		"preview":     fromDefinition(stepNames, 0),
	}
	commands := slices.Clone(root.Commands())
	for _, cmd := range root.Commands() {
		commands = append(commands, cmd.Commands()...)
	}
	for _, cmd := range commands {
		switch cmd.Name() {
		case "check", "build", "run", "generate", "explain", "test", "diff", "image", "kubernetes":
			cmd.ValidArgsFunction = definitions
		}
		for name, complete := range flags {
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // it fails for a command without that flag
		}
	}
}

func words(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// fromDefinition offers words of the definition that is already on the command line, if that compiles.
func fromDefinition(words func(*plan.Pipeline) []string, directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) (offered []string, _ cobra.ShellCompDirective) {
		if len(args) > 0 {
			if compiled := compiler.Compile(args[0], compiler.Options{}, &diag.List{}); compiled != nil {
				offered = words(compiled)
			}
		}
		return offered, directive | cobra.ShellCompDirectiveNoFileComp
	}
}

func parameterNames(p *plan.Pipeline) (names []string) {
	for _, param := range p.Params {
		names = append(names, cobra.CompletionWithDesc(param.Name+"=", param.Description))
	}
	return names
}

func stepNames(p *plan.Pipeline) (names []string) {
	for _, step := range p.Steps {
		names = append(names, cobra.CompletionWithDesc(step.Name, step.Kind))
	}
	return names
}

func completeEnvironment(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	project := "."
	if len(args) > 0 {
		project = compiler.ProjectOf(args[0])
	}
	paths, _ := filepath.Glob(filepath.Join(project, "environments", "*.*")) // with none, the shell offers paths
	for _, path := range paths {
		names = append(names, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	}
	return names, cobra.ShellCompDirectiveDefault
}
