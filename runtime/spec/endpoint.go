package spec

import "strings"

// IsRemote reports whether a path, or a template for one, names an object in a bucket.
func IsRemote(path string) bool { return strings.HasPrefix(strings.ToLower(path), "s3://") }

// Endpoint is a step that reads or writes files or a table, as --describe tells it.
type Endpoint struct {
	// Step is the step's name. Under a workflow it is ACTION/STEP.
	Step   string `json:"step"`
	Kind   string `json:"kind"`
	Output bool   `json:"-"`
	// Paths, Table and Query are templates.
	Paths      []string `json:"paths,omitempty"`
	Connection string   `json:"connection,omitempty"`
	Table      string   `json:"table,omitempty"`
	Query      string   `json:"query,omitempty"`
	// Fields is empty for a writer of raw records.
	Fields []EndpointField `json:"fields,omitempty"`
}

// EndpointField is a field, with its type as a definition spells it.
type EndpointField struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// EndpointFields returns the names and types of some fields.
func EndpointFields(fields []Field) []EndpointField {
	described := make([]EndpointField, len(fields))
	for i, field := range fields {
		described[i] = EndpointField{Name: field.Name, Type: field.Type.String()}
	}
	return described
}
