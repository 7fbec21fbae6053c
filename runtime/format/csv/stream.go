package csv

import (
	"bytes"
	"io"

	"golang.org/x/text/transform"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/internal/decode"
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// sequence is how far a file that can only be read in order has come. One worker at a time takes some whole lines of
// it. Each then decodes and indexes its own, on the guess that they start with a record.
type sequence struct {
	// These are guarded by the handing out. Top is what the probe has decoded of the rows. Unread is the bytes that
	// have been taken from text, and are in no chunk yet; inLine says that they do not start a line.
	text        io.Reader
	decoder     *decode.Decoder
	top, unread []byte
	inLine      bool

	// These are guarded by the turnstile. Carried holds the record that the last chunk left unfinished. If that is
	// long, it is not scanned again until it has grown to retryAt.
	carried []byte
	retryAt int
	past    past
}

// streamState is what a chunk of a sequence has between its three steps.
type streamState struct {
	// encoded says that the buffer is not UTF-8 yet. Guessed says that the table is built before its turn.
	encoded, guessed bool
	spare            []byte
	// readErr is what kept the bytes after the buffer from being read.
	readErr error
}

// CutStream takes the next lines, or part of a line that is longer than a chunk.
func (k *chunk) CutStream() {
	s := k.Source
	k.streamState = streamState{spare: k.spare}
	if s.width == 0 {
		k.Last = true
		return
	}
	k.buffer = append(append(k.buffer[:0], '\n'), s.top...)
	if s.top != nil {
		k.resize(len(k.buffer))
		s.top, s.inLine = nil, true
		return
	}
	k.resize(1 + len(s.unread) + s.ChunkSize)
	k.buffer, k.Last, k.readErr = s.ReadMore(s.text, k.buffer, 1+copy(k.buffer[1:], s.unread))

	// Lines are held back for a footer or for titles, and the last table is built at the cost of the text after it.
	k.guessed = k.First || !s.inLine && !k.Last && s.footer == 0 && s.repeats.titles == nil
	raw := k.buffer[1:]
	size := len(raw)
	if !k.Last && k.readErr == nil {
		size = s.wholeLines(raw)
	}
	s.inLine = size == 0
	switch {
	case s.decoder != nil && (s.inLine || s.decoder.HasModes || k.readErr != nil):
		size = k.decode(s.decoder.InOrder, k.Last)
	case s.inLine:
		size = len(raw)
	default:
		k.encoded, k.buffer = s.decoder != nil, k.buffer[:1+size]
	}
	s.unread = append(s.unread[:0], raw[size:]...)
}

// wholeLines returns where the last line end of some bytes is over, or 0.
func (s *sequence) wholeLines(raw []byte) int {
	if s.decoder == nil {
		return bytes.LastIndexByte(raw, '\n') + 1
	}
	return s.decoder.WholeLines(raw)
}

// decode turns the buffer into UTF-8, and returns how many bytes it took. It leaves the old ones as they are.
func (k *chunk) decode(t transform.Transformer, whole bool) (read int) {
	raw := k.buffer
	k.buffer, read = decode.Append(append(k.spare[:0], '\n'), raw[1:], t, whole)
	k.spare = raw
	k.resize(len(k.buffer))
	return read
}

// IndexStream implements [inputs.Indexer].
func (k *chunk) IndexStream() {
	if k.encoded {
		k.decode(k.Source.decoder.NewTransformer(), true)
	}
	if k.guessed {
		k.buildAboveFooter()
	}
}

// joinStream makes sure that the table starts with the record that the last chunk left unfinished.
func (k *chunk) joinStream() {
	const longRecord = 512 << 10
	s, size := k.Source, len(k.buffer)
	if len(s.carried)+size < s.retryAt && !k.Last && k.readErr == nil {
		k.Clear()
		s.carried = append(s.carried, k.buffer[1:]...)
		return
	}
	if len(s.carried) > 0 || !k.guessed {
		k.resize(size + len(s.carried))
		copy(k.buffer[1+len(s.carried):], k.buffer[1:size])
		copy(k.buffer[1:], s.carried)
		k.buildAboveFooter()
	}
	if k.Last && !k.problem.exists() {
		k.findTotalOfStream()
	}
	k.findSubtotals(0)
	s.carried, s.retryAt = append(s.carried[:0], k.buffer[1+k.end:]...), 0
	if len(s.carried) > longRecord {
		s.retryAt = grown(len(s.carried))
	}
	if k.Last {
		k.refuseTotal()
		return
	}
	s.keepTail(k.buffer[1 : 1+k.end])
	if s.subtotals != nil {
		s.past.add(k.buffer[1 : 1+k.end])
	}
}

// buildAboveFooter builds the table of a stream from the text that is sure to be above the footer.
func (k *chunk) buildAboveFooter() {
	s, text := k.Source, k.buffer[1:]
	size := s.aboveFooter(text, k.Last)
	// The scanner writes its padding over the start of what is held back.
	var held [scan.Padding]byte
	copy(held[:], text[size:])
	k.build(s, text[:size], s.aboveTitles(text[:size], k.Last), k.Last)
	if k.Last {
		return
	}
	copy(text[size:], held[:])
	if len(text)-size > inputs.MaxRecord && !k.problem.exists() {
		k.problem.err = engine.InputErrorf(s.Name, 0, footerTooLong)
	}
}
