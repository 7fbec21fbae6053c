package compiler

import "github.com/sluice-etl/sluice/compiler/internal/load"

// JSONSchema returns one JSON Schema for pipelines, workflows, tests and project files.
func JSONSchema() ([]byte, error) { return load.NewSchema().JSONSchema() }
