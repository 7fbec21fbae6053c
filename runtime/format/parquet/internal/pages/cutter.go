package pages

import (
	"bufio"
	"encoding/binary"
	"io"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"
)

// cutter makes short pages of a long one of plain values.
type cutter struct {
	scratch Scratch
	values  *bufio.Reader
	// left is the number of bytes in values.
	left int
	// next is the first of the entries that is still to come.
	next, entries            int
	repetitions, definitions Codes
	unpacked                 []int32
}

func newCutter(scratch Scratch, p *Page) (*cutter, error) {
	c := &cutter{scratch: scratch, left: p.Size, entries: p.Count}
	c.values = bufio.NewReaderSize(io.NewSectionReader(scratch, 0, int64(p.Size)), 64<<10)
	take := func(size int) ([]byte, error) {
		data, err := c.appendBytes(nil, size)
		return append(data, make([]byte, padding)...)[:len(data)], err
	}
	var l levels
	var err error
	if h := &p.header.DataPageHeaderV2.V; p.header.Type != format.DataPageV2 {
		l, err = p.sizedLevels(func() ([]byte, error) {
			length, err := take(4)
			if err != nil {
				return nil, err
			}
			return take(int(binary.LittleEndian.Uint32(length)))
		})
	} else if l.repetitions, err = take(int(h.RepetitionLevelsByteLength)); err == nil {
		l.definitions, err = take(int(h.DefinitionLevelsByteLength))
	}
	if err != nil {
		return nil, err
	}
	if err := p.findLevels(l); err != nil {
		return nil, undecodable(err)
	}
	c.repetitions, p.Repetitions = p.Repetitions, Codes{}
	c.definitions, p.Definitions = p.Definitions, Codes{}
	return c, nil
}

// A piece ends at either of these sizes.
const pieceBytes, pieceEntries = 512 << 10, 1 << 16

// nextPiece makes a page of the next entries. It is of the second version.
func (c *Chunk) nextPiece(p *Page) (err error) {
	cut, column := c.cutter, c.column
	p.scratch, p.Count = p.scratch[:0], 0
	for _, level := range cut.definitions.Unpack(&cut.unpacked, cut.next, min(cut.next+pieceEntries, cut.entries)) {
		if int(level) == column.depth {
			if p.scratch, err = cut.appendValue(p.scratch, column.valueSize()); err != nil {
				return err
			}
		}
		if p.Count++; len(p.scratch) >= pieceBytes {
			break
		}
	}
	p.unpacked = p.unpacked[:0]
	appendKind := func(levels *Codes, highest int) (size int32) {
		before := len(p.unpacked)
		if highest > 0 {
			unpacked := levels.Unpack(&cut.unpacked, cut.next, cut.next+p.Count)
			p.unpacked = appendRuns(p.unpacked, unpacked, uint(bits.Len(uint(highest))))
		}
		return int32(len(p.unpacked) - before)
	}
	p.header = format.PageHeader{Type: format.DataPageV2}
	h := &p.header.DataPageHeaderV2.V
	h.Encoding = format.Plain
	h.RepetitionLevelsByteLength = appendKind(&cut.repetitions, column.Lists)
	h.DefinitionLevelsByteLength = appendKind(&cut.definitions, column.depth)
	p.file, p.column, p.codec = nil, column, format.Uncompressed
	p.Dictionary, p.Size = false, len(p.unpacked)+len(p.scratch)
	p.unpacked = append(append(p.unpacked, p.scratch...), make([]byte, padding)...)[:p.Size]
	if cut.next += p.Count; cut.next == cut.entries {
		cut.scratch.Close()
		c.cutter = nil
	}
	return nil
}

// appendValue appends the next value. One that has no fixed size comes after its length.
func (c *cutter) appendValue(dst []byte, size int) (_ []byte, err error) {
	if size == 0 {
		if dst, err = c.appendBytes(dst, 4); err != nil {
			return dst, err
		}
		size = int(binary.LittleEndian.Uint32(dst[len(dst)-4:]))
	}
	return c.appendBytes(dst, size)
}

func (c *cutter) appendBytes(dst []byte, size int) ([]byte, error) {
	if size < 0 || size > c.left {
		return dst, undecodable(errShort)
	}
	c.left -= size
	at := len(dst)
	dst = append(dst, make([]byte, size)...)
	_, err := io.ReadFull(c.values, dst[at:])
	return dst, err
}
