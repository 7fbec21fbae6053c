package workbook

import (
	"bytes"
	"hash/crc32"
	"slices"
	"strconv"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// A worker does not know where its rows will stand. So it leaves these two bytes in their XML, which can have neither.
const (
	rowNumber = "\x00"
	rowEnd    = "\x01"
)

// frameSize is the bytes with which a frame is full. It shapes the file, so it must not follow the settings of a run.
const frameSize = 256 << 10

// sheet is the rows of one step in one file.
type sheet struct {
	path   string
	rows   int64
	frames []*frame

	// The rows after the first framed are in aside and then in tail, and have size bytes.
	framed int64
	aside  []stored
	tail   []byte
	size   int
}

// frame is some rows, which are compressed on their own. Frames end at the same rows however those arrive.
type frame struct {
	// first is the number of its first row in the sheet.
	first int64
	// plain has the rows until they are packed.
	plain []stored

	packed stored
	digest
}

// stored is bytes in memory or, if there are none, in the temporary file.
type stored struct {
	data   []byte
	offset int64
	size   int
}

// store keeps a copy of some bytes.
func store(space *spill.Space, data []byte) (s stored, err error) {
	s.size = len(data)
	if space.Reserve(int64(len(data))) {
		s.data = bytes.Clone(data)
	} else {
		s.offset, err = space.Write(data)
	}
	return s, err
}

// load may use a buffer.
func (s stored) load(space *spill.Space, buffer *[]byte) ([]byte, error) {
	if s.data != nil {
		return s.data, nil
	}
	*buffer = slices.Grow((*buffer)[:0], s.size)[:s.size]
	return *buffer, space.Read(*buffer, s.offset)
}

// add takes whole rows, and appends the frames that they fill.
func (s *sheet) add(full []*frame, text []byte) []*frame {
	for len(text) > 0 {
		n := min(len(text), frameSize-s.size)
		n += bytes.IndexByte(text[n-1:], rowEnd[0])
		s.rows += int64(bytes.Count(text[:n], []byte(rowEnd)))
		s.tail, s.size, text = append(s.tail, text[:n]...), s.size+n, text[n:]
		if s.size >= frameSize {
			full = s.cut(full)
			if spare, _ := spareTails.Get().(*[]byte); spare != nil {
				s.tail = (*spare)[:0]
			}
		}
	}
	return full
}

var spareTails sync.Pool

// cut appends a frame of the rows that are in none, if there are any.
func (s *sheet) cut(full []*frame) []*frame {
	if s.size == 0 {
		return full
	}
	const underHeader = 2
	f := &frame{first: s.framed + underHeader, plain: s.aside}
	if len(s.tail) > 0 {
		f.plain = append(f.plain, stored{data: s.tail})
	}
	s.frames, s.framed, s.aside, s.tail, s.size = append(s.frames, f), s.rows, nil, nil, 0
	return append(full, f)
}

// setAside frees the memory of the rows that wait for their frame to fill.
func (s *sheet) setAside(space *spill.Space) error {
	tail := s.tail
	if s.tail = nil; len(tail) == 0 {
		return nil
	}
	offset, err := space.Write(tail)
	s.aside = append(s.aside, stored{offset: offset, size: len(tail)})
	return err
}

// pack numbers the rows and compresses them. Any goroutine may do that.
func (f *frame) pack(space *spill.Space) (err error) {
	if err := space.Run.Context.Err(); err != nil {
		return err
	}
	p := packers.Get().(*packer)
	defer packers.Put(p)
	p.xml = p.xml[:0]
	next := f.first
	for _, piece := range f.plain {
		text, err := piece.load(space, &p.loaded)
		if err != nil {
			return err
		}
		p.xml, next = appendNumbered(p.xml, text, next)
		if piece.data == nil {
			space.Discard(piece.offset, int64(piece.size))
		} else if cap(piece.data) >= frameSize {
			spareTails.Put(&piece.data)
		}
	}
	f.plain, f.digest = nil, digestOf(p.xml)
	f.packed, err = store(space, p.deflate(p.xml, false))
	return err
}

// appendNumbered makes XML of whole rows, and returns the number of the next.
func appendNumbered(dst, text []byte, next int64) ([]byte, int64) {
	var room [20]byte
	for ; len(text) > 0; next++ {
		end := bytes.IndexByte(text, rowEnd[0])
		row, number := text[:end], strconv.AppendInt(room[:0], next, 10)
		for at := bytes.IndexByte(row, rowNumber[0]); at >= 0; at = bytes.IndexByte(row, rowNumber[0]) {
			dst, row = append(append(dst, row[:at]...), number...), row[at+1:]
		}
		dst, text = append(dst, row...), text[end+1:]
	}
	return dst, next
}

// packer is a compressor with its buffers.
type packer struct {
	deflater    *flate.Writer
	loaded, xml []byte
	packed      bytes.Buffer
}

var packers = sync.Pool{New: func() any {
	const level = 2
	deflater, _ := flate.NewWriter(nil, level)
	return &packer{deflater: deflater}
}}

// deflate returns a piece of a stream, which refers to nothing before it and ends on a whole byte. So pieces can be
// joined. It writes only to memory, which cannot fail.
func (p *packer) deflate(data []byte, last bool) []byte {
	p.packed.Reset()
	p.deflater.Reset(&p.packed)
	_, _ = p.deflater.Write(data)
	if last {
		_ = p.deflater.Close()
	} else {
		_ = p.deflater.Flush()
	}
	return p.packed.Bytes()
}

// digest is what a zip file says of the bytes that it has compressed.
type digest struct {
	crc    uint32
	length uint64
}

func digestOf(data []byte) digest { return digest{crc32.ChecksumIEEE(data), uint64(len(data))} }

// then returns the digest of some bytes and those after them. A CRC is a remainder of polynomials, so each bit that
// follows multiplies it by x.
func (d digest) then(next digest) digest {
	const xToThe8th = 1 << (31 - 8)
	for n, power := next.length, uint32(xToThe8th); n > 0; n, power = n>>1, multiply(power, power) {
		if n&1 != 0 {
			d.crc = multiply(d.crc, power)
		}
	}
	return digest{d.crc ^ next.crc, d.length + next.length}
}

// multiply takes polynomials modulo that of the CRC, with the constant term in the highest bit.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a, b = a<<1, b>>1^b&1*crc32.IEEE {
		product ^= a >> 31 * b
	}
	return product
}
