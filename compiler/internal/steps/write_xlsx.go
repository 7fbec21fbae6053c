package steps

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/format/workbook/excel"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var workbookFormat = plan.Format{
	Package: "format/workbook", Extensions: []string{".xlsx"}, OnlyUTF8: true, Shipped: true, SharesFile: true,
}

func writeXLSX(s *lower.Step, in *lower.Stream) *lower.Stream {
	// Rejects that share a workbook with results are published as results are.
	s.Spec.RejectSink = s.Spec.RejectSink && !slices.ContainsFunc(s.Graph.Steps, func(other *graph.Step) bool {
		return sharesWorkbook(s, other) && !other.OnlyRejects
	})
	out, write := unformattedOutput(s, in)
	if file := s.Options.Get("path"); strings.HasSuffix(file.Text(), ".gz") || strings.HasSuffix(file.Text(), ".zst") {
		s.Errorf(file, diag.BadValue, "a workbook is compressed already").
			Fixf("write path: %q", spec.WithoutCompression(file.Text()))
	}
	if len(out.Fields) > excel.MaxColumns {
		s.Diags.Errorf(s.Pos(), diag.BadValue, "there are %d fields, and a sheet has 16,384 columns", len(out.Fields)).
			Fixf("choose some with fields, and write the others to another sheet")
	}
	checkSheet(s)
	fitCells(s, in, out.Fields, write.Values)
	options := spec.WriteXLSX{
		Output: out, Sheet: s.PublicTemplate(s.Options.Get("sheet")), Filter: s.Options.Get("filter").Bool(),
		OnlyRejects: s.OnlyRejects,
	}
	write.Part = s.Writer(options, s.ZoneOption())
	in.Write(write)
	return in
}

// standInForXLSX passes on the rows that a sheet can hold.
func standInForXLSX(s *lower.Step, in *lower.Stream) *lower.Stream {
	fields := writtenFields(s, in)
	fitCells(s, in, lower.Specs(fields), values(fields))
	return in
}

func sharesWorkbook(s *lower.Step, other *graph.Step) bool {
	return other.Kind == s.Kind &&
		path.Clean(other.Options.Get("path").Text()) == path.Clean(s.Options.Get("path").Text())
}

// checkSheet refuses a name that Excel would, and what is at odds with an earlier step on the same workbook.
func checkSheet(s *lower.Step) {
	file, sheet := s.Options.Get("path"), s.Options.Get("sheet")
	if file == nil || file.Broken() || sheet == nil || sheet.Broken() {
		return
	}
	at := s.Pos()
	if s.Options.Has("sheet") {
		at = sheet.Pos()
	}
	if err := excel.CheckSheet(spec.Expand(sheet.Text(), func(string) string { return "0" })); err != nil {
		s.Diags.Errorf(at, diag.BadValue, "%v", err).Fixf("choose another name")
	}
	stale := func(options *load.Node) string { return cmp.Or(options.Get("stale_files").Text(), "keep") }
	for _, other := range s.Graph.Steps[:s.Index] {
		switch line := other.Node.Pos().Line; {
		case !sharesWorkbook(s, other):
		case strings.EqualFold(other.Options.Get("sheet").Text(), sheet.Text()):
			s.Diags.Errorf(at, diag.SameOutput, "%q writes the sheet %q too, on line %d",
				other.Name, sheet.Text(), line).
				Fixf("give each step its own \"sheet: NAME\", or merge their rows into one with from")
			return
		case stale(other.Options) != stale(s.Options):
			s.Errorf(file, diag.Conflict, "%q writes the same workbooks, on line %d, with another stale_files",
				other.Name, line).Fixf("give both the same")
			return
		}
	}
}

// fitCells gives the fields their formats, makes text of the values that are written as such, and notes a fault for
// each value that its cell would change.
func fitCells(s *lower.Step, in *lower.Stream, fields []spec.Field, values []*plan.Expr) {
	forWritten(s, in, "formats", fields, func(field *spec.Field, code *load.Node) {
		if field.Format = code.Text(); field.Format != excel.AsText {
			var err error
			field.Format, err = excel.Format(code.Text(), field.Type)
			s.Fine(code, diag.BadPattern, err)
		}
	})
	for k := range fields {
		field := &fields[k]
		mayBeLong := field.Type == expr.String || field.Type == expr.Bytes
		if field.Format == excel.AsText || field.Type == expr.Bytes {
			field.Type, values[k] = expr.String, s.Text(values[k])
		}
		if mayBeLong || field.Type != expr.String {
			checkCell(s, in, field.Name, values[k])
		}
	}
}

func checkCell(s *lower.Step, in *lower.Stream, name string, v *plan.Expr) {
	orAsText := fmt.Sprintf(`write it as text, with formats: {%s: "@"}`, name)
	check := func(holds any, code, problem string) {
		c := &plan.Check{
			Bad: expr.Not(s.Call(holds, expr.Bool, v)), Field: name, Code: code, Problem: expr.Text(problem),
		}
		if v.Type != expr.String {
			c.Text = s.Text(expr.Present(v))
		}
		in.Check(c)
	}
	tooPrecise := "has more than the 15 digits that Excel keeps; round it, or " + orAsText
	switch t := v.Type; {
	case t.Wide():
		check(excel.HoldsWide, "TOO_PRECISE", tooPrecise)
	case t.Kind == spec.Int, t.Kind == spec.Decimal && t.Precision > excel.MaxDigits:
		check(excel.HoldsInt, "TOO_PRECISE", tooPrecise)
	case t.Kind == spec.Float:
		check(excel.HoldsFloat, "OUT_OF_RANGE", "is not a number that Excel holds; "+orAsText)
	case t.Kind == spec.Date:
		check(excel.HoldsDate, "OUT_OF_RANGE", "is before 1900-03-01, where Excel's calendar starts; "+orAsText)
	case t.Kind == spec.Timestamp:
		check(excel.HoldsDay, "OUT_OF_RANGE", "is outside Excel's calendar, from 1900-03-01 to 9999; "+orAsText)
		check(excel.HoldsTime, "TOO_PRECISE", fmt.Sprintf("is finer than the millisecond that Excel keeps; "+
			"cut it with from_unix_millis(unix_millis(%s)), or %s", name, orAsText))
	case t.Kind == spec.String:
		check(excel.HoldsText, "TOO_LONG", fmt.Sprintf("is longer than the 32,767 characters that a cell holds; "+
			"cut it with left(%s, 16000), or leave it out of fields", name))
	}
}
