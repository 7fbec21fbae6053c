package steps

import (
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var xlsxFormat = plan.Format{
	Package: "format/xlsx", Extensions: []string{".xlsx"}, Positions: true, Records: true, Sliced: true,
}

func readXLSX(s *lower.Step, _ *lower.Stream) *lower.Stream {
	in, fields := input(s)
	options := spec.ReadXLSX{Input: in, Heading: heading(s), Sheet: s.PublicTemplate(s.Options.Get("sheet"))}
	return fields.scan(s, s.Reader(options, s.ZoneOption()))
}
