// Package decode turns text into UTF-8, and keeps bad bytes from passing for characters.
package decode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

const (
	byteOrderMark = "\uFEFF"
	readSize      = 16 << 10
	highBits      = 0x8080808080808080
)

// Decoder turns the bytes of one file into UTF-8. A reader reads the top through it, and the workers then take the
// Rest as it is, to decode whole lines each with a transformer of its own.
type Decoder struct {
	NewTransformer func() transform.Transformer
	// lineEnd is a line feed in the encoding.
	lineEnd []byte
	// HasModes says that a line's meaning depends on the lines before it.
	HasModes bool

	// InOrder is for bytes that may end inside a character or a mode.
	InOrder transform.Transformer
	from    io.Reader
	// raw has been read and not decoded, and err came after it.
	raw []byte
	err error
}

// New returns the decoder of an encoding other than UTF-8.
func New(declared encoding.Encoding) *Decoder {
	switch mark, _ := declared.NewEncoder().String(byteOrderMark); mark {
	case "\xFF\xFE":
		return NewUTF16(binary.LittleEndian)
	case "\xFE\xFF":
		return NewUTF16(binary.BigEndian)
	}
	name := fmt.Sprint(declared)
	d := &Decoder{
		NewTransformer: func() transform.Transformer { return strictDecoder{declared.NewDecoder()} },
		HasModes:       name == "ISO-2022-JP" || name == "HZ-GB2312",
	}
	d.lineEnd, _ = declared.NewEncoder().Bytes([]byte("\n"))
	if single, is := declared.(interface{ DecodeByte(byte) rune }); is {
		table := newByteTable(single.DecodeByte)
		d.NewTransformer = func() transform.Transformer { return table }
	}
	return d
}

// NewUTF16 is [New] for UTF-16.
func NewUTF16(order binary.ByteOrder) *Decoder {
	d := &Decoder{NewTransformer: func() transform.Transformer { return inputs.UTF16(order) }, lineEnd: make([]byte, 2)}
	order.PutUint16(d.lineEnd, '\n')
	return d
}

// KeepsASCII reports whether a line of ASCII is the same in the encoding, whatever comes before it.
func (d *Decoder) KeepsASCII() bool { return string(d.lineEnd) == "\n" && !d.HasModes }

// Start gives the decoder its file, of which some bytes have been read already.
func (d *Decoder) Start(read []byte, from io.Reader) {
	d.raw, d.from, d.InOrder = read, from, d.NewTransformer()
}

// Read needs room for a character at least.
func (d *Decoder) Read(p []byte) (int, error) {
	for {
		written, read, err := d.InOrder.Transform(p, d.raw, errors.Is(d.err, io.EOF))
		d.raw = d.raw[read:]
		switch {
		case written > 0:
			return written, nil
		case errors.Is(err, transform.ErrShortDst):
			return 0, io.ErrShortBuffer
		case d.err != nil:
			return 0, d.err
		}
		raw := slices.Grow(d.raw, readSize)
		read, d.err = d.from.Read(raw[len(raw):cap(raw)])
		d.raw = raw[:len(raw)+read]
	}
}

// Rest returns the bytes that Read has not decoded.
func (d *Decoder) Rest() io.Reader {
	if d.err != nil {
		return io.MultiReader(bytes.NewReader(d.raw), Failed{d.err})
	}
	return io.MultiReader(bytes.NewReader(d.raw), d.from)
}

// Failed is a reader that gives only an error.
type Failed struct{ Err error }

func (f Failed) Read([]byte) (int, error) { return 0, f.Err }

// WholeLines takes bytes that start with a character, and returns where their last line end is over, or 0.
func (d *Decoder) WholeLines(raw []byte) int {
	for unit := len(d.lineEnd); ; {
		at := bytes.LastIndex(raw, d.lineEnd)
		if at < 0 {
			return 0
		}
		if at%unit == 0 {
			return at + unit
		}
		raw = raw[:at+unit-1]
	}
}

// Append decodes some bytes, and returns how many it took. Unless they are whole, it leaves a character cut short.
func Append(dst, raw []byte, t transform.Transformer, whole bool) (_ []byte, read int) {
	for {
		dst = slices.Grow(dst, (len(raw)-read)*9/8+utf8.UTFMax*4)
		written, more, err := t.Transform(dst[len(dst):cap(dst)], raw[read:], whole)
		dst, read = dst[:len(dst)+written], read+more
		if !errors.Is(err, transform.ErrShortDst) {
			return dst, read
		}
	}
}

// undecodable has the length of the U+FFFD that it replaces.
var undecodable = []byte{inputs.Undecodable, inputs.Undecodable, inputs.Undecodable}

// strictDecoder undoes the U+FFFD that a decoder puts in the place of bad bytes.
type strictDecoder struct{ transform.Transformer }

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	for rest := dst[:written]; ; {
		at := bytes.Index(rest, []byte("\uFFFD"))
		if at < 0 {
			return written, read, err
		}
		rest = rest[at+copy(rest[at:], undecodable):]
	}
}

// byteTable decodes an encoding that has one byte for each character. Workers share it.
type byteTable struct {
	transform.NopResetter
	// texts holds up to three bytes of UTF-8, and then their number.
	texts [256][4]byte
	// keepsASCII is not so for EBCDIC.
	keepsASCII bool
}

func newByteTable(decode func(byte) rune) *byteTable {
	t := &byteTable{keepsASCII: true}
	for c := range t.texts {
		r, text := decode(byte(c)), &t.texts[c]
		text[3] = byte(utf8.EncodeRune(text[:], r))
		if r == utf8.RuneError {
			copy(text[:], undecodable)
		}
		t.keepsASCII = t.keepsASCII && (c >= utf8.RuneSelf || r == rune(c))
	}
	return t
}

func (t *byteTable) Transform(dst, src []byte, _ bool) (written, read int, _ error) {
	for read < len(src) {
		if t.keepsASCII {
			n := copyASCII(dst[written:], src[read:])
			written, read = written+n, read+n
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		if read < len(src) {
			text := &t.texts[src[read]]
			*(*[4]byte)(dst[written:]) = *text
			written, read = written+int(text[3]), read+1
		}
	}
	return written, read, nil
}

// copyASCII copies some or all of the ASCII that starts a text, and returns how much. It may spoil the rest of dst.
func copyASCII(dst, src []byte) (n int) {
	const step = 16
	for last := min(len(dst), len(src)) - step; n <= last; n += step {
		from := (*[step]byte)(src[n:])
		*(*[step]byte)(dst[n:]) = *from
		low, high := binary.LittleEndian.Uint64(from[:])&highBits, binary.LittleEndian.Uint64(from[8:])&highBits
		if low|high != 0 {
			// The marks of both words are gathered, so that no branch has to choose.
			const gather = 0x0002040810204081
			return n + bits.TrailingZeros64(low*gather>>56|high*gather>>56<<8)
		}
	}
	return n
}
