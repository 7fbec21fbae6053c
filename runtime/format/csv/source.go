package csv

import (
	"errors"
	"io"

	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/shard/exchange"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// A chunk, with its index and its output, should stay in a core's own cache.
const (
	minChunk = 1 << 10
	maxChunk = 128 << 10
)

// source is one open file.
type source struct {
	layout
	name   string
	stream *inputs.Stream
	// fields are the declared ones, as they are read in this file.
	declared []spec.Field
	fields   []cells.Field
	// badText is the problem of a row that is not valid in the file's encoding.
	badText string

	// The first row is on firstLine, at the offset start. A chunk is chunkSize bytes, and overlap more are read
	// with it to hold the end of its last record.
	firstLine, start   int64
	chunkSize, overlap int

	// A file that workers can read at any offset is regular, and has been handed out up to an offset.
	// Its records end at size, and those to read start before end. Top is the bytes around them that count as read.
	regular                   io.ReaderAt
	handedOut, size, end, top int64
	// Any other is read from text. Carried holds the record that the last chunk left unfinished.
	text    io.Reader
	carried []byte

	// footerLines counts the lines below the last record, if they are this piece's.
	footerLines int64
	// These are set where the options leave it open. Tail is then the last bytes of the rows.
	mayHaveStrayQuotes, mayEndInTotal bool
	tail                              []byte
	begun                             bool
}

func (r *Reader) open(piece inputs.Piece, halted <-chan struct{}) (_ *source, err error) {
	stream, err := piece.Open(r.run.Context, r.run.Stdin)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			stream.Close()
		}
	}()
	stream.StopOn(halted)
	p := newProbe(piece.Name(), stream, r.encoding, r.options.Encoding)
	l, err := p.findLayout(&r.options)
	if err != nil {
		return nil, err
	}
	if err := r.Note(piece.Name(), l.headerLine, l.others...); err != nil {
		return nil, err
	}

	s := &source{
		layout: l, name: piece.Name(), stream: stream, fields: r.fields,
		firstLine: p.line, start: p.offset, handedOut: p.offset, top: p.offset, text: p.rest(),
		badText: "the record is not valid UTF-8; set encoding to the file's, such as windows-1252",
	}
	s.declared = r.options.Fields
	s.mayHaveStrayQuotes = r.options.Quote != 0 && !r.options.QuoteDeclared
	s.mayEndInTotal = r.options.Footer == 0 && !r.options.NoFooter && piece.To == exchange.End
	if piece.From > 0 {
		s.firstLine, s.start, s.handedOut, s.top, s.skipped = piece.Line, piece.From, piece.From, 0, 0
	}
	if l.dialect.Separator == ";" {
		s.fields = r.semicolonFields
	}
	switch {
	case p.err != nil:
		s.text = io.MultiReader(s.text, failedReader{p.err})
	case p.decoded == "":
		s.regular = stream.Regular
	}
	if s.regular != nil && s.width > 0 {
		if err := s.findEnd(p.offset); err != nil {
			return nil, err
		}
		s.end = min(piece.To, s.size)
		if piece.To == exchange.End {
			s.top += stream.Size - s.size
		} else {
			s.footerLines = 0
		}
	}
	if p.decoded != "" {
		s.badText = "the record is not valid " + p.decoded + "; set encoding to the file's"
		// Its records are now UTF-8, and only a mark would tell that to a reader with the same options.
		s.header = byteOrderMark + s.header
	}
	sample := p.ahead[:min(len(p.ahead), probeSize)]
	s.sizeChunks(len(sample)/int(countLines(sample)+1)+1, r.run.RowSetSize, maxChunk*r.run.BlockScale)
	if r.chunkSize != 0 {
		s.chunkSize, s.overlap = r.chunkSize, r.chunkSize
	}
	return s, nil
}

// sizeChunks aims a little under a block of rows, since a worker takes the blocks of one chunk one after another.
func (s *source) sizeChunks(rowSize, rowSetSize, most int) {
	s.chunkSize = max(min(rowSize*min(rowSetSize, most)/8*7, most), minChunk)
	s.overlap = max(4*rowSize, minChunk)
}

// readAt fills a buffer from a regular file.
func (s *source) readAt(buffer []byte, offset int64) error {
	_, err := s.regular.ReadAt(buffer, offset)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF):
		return inputs.Changed(s.name)
	}
	return inputs.Failure(s.name, err)
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }
