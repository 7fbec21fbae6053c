package xml

import (
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/value"
)

// state says what a row has for a field, or what is wrong with a whole row.
type state uint8

const (
	absent state = iota
	// isNull is an element with xsi:nil.
	isNull
	present
	// repeated has the text of the first.
	repeated
	nested
	// The text of these is the flaw.
	badXML
	badEncoding
	tooDeep
	// tooLarge is in no record, since it always fails the run.
	tooLarge
)

var codes = [...]string{
	repeated: "REPEATED", nested: "NOT_TEXT", badXML: "BAD_XML", badEncoding: "BAD_ENCODING", tooDeep: "TOO_DEEP",
}

// record is a row as bytes, which can wait in a file as well as in memory. It has its size, its line and the number of
// empty parents before it. Then come cells: its raw text, its flaw, and one for each field. A cell is a state, a size
// and a text.
type record []byte

const recordHeader, cellHeader = 24, 5

func appendHeader(dst []byte, line, emptyParents int64) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, 0)
	dst = binary.LittleEndian.AppendUint64(dst, uint64(line))
	return binary.LittleEndian.AppendUint64(dst, uint64(emptyParents))
}

func appendCell(dst []byte, s state, text []byte) []byte {
	size := len(text)
	return append(append(dst, byte(s), byte(size), byte(size>>8), byte(size>>16), byte(size>>24)), text...)
}

func appendFields(dst []byte, fields []*field) []byte {
	for _, f := range fields {
		dst = appendCell(dst, f.state, f.text)
	}
	return dst
}

// seal notes that the record is as long as it is.
func (r record) seal() { binary.LittleEndian.PutUint64(r, uint64(len(r))) }

func (r record) size() int           { return int(binary.LittleEndian.Uint64(r)) }
func (r record) line() int64         { return int64(binary.LittleEndian.Uint64(r[8:])) }
func (r record) emptyParents() int64 { return int64(binary.LittleEndian.Uint64(r[16:])) }

type cell struct {
	text  string
	state state
}

// cellAt also returns the place of the next.
func (r record) cellAt(at int) (_ cell, next int) {
	next = at + cellHeader + int(binary.LittleEndian.Uint32(r[at+1:]))
	return cell{value.View(r[at+cellHeader : next]), state(r[at])}, next
}

// flaw also returns the place of the first field's cell.
func (r record) flaw() (_ cell, next int) {
	_, next = r.cellAt(recordHeader)
	return r.cellAt(next)
}

// records are those that go to one worker.
type records struct {
	bytes  []byte
	starts []int
}

func (rs *records) clear() { rs.bytes, rs.starts = rs.bytes[:0], rs.starts[:0] }

func (rs *records) at(row int) record { return rs.bytes[rs.starts[row]:] }
