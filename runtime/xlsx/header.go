package xlsx

import (
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// table is where a sheet has the fields.
type table struct {
	file string
	// columns holds each field's column. Header is the row of names, which is width cells wide, as a CSV record.
	columns []int
	header  string
	width   int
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
		if tried := inputs.Bind(options.Fields, texts); names == nil || tried.Found > best.Found || tried.Found == best.Found && len(names) == 1 && len(texts) > 1 {
			best, names, line = tried, texts, b.rows[0].line
		}
		if best.Found == len(options.Fields) {
			break
		}
	}
	switch problem := best.Problem(); {
	case names == nil:
		return nil, nil
	case problem != "" && best.Found == 0:
		return nil, s.errorf(line, "%s; if the sheet has no header, set header: false%s", problem, s.suggestOthers(options))
	case problem != "":
		return nil, s.errorf(line, "%s%s", problem, s.suggestOthers(options))
	}
	var header []byte
	for i, name := range names {
		header = appendCSV(header, name, min(i, 1))
	}
	return &table{file: s.file.Name(), columns: best.Columns, header: string(header), width: len(names)}, nil
}

func (s *sheet) suggestOthers(options *spec.ReadXLSX) string {
	if options.Sheet != "" || s.others == nil {
		return ""
	}
	return "; to read another sheet, set sheet to one of " + s.listOthers()
}
