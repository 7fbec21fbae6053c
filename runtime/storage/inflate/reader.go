// Package inflate reads deflate and gzip data (RFC 1951 and 1952).
//
// Only one thread can decompress a stream, so its speed bounds that of a whole run. The usual decoder branches on
// whether each symbol is a literal or a match, which in tables is close to chance. This one looks up some literals and
// the match after them at once, and treats a missing one as empty.
package inflate

import (
	"encoding/binary"
	"errors"
	"io"
	"sync"
)

// ErrCorrupt is the error of data that no compressor could have written.
var ErrCorrupt = errors.New("the compressed data is not valid")

// errNeedsInput says that nothing was taken, because the input ends too soon to tell what it means.
var errNeedsInput = errors.New("more input is needed")

const (
	history   = 32 << 10
	outputEnd = history + 224<<10
	inputSize = 64 << 10
	// A step of decoding may write so far past outputEnd, and a block's header be read so far past the input.
	outputSlack, inputSlack = 512, 1024
)

// decoder is the state of a stream. The assembly knows its layout.
type decoder struct {
	// The input is used up to the bit at, and has size bytes. The output is written up to written, and a match may
	// reach back to oldest.
	at, size        int
	written, oldest int

	steps     [1 << stepBits]step
	distances [kinds][1 << distanceBits]distance
	input     [inputSize + inputSlack]byte
	output    [outputEnd + outputSlack]byte

	block
	// portable asks for the loop that any processor can run.
	portable bool
}

// decoders are large beside a small file.
var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Reader gives all that can be decoded before an error, and never waits for input while it has something to give.
type Reader struct {
	from io.Reader
	// d is nil once all has been given.
	d *decoder
	// given is how much of the output has been read.
	given int
	// member is nil for bare deflate data.
	member        *member
	inputErr, err error
}

// NewReader reads bare deflate data, as a zip archive holds it. It may read past the end of that.
func NewReader(from io.Reader) io.ReadCloser { return io.NopCloser(newReader(from)) }

func newReader(from io.Reader) *Reader {
	d := decoders.Get().(*decoder)
	d.at, d.size, d.written, d.oldest, d.portable = 0, 0, 0, 0, false
	d.stage, d.last = betweenBlocks, false
	return &Reader{from: from, d: d}
}

func (r *Reader) Read(p []byte) (int, error) {
	for r.d != nil && r.given == r.d.written {
		if r.err != nil {
			decoders.Put(r.d)
			r.d = nil
			break
		}
		r.err = r.advance()
	}
	if r.d == nil {
		return 0, r.err
	}
	n := copy(p, r.d.output[r.given:r.d.written])
	r.given += n
	return n, nil
}

// advance decodes until the output is full, or the input or the stream ends.
func (r *Reader) advance() (err error) {
	d := r.d
	if d.written >= outputEnd {
		dropped := d.written - history
		copy(d.output[:], d.output[dropped:d.written])
		d.written, r.given, d.oldest = history, history, max(d.oldest-dropped, 0)
	}
	if r.member != nil && d.stage == ended {
		return r.nextMember()
	}
	for err == nil && d.written < outputEnd && d.stage != ended {
		err = d.decode()
	}
	if r.member != nil {
		r.member.add(d.output[r.given:d.written])
	}
	switch needsInput := errors.Is(err, errNeedsInput); {
	case needsInput && d.written > r.given:
		return nil
	case needsInput:
		return r.readMore()
	case d.stage == ended && r.member == nil:
		return io.EOF
	}
	return err
}

// readMore adds at least a byte to the input.
func (r *Reader) readMore() error {
	d := r.d
	d.size = copy(d.input[:], d.input[d.at>>3:d.size])
	d.at &= 7
	for r.inputErr == nil {
		var n int
		n, r.inputErr = r.from.Read(d.input[d.size:inputSize])
		if d.size += n; n > 0 {
			return nil
		}
	}
	if r.inputErr == io.EOF { //nolint:errorlint // one that wraps it is a failure
		return io.ErrUnexpectedEOF
	}
	return r.inputErr
}

// peek returns at least 57 bits of the input from one on. Those past its end may be anything.
func (d *decoder) peek(at int) uint64 {
	return binary.LittleEndian.Uint64(d.input[at>>3:]) >> (at & 7)
}
