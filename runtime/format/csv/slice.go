package csv

import (
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

var _ exchange.Slicer = (*Reader)(nil)

// Measure implements [exchange.Slicer]. It finds the records as reading does, since only that tells a line end in
// quotes from one that ends a record.
func (r *Reader) Measure(piece exchange.Piece, exact bool) (exchange.Mark, error) {
	mark := exchange.Mark{Start: piece.From}
	s, err := r.open(inputs.PieceOf(r.options.Input, piece), nil)
	if err != nil {
		return inputs.Uncut(mark, err)
	}
	defer s.Stream.Close()
	if s.Regular == nil {
		return inputs.Uncut(mark, nil)
	}

	var k chunk
	for mark.Next, mark.Lines = s.start, s.FirstLine-piece.Line; mark.Next < s.End; exact = true {
		if err := r.run.Context.Err(); err != nil {
			return mark, err
		}
		size := int(min(int64(s.ChunkSize), s.End-mark.Next))
		k.Chunk = inputs.Chunk[*source]{Source: s, First: exact, Offset: mark.Next, Size: size}
		k.Clear()
		k.CutRange()
		if !exact {
			if k.start == 0 {
				return inputs.Uncut(exchange.Mark{Start: exchange.NoGuess}, k.problem.err)
			}
			mark.Start += int64(k.start - 1)
			mark.Next = mark.Start
		}
		mark.Next = k.startAt(mark.Next)
		if k.problem.exists() {
			return inputs.Uncut(mark, k.problem.err)
		}
		mark.Lines += k.lines
	}
	if mark.Next >= s.size { // the footer goes with the last record
		mark.Next = exchange.End
	}
	return mark, nil
}
