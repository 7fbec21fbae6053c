package outputs

import (
	"bytes"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

// Buffer holds the rows that one worker has encoded for a [Sink] from its block.
type Buffer struct {
	// Bytes takes the text of each row, and Rows counts them.
	Bytes []byte
	Rows  int

	sink   *Sink
	block  *engine.Block
	encode func(dst, src []byte) ([]byte, error)

	stretches []stretch
	keys      []byte
	encoded   []byte
}

// stretch is a run of rows that go to one file, under one header. It ends where the next starts.
type stretch struct {
	start, firstRow int
	key             []byte
	header          string
	// document is nil if the file has not been looked up, or was not open then.
	document *document
}

// Attach makes the buffer a worker's own. It must not move afterwards.
func (w *Buffer) Attach(sink *Sink, b *engine.Block) {
	w.sink, w.block = sink, b
	if sink.format.NewEncoder != nil {
		w.encode = sink.format.NewEncoder()
	}
	w.reset()
	b.OnReset(w.reset)
	sink.OnCommit(b, sink.step, w.commit, func() exchange.Records { return w.ship })
}

func (w *Buffer) reset() {
	w.Bytes, w.Rows, w.keys = w.Bytes[:0], 0, w.keys[:0]
	w.stretches = append(w.stretches[:0], stretch{header: w.sink.format.Header})
}

// Route comes before each row of a batch, and chooses its file. Holes is the batch's columns after the fields: they
// have the texts that fill the holes of the path.
func (w *Buffer) Route(holes []format.Column, place int) {
	if len(holes) > 0 {
		w.route(holes, place)
	}
}

func (w *Buffer) route(holes []format.Column, place int) {
	at := len(w.keys)
	for k := range holes {
		w.keys = AppendKey(w.keys, holes[k].Texts[place])
	}
	if last := &w.stretches[len(w.stretches)-1]; bytes.Equal(last.key, w.keys[at:]) {
		w.keys = w.keys[:at]
	} else {
		w.stretches = append(w.stretches, stretch{len(w.Bytes), w.Rows, w.keys[at:], last.header, nil})
	}
}

// SetHeader puts the rows that follow under a header line of their own, in place of the format's. A file gets it
// before the first of them, and again only when it changes. A byte-order mark at its start asks for one at the start
// of a file in UTF-8.
func (w *Buffer) SetHeader(header string) {
	if last := &w.stretches[len(w.stretches)-1]; last.header != header {
		w.stretches = append(w.stretches, stretch{len(w.Bytes), w.Rows, last.key, header, nil})
	}
}

func (w *Buffer) commit() error {
	w.endStretches()
	text, err := w.transcode()
	w.sink.findDocuments(w.stretches)

	// The error waits its turn, so that the first in input order is the one reported.
	w.block.Enter(&w.sink.turnstile)
	if err != nil {
		return failure(w.sink.describe(), err)
	}
	w.sink.block = w.block
	if w.sink.dataset != nil && w.Rows > 0 {
		err = w.sink.dataset.Enter(w.block)
	}
	if err == nil {
		err = w.eachStretch(text, w.sink.add)
	}
	w.sink.block = nil
	if err != nil {
		return err
	}
	w.block.Leave(&w.sink.turnstile)
	return nil
}

// endStretches adds an empty stretch, at which the last ends.
func (w *Buffer) endStretches() {
	w.stretches = append(w.stretches, stretch{start: len(w.Bytes), firstRow: w.Rows})
}

// eachStretch visits those that have rows, each with its part of the text.
func (w *Buffer) eachStretch(text []byte, visit func(rows *stretch, text []byte, count int) error) error {
	for i, end := range w.stretches[1:] {
		if s := &w.stretches[i]; end.firstRow > s.firstRow {
			if err := visit(s, text[s.start:end.start], end.firstRow-s.firstRow); err != nil {
				return err
			}
		}
	}
	return nil
}

// transcode returns the rows in the file's encoding, and moves the stretches to match.
func (w *Buffer) transcode() (_ []byte, err error) {
	if w.encode == nil {
		return w.Bytes, nil
	}
	w.encoded = w.encoded[:0]
	from := 0
	for i := range w.stretches {
		s := &w.stretches[i]
		w.encoded, err = w.encode(w.encoded, w.Bytes[from:s.start])
		if err != nil {
			return nil, err
		}
		from, s.start = s.start, len(w.encoded)
	}
	return w.encoded, nil
}
