package steps

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// partitionName matches the names that every reader takes for a column in the name of a folder.
var partitionName = regexp.MustCompile(`^[\pL\pN][\pL\pN_ -]*$`)

// datasetPath is outputPath for a writer with partition_by.
func datasetPath(s *lower.Step, in *lower.Stream, out *spec.Output, write *plan.Write) {
	root := s.Options.Get("path")
	out.Dataset = &spec.Dataset{Root: datasetRoot(s, in, root), Extension: s.Format().PartExtension,
		PartSize: partSize(s)}
	if !s.Format().CompressesItself {
		out.Dataset.Extension += spec.CompressionExtensions[s.Options.Get("compression").Text()]
	}
	out.Path = strings.TrimSuffix(out.Dataset.Root, "/") + "/"
	keys, _ := in.AllNamed(s.Options.Get("partition_by"))
	for _, key := range keys {
		checkPartitionKey(s, key)
		out.Dataset.Keys = append(out.Dataset.Keys, key.Name)
		out.Path += key.Name + "=" + spec.Hole + "/"
		out.Holes, out.HoleTypes = append(out.Holes, spec.FieldHole), append(out.HoleTypes, key.Column.Type)
		write.Route = append(write.Route, expr.Coalesce(s.Text(key.Expr()), expr.Text(spec.NullValue)))
	}

	stale := s.Options.Get("stale_files")
	out.DeleteStale = stale.Text() == "delete" || len(keys) == 0 && !out.Append
	switch {
	case out.Append && stale.Text() == "delete":
		s.Errorf(stale, diag.Conflict, "append keeps the files of earlier runs, and delete would remove them").
			Fixf("remove one of the two")
	case !out.Append && stale.Text() == "keep" && len(s.Options.Get("partition_by").Items()) == 0:
		s.Errorf(stale, diag.Conflict, "without partitions, each run replaces all the files").
			Fixf("remove stale_files, or write \"append: true\" in its place")
	case !out.Append && stale == nil && len(keys) > 0 && !s.Mentions(root.Text(), "run.id"):
		s.Errorf(s.Options.Get("partition_by"), diag.StaleFiles,
			"the next run can have other partitions, and nothing says what becomes of the old ones").
			Fixf("add one of these beside path:\n" +
				"  stale_files: delete   # replaces the whole dataset\n" +
				"  stale_files: keep     # replaces only the partitions that the run has rows for\n" +
				"  append: true          # adds the rows to those that are there")
	case !out.Append && stale == nil:
		out.DeleteStale = true
	}
	keepEarlierParts(s, out)
}

func datasetRoot(s *lower.Step, in *lower.Stream, n *load.Node) string {
	extension := strings.ToLower(spec.WithoutCompression(n.Text()))
	switch {
	case n.Text() == "" || n.Text() == "-" || strings.Contains(n.Text(), spec.Hole):
		s.Errorf(n, diag.BadValue, "with partition_by, the path is a folder").Fixf("name one, such as lake/orders")
	case extension != strings.ToLower(n.Text()) && !s.Format().CompressesItself:
		s.Errorf(n, diag.BadValue, "with partition_by, the path is a folder, whose name compresses nothing").
			Fixf("write path: %q, and set compression", spec.WithoutCompression(n.Text()))
	}
	for piece := range spec.Pieces(n.Text()) {
		if !piece.IsName {
			continue
		}
		if _, kind := in.Hole(piece.Text, n.PosAt(piece.Offset)); kind != "" {
			s.Errorf(n, diag.Conflict, "a dataset has one folder, and ${%s} would give it several", piece.Text).
				Fixf("remove it from the path, and list the field under partition_by")
			return ""
		}
	}
	claimPath(s, n)
	return s.Template(n)
}

func partSize(s *lower.Step) string {
	n := s.Options.Get("part_size")
	if n == nil {
		return ""
	}
	if bytes, err := report.ParseBytes(n.Text()); lower.IsFixed(n) && (err != nil || bytes < spec.LeastPartSize) {
		s.Errorf(n, diag.BadValue, "this is not a size of 4KiB or more").Fixf("write one with its unit, such as 256MiB")
	}
	return s.PublicTemplate(n)
}

func checkPartitionKey(s *lower.Step, key lower.Field) {
	at := s.Options.Get("partition_by")
	switch t := key.Column.Type; {
	case !partitionName.MatchString(key.Name):
		s.Errorf(at, diag.BadValue, "other programs would not find %q in the name of a folder", key.Name).
			Fixf("rename it in a select step: start with a letter, and use only letters, digits, _, - and spaces")
	case t == expr.Timestamp || t.Kind == spec.Float || t.Kind == spec.Bytes:
		s.Errorf(at, diag.TypeMismatch, "%q is %s, which programs do not all read alike from the name of a folder",
			key.Name, expr.Describe(t)).Fixf("compute a date, an int or a string from it, and partition by that")
	}
}

// withoutPartitionKeys returns the fields that the parts hold. Readers take the others from the names of folders.
func withoutPartitionKeys(s *lower.Step, fields []lower.Field, dataset *spec.Dataset) []lower.Field {
	held := slices.DeleteFunc(slices.Clone(fields),
		func(f lower.Field) bool { return slices.Contains(dataset.Keys, f.Name) })
	if len(held) == 0 && len(fields) > 0 {
		s.Errorf(s.Options.Get("partition_by"), diag.BadValue, "every field would be in the name of a folder").
			Fixf("leave one for the files")
	}
	return held
}

// checkDatasetKeys refuses the options that need a dataset in a step that writes none, and the reverse.
func checkDatasetKeys(s *lower.Step, isDataset bool) {
	o := s.Options
	refuse := func(key, problem, fix string) {
		s.Diags.Errorf(o.KeyPos(key), diag.Conflict, "%s", problem).Fixf("%s", fix)
	}
	const makeOne = "add partition_by, which may be [], and name a folder as the path"
	switch encoding := strings.ToLower(o.Get("encoding").Text()); {
	case !isDataset && o.Has("part_size"):
		refuse("part_size", "only a dataset has parts", makeOne)
	case !isDataset && o.Has("compression") && !s.Format().CompressesItself:
		refuse("compression", "one file is compressed as its name says",
			"end the path in .gz or .zst, and remove compression")
	case !isDataset && o.Get("append").Bool() && s.Format().CompressesItself:
		refuse("append", "rows cannot be added to this kind of file, but files can be added to a dataset", makeOne)
	case !isDataset:
	case encoding != "" && encoding != "utf-8" && encoding != "utf8":
		refuse("encoding", "a dataset is in UTF-8, as its readers expect",
			"remove encoding, or use ${row.FIELD} in the path")
	case o.Get("original").Bool():
		refuse("original", "original records have the fields that a dataset keeps in its folders",
			"remove original, or use ${row.FIELD} in the path")
	case o.Get("layout").Text() == "array":
		refuse("layout", "a dataset is in JSON Lines, as its readers expect",
			"remove layout, or use ${row.FIELD} in the path")
	case o.Has("header") && !o.Get("header").Bool() && len(o.Get("partition_by").Items()) > 0:
		refuse("header", "without a header, a reader cannot tell which fields are in the folders", "remove header")
	}
}

// choosePartitions reads a reader's option partitions.
func choosePartitions(s *lower.Step, fields []spec.Field) (bounds []spec.Bound) {
	for _, entry := range s.Options.Get("partitions").Entries() {
		k := slices.IndexFunc(fields, func(f spec.Field) bool { return f.Name == entry.Key })
		if k < 0 {
			s.Diags.Errorf(entry.Pos, diag.UnknownField, "the step has no field %q", entry.Key).
				Fixf("declare it under fields, by the name that the folders have before =")
			continue
		}
		t := fields[k].Type
		if t.Kind == spec.Float || t.Kind == spec.Bytes || t.Wide() || t == expr.Bool && entry.Value.IsMap() {
			s.Diags.Errorf(entry.Pos, diag.TypeMismatch, "%q is %s, which partitions cannot compare like this",
				entry.Key, expr.Describe(t)).Fixf("use a filter step")
			continue
		}
		bound := func(operator string, value *load.Node) {
			if lower.IsFixed(value) {
				s.Value(value, t)
			}
			bounds = append(bounds, spec.Bound{Field: k, Operator: operator, Value: s.PublicTemplate(value)})
		}
		if entry.Value.IsScalar() {
			bound("=", entry.Value)
		}
		for _, end := range entry.Value.Entries() {
			bound(rangeOperators[end.Key], end.Value)
		}
	}
	return bounds
}
