package steps

import (
	"cmp"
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

// checkExtension warns of a file whose name promises another format.
func checkExtension(s *lower.Step, file *load.Node) {
	extension := path.Ext(spec.WithoutCompression(strings.ToLower(file.Text())))
	format, promised := s.KindFor(extension, s.Role)
	if format == nil || promised == s.Kind {
		return
	}
	d := s.Diags.Warnf(file.Pos(), diag.OtherFormat, "the name ends in %s, but the step is a %s", extension, s.Kind)
	if promised == "" {
		d.Fixf("%s", cmp.Or(format.Instead, "rename the file"))
	} else {
		d.Fixf("use %s, or rename the file", promised)
	}
}
