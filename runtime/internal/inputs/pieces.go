package inputs

import (
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/exchange"
	"github.com/sluice-etl/sluice/runtime/internal/storage"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Piece is the part of a file that a reader is to read.
type Piece = exchange.Piece

// FileOf returns the file that a piece is part of.
func FileOf(piece Piece) File { return File(piece.Object) }

// Objects is [List] for an [engine.Slicer].
func Objects(run *engine.Run, input spec.Input) ([]storage.Object, error) {
	files, err := List(run, input)
	objects := make([]storage.Object, len(files))
	for i, file := range files {
		objects[i] = storage.Object(file)
	}
	return objects, err
}

// Pieces returns what a reader that starts is to read: a shard's slice, or else all its files whole.
func Pieces(run *engine.Run, input spec.Input) ([]Piece, error) {
	pieces, sliced := run.Pieces()
	if sliced {
		var total int64
		for _, piece := range pieces {
			total += min(piece.To, piece.Size) - piece.From
		}
		run.SetInputSize(total)
		return pieces, nil
	}
	files, err := Objects(run, input)
	for _, file := range files {
		pieces = append(pieces, exchange.Whole(file))
	}
	return pieces, err
}

// Uncut ends the measuring of a file that must be read in one piece, perhaps because of an error. Whoever reads it
// meets that error again, in its place among the rows, unless it is a fault of the store.
func Uncut(mark exchange.Mark, err error) (exchange.Mark, error) {
	if mark.Next = exchange.End; storage.IsFault(err) {
		return mark, err
	}
	return mark, nil
}
