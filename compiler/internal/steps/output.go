package steps

import (
	"path"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// output reads the options that all file writers have, and returns the operator that still lacks its part.
func output(s *lower.Step, in *lower.Stream) (spec.Output, *plan.Write) {
	out, write := spec.Output{Append: s.Options.Get("append").Bool()}, &plan.Write{}
	outputPath(s, in, &out, write)
	checkWrittenPacking(s)

	fields := writtenFields(s, in)
	write.Values = values(fields)
	for _, field := range fields {
		out.Fields = append(out.Fields, spec.Field{Name: field.Name, Type: field.Column.Type})
	}
	names := expr.Locale(s.Options, s.Names, s.Diags)
	forWritten(s, in, "formats", out.Fields, func(field *spec.Field, mask *load.Node) {
		format := expr.Format{Mask: mask.Text()}.Localize(field.Type, names)
		field.Format, field.Spelling = format.Mask, format.Spelling
		s.Fine(mask, diag.BadPattern, format.Check(field.Type, zoneOf(s)))
	})
	return out, write
}

func writtenFields(s *lower.Step, in *lower.Stream) []lower.Field {
	fields := in.Fields
	if chosen := s.Options.Get("fields"); chosen != nil {
		fields, _ = in.AllNamed(chosen)
	}
	if len(fields) == 0 && !in.Incomplete() && !s.Diags.HasErrors() {
		s.Diags.Errorf(s.Pos(), diag.BadValue, "there is no field to write")
	}
	return fields
}

// forWritten visits the entries of an option that says something about written fields.
func forWritten(s *lower.Step, in *lower.Stream, key string, fields []spec.Field, visit func(*spec.Field, *load.Node)) {
	written := map[string]*spec.Field{}
	for i := range fields {
		written[fields[i].Name] = &fields[i]
	}
	for _, entry := range s.Options.Get(key).Entries() {
		switch _, exists := in.FieldAt(entry.Key, entry.Pos); {
		case !exists || entry.Value.Broken():
		case written[entry.Key] == nil:
			s.Diags.Errorf(entry.Pos, diag.Conflict, "%q is not written", entry.Key).Fixf("add it to fields, or remove it from %s", key)
		default:
			visit(written[entry.Key], entry.Value)
		}
	}
}

var formatsByExtension = map[string]string{
	".csv": "csv", ".tsv": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json", ".parquet": "parquet", ".xlsx": "xlsx",
}

// checkExtension warns of a file whose name promises another format.
func checkExtension(s *lower.Step, file *load.Node) {
	name := spec.WithoutCompression(strings.ToLower(file.Text()))
	verb, format, _ := strings.Cut(s.Kind, "_")
	if named := formatsByExtension[path.Ext(name)]; named != "" && named != format {
		d := s.Diags.Warnf(file.Pos(), diag.OtherFormat, "the name ends in %s, but the step is a %s", path.Ext(name), s.Kind)
		if d.Fixf("use %s_%s, or rename the file", verb, named); verb == "write" && named == "xlsx" {
			d.Fixf("workbooks cannot be written; Excel opens a .csv that has \"bom: true\"")
		}
	}
}

func writeJSON(s *lower.Step, in *lower.Stream) *lower.Stream {
	out, write := output(s, in)
	options := spec.WriteJSON{Output: out, Array: s.Options.Get("layout").Text() == "array"}
	if options.Array && options.Append {
		s.Errorf(s.Options.Get("append"), diag.Conflict, "rows cannot be appended to an array").Fixf("use \"layout: lines\"")
	}
	forWritten(s, in, "columns", out.Fields, func(field *spec.Field, path *load.Node) { field.Column = path.Text() })
	checkNesting(s, out.Fields)
	zone, _ := s.ZoneOption()
	write.Part = s.Part("", lower.Constructor("format/json", "NewWriter", options, zone))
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
				s.Errorf(s.Options.Get("columns").Get(field.Name), diag.Conflict, "%q and %q both go to %s", owner, field.Name, place).Fixf("give one of them another path")
			}
			owners[place], isObject[place] = field.Name, !leaf
		}
	}
}

func writeParquet(s *lower.Step, in *lower.Stream) *lower.Stream {
	out, write := output(s, in)
	options := spec.WriteParquet{Output: out, Compression: s.Options.Get("compression").Text()}
	write.Part = s.Part("", lower.Constructor("format/parquet", "NewWriter", options, plan.Nil("UTC")))
	in.Write(write)
	return in
}
