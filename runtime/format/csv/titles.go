package csv

import (
	"bytes"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// findTitles looks at the rows right above each later header, where a title may be that has changed from page to page.
// That header may be past the table's end. It reports false if the text ends too soon to tell.
func (t *table) findTitles(s *source, atEnd bool) bool {
	x, d := s.repeats, s.dialect
	for at, lines := t.end, 0; lines < len(x.titles) && !t.problem.exists(); {
		size := bytes.IndexAny(t.text[at:], "\r\n")
		if size < 0 {
			if atEnd || len(t.text)-t.end > maxProbed {
				break
			}
			return false
		}
		if line := t.text[at : at+size]; !isFiller(line, d) {
			lines++
			if x.isHeader(line) {
				t.headers = append(t.headers, uint32(at))
			}
		}
		at += size + 1
	}

	compareStart := func(r row, offset int) int { return int(t.index.Bounds[r.first]) - offset }
	for _, header := range t.headers {
		at := int(header)
		for _, title := range slices.Backward(x.titles) {
			if at == 0 {
				break
			}
			at = footerStart(t.text[:at], 1, d)
			i, found := slices.BinarySearchFunc(t.rows, at, compareStart)
			if !found {
				continue
			}
			switch kind := x.header.ClassifyAboveHeader(split(string(t.record(t.rows[i])), d), title); kind {
			case inputs.IsRow:
			case inputs.IsSkipped:
				t.skipRow(i)
			default:
				t.failAtRow(i, kind.Problem())
			}
		}
	}
	return true
}

// aboveTitles returns where the lines of a stream start that must wait, since a header may yet follow them.
func (s *source) aboveTitles(text []byte, final bool) int {
	if final || s.repeats.titles == nil {
		return len(text)
	}
	start := footerStart(text[:lastLineStart(text)], len(s.repeats.titles), s.dialect)
	if len(text)-start > maxProbed {
		return len(text)
	}
	return start
}
