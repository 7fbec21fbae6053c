package steps

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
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

// checkWrittenPacking refuses a name that would promise readers a compression that no writer has.
func checkWrittenPacking(s *lower.Step) {
	path := s.Options.Get("path")
	if named := (spec.Input{}).CompressionOf(path.Text()); named == "zip" || named == "bzip2" {
		s.Errorf(path, diag.BadValue, "%s is read, but not written", named).
			Fixf("write path: %q; text is compressed if its name ends in .gz or .zst", spec.WithoutCompression(path.Text()))
	}
}
