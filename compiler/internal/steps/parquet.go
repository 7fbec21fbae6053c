package steps

import (
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var parquetFormat = plan.Format{
	Package: "format/parquet", Extensions: []string{".parquet"},
	Positions: true, AsJSON: true, Bounded: true, Coded: true, OnlyUTF8: true, Sliced: true, Shipped: true,
	PartExtension: ".parquet", CompressesItself: true,
}

func readParquet(s *lower.Step, _ *lower.Stream) *lower.Stream {
	in, fields := input(s)
	return fields.scan(s, s.Reader(spec.ReadParquet{Input: in, Nesting: nesting(s, in.Fields)}, s.ZoneOption()))
}

func writeParquet(s *lower.Step, in *lower.Stream) *lower.Stream {
	out, write := output(s, in)
	options := spec.WriteParquet{Output: out, Compression: s.Options.Get("compression").Text()}
	write.Part = s.Writer(options, plan.Nil("UTC"))
	in.Write(write)
	return in
}
