package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sluice-etl/sluice/runtime/spec"
)

const helpWidth = 100

func (d definition) help(command string, flags *pflag.FlagSet) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Runs the %s %s.\n", d.kind, d.name)
	if description := strings.TrimSpace(d.description); description != "" {
		fmt.Fprintf(&text, "\n%s\n", description)
	}
	fmt.Fprintf(&text, "\nUsage:\n  %s [flags]\n", command)
	if len(d.params) > 0 {
		params := table{indent: "  "}
		for _, param := range d.params {
			params.add(param.Name, param.Type.String(), describeParam(param))
		}
		fmt.Fprintf(&text, "\nParameters (-p name=value):\n%s", params.String())
	}
	fmt.Fprintf(&text, "\nFlags:\n%s", flags.FlagUsagesWrapped(helpWidth))
	text.WriteString("\nExit codes: 0 success or stopped, 1 failed, 9 bad command line or parameter.\n")
	if d.phases != nil {
		fmt.Fprintf(&text, "\nThe phases of a sharded run are %s. There, 75 means: run the same command again.\n", strings.Join(d.phases, ", "))
	}
	return text.String()
}

func describeParam(param spec.Param) string {
	var notes []string
	switch {
	case param.Required:
		notes = append(notes, "required")
	case !param.Secret:
		notes = append(notes, fmt.Sprintf("default %q", param.Default))
	}
	if param.Secret {
		notes = append(notes, "secret")
	}
	if param.Env != "" {
		notes = append(notes, "env "+param.Env)
	}
	return strings.TrimSpace(strings.TrimSpace(param.Description) + " (" + strings.Join(notes, ", ") + ")")
}
