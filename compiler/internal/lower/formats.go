package lower

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Format returns the description of what the step reads or writes.
func (s *Step) Format() plan.Format { return s.kinds[s.Kind].Format }

// Reader adds the part that reads the step's format. Its constructor takes the run, the step and these arguments.
func (s *Step) Reader(args ...any) *plan.Part {
	part := s.Part("", Constructor(s.Format().Package, "NewReader", args...))
	part.Format = s.Format()
	return part
}

// Writer is [Step.Reader] for a sink.
func (s *Step) Writer(args ...any) *plan.Part {
	part := s.Part("", Constructor(s.Format().Package, "NewWriter", args...))
	part.Format = s.Format()
	if part.Format.Shipped {
		part.Shipping = "each shard encodes its own rows, and " + spec.FinishRound + " puts them together"
	}
	return part
}

// KindFor returns the format that an extension promises, or nil, and its kind of step for a role, or "".
func (p *Pipeline) KindFor(extension string, role graph.Role) (format *plan.Format, name string) {
	for other, kind := range p.kinds {
		if slices.Contains(kind.Format.Extensions, extension) {
			format = &kind.Format
			if kind.Role == role {
				name = other
			}
		}
	}
	return format, name
}

func (k Kind) describeAccess(step *spec.Step) {
	if k.Format.Package == "" || k.Format.Constant {
		return
	}
	step.Access, step.Transient = spec.Writes, k.Format.Transient
	if k.Role == graph.Source {
		step.Access = spec.Reads
	}
}
