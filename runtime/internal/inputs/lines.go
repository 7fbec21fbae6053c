package inputs

import (
	"bytes"
	"context"

	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

// FirstMark returns the mark of a piece in which no record has been looked for yet.
func FirstMark(piece exchange.Piece, exact bool) exchange.Mark {
	if exact {
		return exchange.Mark{Start: piece.From}
	}
	return exchange.Mark{Start: exchange.NoGuess}
}

// MeasureLines is [exchange.Slicer.Measure] for a file in which every line feed ends a record.
func (f *ChunkedFile) MeasureLines(ctx context.Context, piece exchange.Piece, exact bool) (exchange.Mark, error) {
	const step = 256 << 10
	mark, at, buffer := FirstMark(piece, exact), piece.From, make([]byte, step)
	if !exact {
		at-- // a line may start with the piece
	}
	for f.Regular != nil && at < f.Stream.Size {
		if err := ctx.Err(); err != nil {
			return mark, err
		}
		text := buffer[:min(step, f.Stream.Size-at)]
		if _, err := f.Regular.ReadAt(text, at); err != nil {
			return Uncut(mark, err)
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
	return Uncut(mark, nil)
}
