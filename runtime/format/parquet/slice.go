package parquet

import (
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

var _ exchange.Slicer = (*Reader)(nil)

// Measure implements [exchange.Slicer]. Any offset is a good cut, since a piece takes whole row groups.
func (r *Reader) Measure(piece exchange.Piece, _ bool) (exchange.Mark, error) {
	return exchange.Mark{Start: piece.From, Next: piece.To}, nil
}

// ownsNextGroup reports whether the share of the file that the next row group stands for starts in the piece.
func (s *source) ownsNextGroup() bool {
	start := s.offsetOf(s.groupEnd)
	return s.piece.From <= start && start < s.piece.To
}

func (s *source) skipGroup() {
	s.groupEnd += s.file.Rows[s.nextGroup]
	s.nextGroup, s.nextRow = s.nextGroup+1, s.groupEnd
}
