package steps

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// output reads the options that all file writers have, and returns the operator that still lacks its part.
func output(s *lower.Step, in *lower.Stream) (spec.Output, *plan.Write) {
	out, write := unformattedOutput(s, in)
	names := expr.Locale(s.Options, s.Names, s.Diags)
	forWritten(s, in, "formats", out.Fields, func(field *spec.Field, mask *load.Node) {
		format := expr.Format{Mask: mask.Text()}.Localize(field.Type, names)
		field.Format, field.Spelling = format.Mask, format.Spelling
		s.Fine(mask, diag.BadPattern, format.Check(field.Type, zoneOf(s)))
	})
	return out, write
}

// unformattedOutput is output for a writer whose formats are not masks.
func unformattedOutput(s *lower.Step, in *lower.Stream) (spec.Output, *plan.Write) {
	out, write := spec.Output{Append: s.Options.Get("append").Bool()}, &plan.Write{}
	fields := writtenFields(s, in)
	checkDatasetKeys(s, s.Options.Has("partition_by"))
	if s.Options.Has("partition_by") && s.Options.Get("path") != nil {
		datasetPath(s, in, &out, write)
		fields = withoutPartitionKeys(s, fields, out.Dataset)
	} else {
		outputPath(s, in, &out, write)
		checkWrittenCompression(s)
	}
	out.Fields, write.Values = lower.Specs(fields), values(fields)
	if s.Format().OnlyUTF8 && s.GetsRejects() {
		for i, text := range write.Values {
			if text.Type == expr.String {
				write.Values[i] = s.Call(value.EscapeInvalid, expr.String, text)
			}
		}
	}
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
			s.Diags.Errorf(entry.Pos, diag.Conflict, "%q is not written", entry.Key).
				Fixf("add it to fields, or remove it from %s", key)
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

// checkWrittenCompression refuses a name that would promise readers a compression that no writer has.
func checkWrittenCompression(s *lower.Step) {
	path := s.Options.Get("path")
	if named := (spec.Input{}).CompressionOf(path.Text()); named == "zip" || named == "bzip2" {
		s.Errorf(path, diag.BadValue, "%s is read, but not written", named).
			Fixf("write path: %q; text is compressed if its name ends in .gz or .zst",
				spec.WithoutCompression(path.Text()))
	}
}

// outputPath reads a writer's path, and what becomes of the files that earlier runs wrote under it.
func outputPath(s *lower.Step, in *lower.Stream, out *spec.Output, write *plan.Write) {
	n := s.Options.Get("path")
	if n == nil {
		return
	}
	if n.Text() == "" || strings.Contains(n.Text(), spec.Hole) {
		s.Errorf(n, diag.BadValue, "this is not a path").Fixf("name a file, or write - for standard output")
	}
	checkExtension(s, n)
	claimPath(s, n)

	var varying string // the first hole whose values can differ between runs
	var fresh bool     // whether each run is meant to have names of its own
	var shape string   // the path in the letters of ambiguousShape
	for piece := range spec.Pieces(n.Text()) {
		if !piece.IsName {
			out.Path += spec.Escape(piece.Text)
			shape += strings.Map(shapeOfCharacter, piece.Text)
			continue
		}
		pos := n.PosAt(piece.Offset)
		text, kind := in.Hole(piece.Text, pos)
		if kind == "" {
			if param := s.Param(piece.Text, pos); param != nil {
				out.Path += "${" + piece.Text + "}"
				shape += shapeOfParam(param)
			}
			fresh = fresh || piece.Text == "run.id" || piece.Text == "run.time"
			continue
		}
		values := spec.Int // of a copy or a partition
		if text != nil && kind == spec.FieldHole {
			field, _ := in.FieldAt(strings.TrimPrefix(piece.Text, "row."), pos)
			text = expr.Coalesce(s.Text(field.Expr()), expr.Text(spec.NullValue))
			out.HoleTypes = append(out.HoleTypes, field.Column.Type)
			values = field.Column.Type.Kind
		}
		shape += shapeOfKind(values)
		if text != nil && varying == "" && (kind == spec.FieldHole || copiesVary(s.Spec)) {
			varying = piece.Text
		}
		out.Path, out.Holes, write.Route = out.Path+spec.Hole, append(out.Holes, kind), append(write.Route, text)
	}

	// An append is there to keep what earlier runs wrote, so none of its files is stale.
	undecided := varying != "" && !out.Append && !s.Options.Has("stale_files")
	if undecided && !fresh {
		s.Errorf(n, diag.StaleFiles,
			"${%s} can give other files in the next run, and the old ones would pass for its results", varying).
			Fixf("add one of these beside path:\n" +
				"  stale_files: delete   # removes the files that the path could name, and the run did not write\n" +
				"  stale_files: keep     # leaves them")
	}
	out.DeleteStale, out.RefuseStale = deletesStale(s, out), undecided
	keepEarlierFiles(s, out)
	if out.DeleteStale && ambiguousShape.MatchString(shape) {
		s.Errorf(n, diag.StaleFiles, "a name does not show where the parameter ends, "+
			"so delete could remove the files of a run with another value").
			Fixf("give the parameter a folder of its own, as in ${region}/${row.state}.csv, or write stale_files: keep")
	}
}

func claimPath(s *lower.Step, n *load.Node) {
	if spec.IsRemote(n.Text()) {
		s.Claim(n.Text(), n)
	} else {
		s.Claim(path.Clean(n.Text()), n)
	}
}

// ambiguousShape matches a path in which one name can come from two values of a parameter, as eu-west-NY.csv can from
// ${region}-${row.state}.csv. T is a hole for any text and N one for a whole number; t and n are such parameters.
var ambiguousShape = regexp.MustCompile(`t[^/]*T|T[^/]*t|[tn][TN]|[TN][tn]`)

// shapeOfCharacter drops a digit, which cannot show where a number ends.
func shapeOfCharacter(r rune) rune {
	switch {
	case r == '/':
		return r
	case unicode.IsDigit(r):
		return -1
	}
	return '-'
}

func shapeOfParam(param *spec.Param) string {
	if param.Name == "run.date" || param.Name == "run.time" {
		return shapeOfKind(spec.Date)
	}
	return strings.ToLower(shapeOfKind(param.Type.Kind))
}

func shapeOfKind(kind spec.Kind) string {
	switch kind {
	case spec.Date, spec.Bool: // their own form shows where they end
		return "-"
	case spec.Int:
		return "N"
	}
	return "T"
}

// copiesVary reports whether a step's number of copies or partitions is known only when it runs.
func copiesVary(step *spec.Step) bool {
	count := step.Copies
	if step.Partition != nil {
		count = step.Partition.Count
	}
	_, err := strconv.Atoi(count)
	return count != "" && err != nil
}

func deletesStale(s *lower.Step, out *spec.Output) bool {
	n := s.Options.Get("stale_files")
	switch {
	case n.Text() != "delete":
		return false
	case len(out.Holes) == 0:
		s.Errorf(n, diag.Conflict, "the path names one file, so there is no other to delete").
			Fixf("remove stale_files; it serves a path with ${row.FIELD}, ${run.copy} or ${run.partition}")
	case out.Append:
		s.Errorf(n, diag.Conflict,
			"append keeps the rows of earlier runs, and delete would lose those of every file that gets no new row").
			Fixf("remove one of the two")
	}
	return true
}
