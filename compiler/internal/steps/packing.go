package steps

import (
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/internal/diag"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// packing reads how the files of an input, whose paths are known, are packed.
func packing(s *lower.Step, in *spec.Input) {
	in.Compression = s.Options.Get("compression").Text()
	member := s.Options.Get("member")
	if member == nil {
		return
	}
	in.Member = s.PublicTemplate(member)
	if !in.MayNeed("zip") {
		s.Errorf(member, diag.Conflict, "member applies only to a zip archive").
			Fixf("add \"compression: zip\", or remove member")
	}
}
