package cli

import (
	"encoding/json"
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
	if d.rounds != nil {
		fmt.Fprintf(&text, "\nThe phases of a sharded run are %s. There, 75 means: run the same command again.\n",
			strings.Join(d.rounds, ", "))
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

// description is what a binary needs and makes, for a scheduler or a catalogue.
type description struct {
	Name        string          `json:"name"`
	Kind        string          `json:"kind"`
	Description string          `json:"description,omitempty"`
	Compiler    string          `json:"compiler"`
	Hash        string          `json:"hash"`
	Parameters  []parameter     `json:"parameters"`
	Inputs      []spec.Endpoint `json:"inputs"`
	Outputs     []spec.Endpoint `json:"outputs"`
	Phases      []string        `json:"phases,omitempty"`
}

type parameter struct {
	Name        string  `json:"name"`
	Type        string  `json:"type"`
	Required    bool    `json:"required"`
	Secret      bool    `json:"secret"`
	Default     *string `json:"default,omitempty"`
	Env         string  `json:"env,omitempty"`
	Description string  `json:"description,omitempty"`
}

// printDescription tells only what was compiled in, so it needs no parameter and shows no secret.
func (p Program) printDescription(proc process) int {
	own := p.definition()
	d := description{
		Name: own.name, Kind: own.kind, Description: own.description, Compiler: p.Compiler, Hash: p.Hash,
		Parameters: []parameter{}, Inputs: []spec.Endpoint{}, Outputs: []spec.Endpoint{}, Phases: own.rounds,
	}
	for _, param := range own.params {
		told := parameter{
			Name: param.Name, Type: param.Type.String(), Required: param.Required, Secret: param.Secret,
			Env: param.Env, Description: param.Description,
		}
		if !param.Required && !param.Secret {
			told.Default = &param.Default
		}
		d.Parameters = append(d.Parameters, told)
	}
	for _, endpoint := range p.Endpoints {
		if endpoint.Output {
			d.Outputs = append(d.Outputs, endpoint)
		} else {
			d.Inputs = append(d.Inputs, endpoint)
		}
	}
	encoder := json.NewEncoder(proc.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(d); err != nil {
		fmt.Fprintf(proc.stderr, "%s: %v\n", proc.name, err)
		return ExitFailure
	}
	return ExitSuccess
}
