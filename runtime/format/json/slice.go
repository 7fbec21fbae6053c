package json

import (
	"bytes"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

var _ exchange.Slicer = (*Reader)(nil)

// Measure implements [exchange.Slicer]. Only JSON Lines can be cut, and there every line feed ends a record.
func (r *Reader) Measure(piece exchange.Piece, exact bool) (exchange.Mark, error) {
	mark := exchange.Mark{Start: exchange.NoGuess}
	if exact {
		mark.Start = piece.From
	}
	s, err := r.open(inputs.PieceOf(r.options.Input, piece), nil)
	if err != nil {
		return inputs.Uncut(mark, err)
	}
	defer s.Stream.Close()

	at, buffer := piece.From, make([]byte, maxChunk)
	if !exact {
		at-- // a line may start with the piece
	}
	for s.Regular != nil && at < s.Stream.Size {
		if err := r.run.Context.Err(); err != nil {
			return mark, err
		}
		text := buffer[:min(maxChunk, s.Stream.Size-at)]
		if _, err := s.Regular.ReadAt(text, at); err != nil {
			return inputs.Uncut(mark, err)
		}
		for len(text) > 0 {
			// Lines are counted in bulk, but for the two that hold the ends of the piece.
			size := int(min(int64(len(text)), piece.To-1-at))
			if size <= 0 || mark.Start == exchange.NoGuess {
				size = bytes.IndexByte(text, '\n') + 1
				if size == 0 {
					size = len(text)
				}
			}
			at += int64(size)
			ended := text[size-1] == '\n'
			if mark.Start != exchange.NoGuess {
				mark.Lines += int64(bytes.Count(text[:size], []byte("\n")))
			} else if ended {
				mark.Start = at
			}
			text = text[size:]
			if ended && at >= piece.To {
				mark.Next = at
				return mark, nil
			}
		}
	}
	return inputs.Uncut(mark, nil)
}
