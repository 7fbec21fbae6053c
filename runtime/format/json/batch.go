package json

import (
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/value"
)

const lastPlace = format.BatchRows - 1

// strip holds where the records of a batch have the value of one slot.
type strip struct {
	// These have a bit for each record that has a value, and for each in which that is a string with an escape.
	present, escaped uint64
	// filled says that a column has been read from the strip, which has checked its values.
	filled bool
	// openers holds the first byte of each value. A value has its quotes, and may have white space around it.
	openers [format.BatchRows]byte
	bounds  [format.BatchRows]struct{ start, end int32 }
}

// add reports false if the record already has a value.
func (s *strip) add(at, start, end int, opener byte) bool {
	at &= lastPlace
	if s.present>>at&1 != 0 {
		return false
	}
	s.present |= 1 << at
	s.openers[at], s.bounds[at].start, s.bounds[at].end = opener, int32(start), int32(end)
	return true
}

func (s *strip) opensWith(c byte) uint64 { return scan.Matches(&s.openers, c) & s.present }

// textAt returns the value at a place, less some bytes at each end.
func (s *strip) textAt(text string, at, less int) string {
	b := s.bounds[at&lastPlace]
	return between(text, int(b.start)+less, int(b.end)-less)
}

// place returns the lowest bit of a mask that has one.
func place(mask uint64) int { return bits.TrailingZeros64(mask) & lastPlace }

// valueAt returns the value at a place of a strip. It is absent too if it is not sound.
func (w *walker) valueAt(s *strip, at int) span {
	if s.present>>at&1 == 0 {
		return span{}
	}
	start, end := w.space(int(s.bounds[at].start)), s.bounds[at].end
	switch opener := w.peek(start); {
	case opener == '{' || opener == '[':
		return span{int32(start), end, other}
	case opener == '"' && s.escaped>>at&1 != 0:
		return span{int32(start + 1), end - 1, escapedString}
	case opener == '"':
		return span{int32(start + 1), end - 1, plainString}
	}
	for int(end) > start && isSpace(w.text[end-1]) {
		end--
	}
	return span{int32(start), end, w.atoms.atom(w.text[start:max(start, int(end))])}
}

// Fill leaves to the parser each record that is not sure to be sound, and to Read each value that may have a fault.
func (c *cursor) Fill(batch *format.Batch, first int, fields []int) (pending uint64) {
	c.first = first
	parents, rejected := c.standIns(batch.Rows)
	c.unsure = c.walker.walk(c.chunk.buffer, c.rows[first:][:batch.Rows], parents) | rejected
	if c.owners != nil {
		c.families.find(c.owners[first:][:batch.Rows])
	}
	all := uint64(1)<<batch.Rows - 1
	for _, k := range fields {
		if col := &c.columns[k]; col.level != nil {
			c.inherit(col, &batch.Columns[k], batch.Rows)
		} else {
			c.fillColumn(col, &batch.Columns[k], all)
		}
	}
	c.unsure = c.walker.check(c.unsure)
	for _, k := range fields {
		batch.Columns[k].Pending |= c.unsure
		pending |= batch.Columns[k].Pending
	}
	return pending | c.unsure
}

// check adds to the unsure records those with a flaw in a number or word that no column has, or with a key in another
// letter case.
func (w *walker) check(unsure uint64) uint64 {
	paths := w.parser.paths
	for slot := range w.strips {
		s := &w.strips[slot]
		if s.filled || s.present == 0 {
			s.filled = false
			continue
		}
		for left := s.present &^ unsure &^ s.opensWith('"') &^ s.opensWith('{'); left != 0; left &= left - 1 {
			if w.valueAt(s, place(left)).kind == absent {
				unsure |= left & -left
			}
		}
		if slot >= len(paths.names) {
			unsure |= s.present &^ w.strips[slot-paths.twin(0)].present
		}
	}
	return unsure
}

// fillColumn reads one field of every row of the batch.
func (c *cursor) fillColumn(col *column, into *format.Column, all uint64) {
	text, s := c.walker.text, &c.walker.strips[col.slot]
	s.filled, s.present = true, s.present&^c.unsure
	nulls := all&^s.present | s.spelling(text, "null")
	if nulls != 0 {
		clearValues(into)
	}
	into.Nulls, into.Pending = nulls, 0

	quoted := s.opensWith('"')
	plain, bare, left := quoted&^s.escaped, s.present&^quoted&^nulls, s.present&^nulls
	switch {
	case into.Kind == format.String && col.isDirect(plainString):
		left &^= readStrings(text, s, plain, &into.Texts)
	case into.Kind == format.Bool && col.isDirect(other):
		left &^= readBools(text, s, into)
	case col.IsNumber() && col.isDirect(number) && col.Plain():
		left &^= readNumbers(text, s, bare, col, into)
	case col.IsTime() && col.isDirect(plainString):
		left &^= readTimes(text, s, plain, col, into)
	}
	for ; left != 0; left &= left - 1 {
		at := place(left)
		switch v := c.walker.valueAt(s, at); {
		case v.kind == absent:
			c.unsure |= 1 << at
		case v.kind == null:
			into.Clear(at)
		case !c.readUsual(col, text, v, into, at):
			into.SetNull(at, false)
			into.Pending |= 1 << at
		}
	}
	if col.Required || col.Default != nil {
		into.Pending |= into.Nulls
	}
}

// spelling returns a bit for each value that is just a given word.
func (s *strip) spelling(text, word string) (found uint64) {
	for left := s.opensWith(word[0]); left != 0; left &= left - 1 {
		if v := s.textAt(text, place(left), 0); len(v) == len(word) && wordAt(v, len(v)-4)<<32 == lastFour(word)<<32 {
			found |= left & -left
		}
	}
	return found
}

func lastFour(word string) uint64 {
	word = word[len(word)-4:]
	return uint64(word[0]) | uint64(word[1])<<8 | uint64(word[2])<<16 | uint64(word[3])<<24
}

func clearValues(column *format.Column) {
	switch column.Kind {
	case format.String, format.Bytes:
		clear(column.Texts[:])
	case format.Float:
		clear(column.Floats[:])
	case format.Wide:
		clear(column.Wides[:])
	case format.Bool:
		clear(column.Bools[:])
	default:
		clear(column.Ints[:])
	}
}

// Each of these tries the places of a mask, and returns those that it has read.

func readStrings(text string, s *strip, places uint64, into *[format.BatchRows]string) uint64 {
	for left := places; left != 0; left &= left - 1 {
		into[place(left)] = s.textAt(text, place(left), 1)
	}
	return places
}

func readBools(text string, s *strip, into *format.Column) uint64 {
	truths := s.spelling(text, "true")
	for at := range into.Bools {
		into.Bools[at] = truths>>at&1 != 0
	}
	return truths | s.spelling(text, "false")
}

func readNumbers(text string, s *strip, places uint64, col *column, into *format.Column) uint64 {
	for left := places; left != 0; left &= left - 1 {
		at := place(left)
		number := s.textAt(text, at, 0)
		var ok bool
		switch into.Kind {
		case format.Int:
			into.Ints[at], ok = value.FastInt(number)
		case format.Float:
			into.Floats[at], ok = value.FastFloat(number, '.')
		default:
			ok = col.ReadUsual(number, '.', 0, into, at)
		}
		if !ok || !isStrict(number) {
			places &^= 1 << at
		}
	}
	return places
}

// isStrict reports whether JSON allows a padded number that a fast parser has read. Those also take 01, .5 and 5.
func isStrict(number string) bool {
	sign := int(value.BoolToInt(byteAt(number, 0) == '-'))
	first, second := byteAt(number, sign), byteAt(number, sign+1)
	// The two bytes are tested as one number, since a branch on either would often be misled.
	zeroAndDigit := (uint16(first)<<8|uint16(second))-('0'<<8|'0') <= 9
	return first != '.' && byteAt(number, len(number)-1) != '.' && !zeroAndDigit
}

func readTimes(text string, s *strip, places uint64, col *column, into *format.Column) uint64 {
	for left := places; left != 0; left &= left - 1 {
		at := place(left)
		var ok bool
		if into.Kind == format.Date {
			into.Ints[at], ok = col.UsualDate(s.textAt(text, at, 1))
		} else {
			into.Ints[at], ok = col.UsualTimestamp(s.textAt(text, at, 1))
		}
		if !ok {
			places &^= 1 << at
		}
	}
	return places
}
