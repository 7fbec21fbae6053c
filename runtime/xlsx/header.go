package xlsx

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// table is where a sheet has the fields.
type table struct {
	file string
	// columns holds each field's column. Header is the row of names, which is width cells wide, as a CSV record.
	columns []int
	header  string
	width   int
	// line is that of the header, and anchor is the name there of one of the fields.
	line    int64
	anchor  string
	binding inputs.Binding
	// totals holds the lines that the workbook marks as totals.
	totals map[int64]bool
}

// repeatsHeader is [inputs.Binding.Repeats] for a row of a batch.
func (t *table) repeatsHeader(b *batch, row int, options *spec.ReadXLSX) (repeats bool, problem string) {
	isAnchor := func(c cell) bool { return c.kind == text && strings.EqualFold(value.Trim(b.saved(c)), t.anchor) }
	if t.anchor == "" || options.RepeatedHeader == spec.KeepRepeats || !slices.ContainsFunc(b.cellsOf(row), isAnchor) {
		return false, ""
	}
	repeats, problem = t.binding.Repeats(b.texts(row))
	switch {
	case !repeats || problem != "" || options.RepeatedHeader == spec.SkipRepeats:
	case len(b.cellsOf(row)) == 1 && options.Fields[0].Type.Kind == spec.String:
		problem = "this may be the header again, or a value like it; set repeated_header to skip or keep"
	case options.Footer > 0:
		problem = "the header comes again here, so a footer may stand above it; keep each export in a file of its own, " +
			"or set repeated_header: skip if only the last has one"
	}
	return repeats, problem
}

// nextRow reads one row below a line into the batch, and reports whether there was one.
func (s *sheet) nextRow(b *batch, below int64) (bool, error) {
	for {
		if err := s.fill(b, 1); err != nil || len(b.rows) == 0 || b.rows[0].line > below {
			return len(b.rows) > 0, err
		}
	}
}

// findTable reads up to the header, and returns nil if the sheet is empty.
func (s *sheet) findTable(options *spec.ReadXLSX) (*table, error) {
	var (
		b     batch
		best  inputs.Binding
		names []string
		line  int64
		split inputs.SplitHeader
	)
	for range inputs.HeaderLines {
		found, err := s.nextRow(&b, int64(options.Skip))
		if err != nil {
			return nil, err
		}
		if !found {
			break
		}
		texts := b.texts(0)
		tried := inputs.Bind(options.Fields, texts)
		split.Try(tried, b.rows[0].line)
		if names == nil || tried.Found > best.Found || tried.Found == best.Found && len(names) == 1 && len(texts) > 1 {
			best, names, line = tried, texts, b.rows[0].line
		}
		if best.IsHeader() {
			break
		}
	}
	switch problem := best.Problem(); {
	case names == nil:
		return nil, nil
	case problem != "" && split.Problem != "":
		return nil, s.errorf(line, "%s", split.Problem)
	case problem != "" && best.Found == 0:
		return nil, s.errorf(line, "%v; if the sheet has no header, set header: false%s", best.Err(), s.suggestOthers(options))
	case problem != "":
		return nil, s.errorf(line, "%v%s", best.Err(), s.suggestOthers(options))
	}
	var header []byte
	for i, name := range names {
		header = appendCSV(header, name, min(i, 1))
	}
	return &table{
		file: s.file.Name(), columns: best.Columns, header: string(header), width: len(names),
		line: line, anchor: names[slices.Max(best.Columns)], binding: best,
	}, nil
}

func (s *sheet) suggestOthers(options *spec.ReadXLSX) string {
	if options.Sheet != "" || s.others == nil {
		return ""
	}
	return "; to read another sheet, set sheet to one of " + s.listOthers()
}
