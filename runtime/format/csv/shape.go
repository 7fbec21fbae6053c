package csv

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

// shape says how many cells make a row.
type shape struct {
	// width is the number of cells in a row, and 0 if the file is empty. Those past headerWidth must be empty.
	width, headerWidth int
	// named is the width of the header without its empty end. Under anyEnd, a row may have any width from there up.
	named  int
	anyEnd bool
}

// findShape compares the first records with the header. Either may end in separators that the other lacks. A cell
// that was shifted by a stray separator looks the same, so that is taken for the file's shape only if no record has
// the header's, and if more than one has the other.
func (p *probe) findShape(l *layout, header []string, anyEnd bool) shape {
	s := shape{width: len(header), headerWidth: len(header), anyEnd: anyEnd}
	s.named = max(len(inputs.WithoutEmptyEnd(header)), slices.Max(l.columns)+1)
	counts, filled := widthCounts{}, map[int]bool{}
	for r := range p.records(l.dialect) {
		if l.repeats.classify(p.ahead[r.start:r.end]) != inputs.IsRow {
			continue
		}
		if l.firstRow == 0 {
			l.firstRow = p.line + countLines(p.ahead[:r.start])
		}
		switch width := len(r.cells); {
		case width == s.headerWidth:
			return s
		case len(inputs.WithoutEmptyEnd(r.cells)) > s.headerWidth:
			filled[width] = true
		case width >= s.named:
			counts[width]++
		}
	}
	width, count := counts.commonest(0)
	if count > 1 && !filled[width] || count == 1 && width < s.headerWidth {
		s.width = width
	}
	return s
}

// widthCounts counts records by their number of cells.
type widthCounts map[int]int

// commonest returns a width and its count. Of equally common ones it prefers the wanted, and then the widest.
func (t widthCounts) commonest(wanted int) (width, count int) {
	for cells, n := range t {
		if n > count || n == count && width != wanted && (cells == wanted || cells > width) {
			width, count = cells, n
		}
	}
	return width, count
}

// checkEnds decides on the width of each row, in a file whose rows may be wider than its header.
func (t *table) checkEnds(s *source) {
	d, bounds := s.dialect, t.index.Bounds
	header, usual := uint32(d.Bounds(s.headerWidth)), uint32(d.Bounds(s.width))
	// The usual row ends in so many bytes of separators.
	tail := uint32(max(s.width-s.headerWidth, 0) * len(d.Separator))
	for i, r := range t.rows {
		if r.flaw == wellFormed && (usual <= header || bounds[r.first+usual]-bounds[r.first+header] == tail) {
			continue
		}
		fits := r.flaw == wellFormed || s.anyEnd && d.Cells(int(r.bounds)) >= s.named
		t.rows[i].flaw = wrongWidth
		if fits && t.endsEmpty(s, r) {
			t.rows[i].flaw = wellFormed
		}
	}
}

// endsEmpty reports whether a row has nothing in the cells that the header lacks.
func (t *table) endsEmpty(s *source, r row) bool {
	stride := s.dialect.Stride()
	for at := s.headerWidth * stride; at < int(r.bounds); at += stride {
		text, _ := cutQuotes(t.rawCell(r, at), s.dialect.Quote)
		if value.Trim(text) != "" && !isNullEscape(text, s.dialect) {
			return false
		}
	}
	return true
}
