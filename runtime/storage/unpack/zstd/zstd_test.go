package zstd

import (
	"bytes"
	"io"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

func TestAWindowIsBookedWhileItsFileIsOpen(t *testing.T) {
	const window = 1 << 20
	encoder, err := newEncoder(window)
	if err != nil {
		t.Fatal(err)
	}
	run := &engine.Run{Context: t.Context()}
	run.Stdin = bytes.NewReader(encoder.EncodeAll(make([]byte, 3*window), nil))
	stdin := exchange.Piece{Object: storage.Object{Path: storage.Stdin}}
	stream, err := inputs.PieceOf(spec.Input{Compression: "zstd"}, stdin).OpenIn(run)
	if err != nil {
		t.Fatal(err)
	}
	_, err = io.Copy(io.Discard, stream)
	booked := run.Pool.Used()
	if stream.Close(); err != nil || booked != window || run.Pool.Used() != 0 {
		t.Errorf("%d bytes were booked, and %d still are: %v", booked, run.Pool.Used(), err)
	}
}
