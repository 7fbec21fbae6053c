package steps

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var jsonFormat = plan.Format{
	Package: "format/json", Extensions: []string{".json", ".jsonl", ".ndjson"},
	AsJSON: true, Records: true, OnlyUTF8: true, Sliced: true, Shipped: true, PartExtension: ".jsonl",
}

func readJSON(s *lower.Step, _ *lower.Stream) *lower.Stream {
	in, fields := input(s)
	return fields.scan(s, s.Reader(spec.ReadJSON{Input: in, Nesting: nesting(s, in.Fields)}, s.ZoneOption()))
}

func writeJSON(s *lower.Step, in *lower.Stream) *lower.Stream {
	out, write := output(s, in)
	options := spec.WriteJSON{Output: out, Array: s.Options.Get("layout").Text() == "array"}
	if options.Array && options.Append {
		s.Errorf(s.Options.Get("append"), diag.Conflict, "rows cannot be appended to an array").
			Fixf("use \"layout: lines\"")
	}
	forWritten(s, in, "columns", out.Fields, func(field *spec.Field, path *load.Node) { field.Column = path.Text() })
	checkNesting(s, out.Fields)
	write.Part = s.Writer(options, s.ZoneOption())
	in.Write(write)
	return in
}

// checkNesting refuses two fields in one place of an object, and a field in the place of a nested object.
func checkNesting(s *lower.Step, fields []spec.Field) {
	owners := map[string]string{}
	for _, field := range fields {
		if field.Column == "" {
			owners[field.Name] = field.Name
		}
	}
	isObject := map[string]bool{}
	for _, field := range fields {
		for end := 1; end <= len(field.Column); end++ {
			leaf := end == len(field.Column)
			if !leaf && field.Column[end] != '.' {
				continue
			}
			place := field.Column[:end]
			if owner, taken := owners[place]; taken && (leaf || !isObject[place]) {
				s.Errorf(s.Options.Get("columns").Get(field.Name), diag.Conflict, "%q and %q both go to %s",
					owner, field.Name, place).
					Fixf("give one of them another path")
			}
			owners[place], isObject[place] = field.Name, !leaf
		}
	}
}
