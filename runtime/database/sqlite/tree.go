package sqlite

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// source says where a column of a result is in the rows of a table.
type source struct {
	// field is its place in a row's record, or rowID.
	field int
	// real says that an integer stands for a float.
	real bool
}

const rowID = -1

// tree walks the b-tree of a table, as https://sqlite.org/fileformat2.html lays it out.
type tree struct {
	// read appends a page, or nothing.
	read    func(dst []byte, number uint32) []byte
	root    uint32
	sources []source
	// usable is the size of a page, without what extensions keep at its end. It is 0 until the walk begins.
	usable int
	// path leads from the root to the current page.
	path []page
	// last is the id of the latest row, if there has been any.
	last    int64
	started bool
	// fields has room for those of a record, up to the last that is needed.
	fields []field
}

type page struct {
	data []byte
	leaf bool
	// pointers holds the offset of each cell that is left, in two bytes.
	pointers []byte
	// rightmost is the last child, until it is taken.
	rightmost uint32
}

// field is the type of a value, as a record has it, and where in the record's body it starts.
type field struct {
	serial uint64
	start  int
}

// errUnusual is for whatever a tree does not read: damage, UTF-16, a row that is longer than a page, or one that is
// older than a column.
var errUnusual = errors.New("the table must be read by SQLite")

func newTree(read func([]byte, uint32) []byte, root uint32, sources []source) *tree {
	needed := 0
	for _, s := range sources {
		needed = max(needed, s.field+1)
	}
	const mostDepth = 20
	return &tree{
		read: read, root: root, sources: sources, fields: make([]field, needed), path: make([]page, 0, mostDepth),
	}
}

var stored = binary.BigEndian

func (t *tree) begin() bool {
	const leastUsable, reservedAt, encodingAt, inUTF8 = 480, 20, 56, 1
	first := t.read(nil, 1)
	if len(first) < leastUsable || stored.Uint32(first[encodingAt:]) != inUTF8 {
		return false
	}
	t.usable = len(first) - int(first[reservedAt])
	return t.usable >= leastUsable && t.descend(t.root)
}

// descend adds a page to the path. It leaves page 1, which has the file's header before its own.
func (t *tree) descend(number uint32) bool {
	const interiorPage, leafPage = 5, 13
	depth := len(t.path)
	if number < 2 || depth == cap(t.path) {
		return false
	}
	t.path = t.path[:depth+1]
	p := &t.path[depth]
	data := t.read(p.data[:0], number)
	if len(data) < t.usable || data[0] != interiorPage && data[0] != leafPage {
		return false
	}
	*p = page{data: data[:t.usable], leaf: data[0] == leafPage}
	header, size := 8, 2*int(stored.Uint16(data[3:]))
	if !p.leaf {
		header, p.rightmost = 12, stored.Uint32(data[8:])
	}
	if size == 0 || header+size > t.usable || !p.leaf && p.rightmost == 0 {
		return false
	}
	p.pointers = data[header : header+size]
	return true
}

// next adds the cells of a row. Otherwise it adds none, and returns io.EOF or errUnusual.
func (t *tree) next(cells *driver.Cells) error {
	for ok := t.usable > 0 || t.begin(); ok; {
		if len(t.path) == 0 {
			return io.EOF
		}
		switch p := &t.path[len(t.path)-1]; {
		case len(p.pointers) > 0:
			cell := p.data[min(int(stored.Uint16(p.pointers)), len(p.data)):]
			p.pointers = p.pointers[2:]
			if p.leaf {
				return t.addRow(cells, cell)
			}
			ok = len(cell) > 4 && t.descend(stored.Uint32(cell))
		case p.rightmost != 0:
			child := p.rightmost
			p.rightmost = 0
			ok = t.descend(child)
		default:
			t.path = t.path[:len(t.path)-1]
		}
	}
	return errUnusual
}

// varint returns the number at an offset, and the offset behind it. That is past the end if the number is cut short.
func varint(data []byte, at int) (v uint64, next int) {
	for size := 1; at < len(data); size++ {
		b := data[at]
		at++
		if size == 9 {
			return v<<8 | uint64(b), at
		}
		if v = v<<7 | uint64(b&0x7F); b < 0x80 {
			return v, at
		}
	}
	return 0, len(data) + 1
}

// The serial types. Those from 1 to 6 are integers, and from firstBlob on they are blobs and texts in turn.
const (
	nullSerial  = 0
	floatSerial = 7
	zeroSerial  = 8
	oneSerial   = 9
	firstBlob   = 12
)

// serialSizes has a size that no record holds for the two types that are reserved.
var serialSizes = [firstBlob]uint64{0, 1, 2, 3, 4, 6, 8, 8, 0, 0, math.MaxInt64, math.MaxInt64}

func (t *tree) addRow(cells *driver.Cells, cell []byte) error {
	const cellOverhead = 35 // a longer record than a page less this goes on in other pages
	size, at := varint(cell, 0)
	id, at := varint(cell, at)
	if size > uint64(t.usable-cellOverhead) || at+int(size) > len(cell) || t.started && int64(id) <= t.last {
		return errUnusual
	}
	t.last, t.started = int64(id), true
	body, ok := t.split(cell[at : at+int(size)])
	if !ok {
		return errUnusual
	}
	base, first := len(cells.Text), len(cells.All)
	cells.Text = append(cells.Text, body...)
	cells.All = slices.Grow(cells.All, len(t.sources))[:first+len(t.sources)]
	for i, s := range t.sources {
		c := &cells.All[first+i]
		c.Kind, c.Number, c.Size = driver.Int, t.last, 0
		if s.field != rowID {
			t.fields[s.field].decode(c, body, base)
		}
		if s.real && c.Kind == driver.Int {
			c.Kind, c.Number = driver.Float, int64(math.Float64bits(float64(c.Number)))
		}
	}
	return nil
}

// split finds the fields of a record, and returns as much of its body as they take.
func (t *tree) split(record []byte) (body []byte, ok bool) {
	headerSize, at := varint(record, 0)
	if headerSize > uint64(len(record)) || int(headerSize) <= at {
		return nil, false
	}
	header, body := record[:headerSize], record[headerSize:]
	end, found := 0, 0
	for ; found < len(t.fields) && at < len(header); found++ {
		serial := uint64(header[at])
		if at++; serial >= 0x80 {
			serial, at = varint(header, at-1)
		}
		size := (serial - firstBlob) / 2
		if serial < firstBlob {
			size = serialSizes[serial]
		}
		if size > uint64(len(body)-end) {
			return nil, false
		}
		t.fields[found] = field{serial, end}
		end += int(size)
	}
	return body[:end], found == len(t.fields) && (at < len(header) || at == len(header) && end == len(body))
}

// decode sets a cell, for a body that starts at an offset in the text of the cells.
func (f field) decode(c *driver.Cell, body []byte, base int) {
	switch {
	case f.serial >= firstBlob:
		c.Kind, c.Number, c.Size = driver.String, int64(base+f.start), uint32((f.serial-firstBlob)/2)
		if f.serial%2 == 0 {
			c.Kind = driver.Bytes
		}
	case f.serial == nullSerial:
		c.Kind, c.Number = driver.Null, 0
	case f.serial == zeroSerial || f.serial == oneSerial:
		c.Kind, c.Number = driver.Int, int64(f.serial-zeroSerial)
	case f.serial == floatSerial:
		c.Kind, c.Number = driver.Float, int64(stored.Uint64(body[f.start:]))
		if math.IsNaN(c.Float()) {
			c.Kind, c.Number = driver.Null, 0
		}
	default:
		digits := body[f.start:][:serialSizes[f.serial]]
		n := int64(int8(digits[0]))
		for _, b := range digits[1:] {
			n = n<<8 | int64(b)
		}
		c.Kind, c.Number = driver.Int, n
	}
}
