package steps

import (
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// DeclaredFields returns the fields of a source that has no mistake, with all their options.
func DeclaredFields(s *lower.Step) []spec.Field {
	return declareFields(s, marks(s, s.Options)).fields
}
