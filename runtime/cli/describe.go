package cli

import (
	"encoding/json"
	"fmt"

	"github.com/sluice-etl/sluice/runtime/spec"
)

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
		Parameters: []parameter{}, Inputs: []spec.Endpoint{}, Outputs: []spec.Endpoint{}, Phases: own.phases,
	}
	for _, param := range own.params {
		told := parameter{param.Name, param.Type.String(), param.Required, param.Secret, nil, param.Env, param.Description}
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
