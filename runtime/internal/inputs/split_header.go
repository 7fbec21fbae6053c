package inputs

import (
	"fmt"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// SplitHeader notices a header of two rows, each with the names of some of the fields, as merged cells leave them.
type SplitHeader struct {
	// Problem says how to read the table, once two rows in succession have had all the names.
	Problem string

	above Binding
}

// SecondHeader is the problem of a bad value in a row of words right under the header, such as one of units.
func SecondHeader(kind spec.Kind) string {
	return "is no " + string(kind) + "; if this line is part of the header, set skip_after_header"
}

// Try takes each row in turn that is tried as the header.
func (s *SplitHeader) Try(row Binding, line int64) {
	above := s.above
	s.above = row
	if s.Problem != "" || above.Found == 0 || row.Found == 0 {
		return
	}
	var positions []string
	for i, field := range row.fields {
		column := max(row.Columns[i], above.Columns[i])
		if column < 0 {
			return
		}
		positions = append(positions, fmt.Sprint(field.Name, " ", column+1))
	}
	s.Problem = fmt.Sprintf(
		"the header has two rows; set header: false and skip: %d, and give each field its position: %s",
		line, strings.Join(positions, ", "))
}
