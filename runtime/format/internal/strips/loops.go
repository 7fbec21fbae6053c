package strips

import (
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// These are the loops over one column of a batch. Nulls come at random, so none of the loops branches on them: they go
// by a mask of the rows that are wanted.

const ones = 0x0101010101010101

type (
	ints  = [format.BatchRows]int64
	texts = [format.BatchRows]string
)

// ReadStrings returns a bit for each cell whose first or last byte needs care, and for each that is empty. It goes
// backward, so that each row's bits are shifted into the masks.
func ReadStrings(s Strip, rows []Row, needsCare *[256]uint8, into *texts) (odd, nulls uint64) {
	for i := len(rows) - 1; i >= 0; i-- {
		text := s.Text(rows[i].First)
		into[i&63] = text
		odd += odd + uint64(needsCare[ByteOf(text, 0)]|needsCare[ByteOf(text, len(text)-1)])
		nulls += nulls + uint64(len(text)-1)>>63
	}
	return odd, nulls
}

func readFloats(s Strip, rows []Row, wanted uint64, point byte, into *[format.BatchRows]float64) (odd uint64) {
	for ; wanted != 0; wanted &= wanted - 1 {
		i := bits.TrailingZeros64(wanted)
		v, ok := value.FastFloat(s.Text(rows[i].First), point)
		into[i&63] = v
		if !ok {
			odd |= 1 << (i & 63)
		}
	}
	return odd
}

func readTimes(s Strip, rows []Row, wanted uint64, col *Column, into *ints) (odd uint64) {
	parse := col.UsualTimestamp
	switch {
	case col.Type.Kind == spec.Date:
		parse = col.UsualDate
	case col.Mask == nil && col.Zone == nil:
		parse = value.FastTimestamp
	}
	for ; wanted != 0; wanted &= wanted - 1 {
		i := bits.TrailingZeros64(wanted)
		v, ok := parse(s.Text(rows[i].First))
		into[i&63] = v
		if !ok {
			odd |= 1 << (i & 63)
		}
	}
	return odd
}

// monthCache knows the months that dates have been in, by their spelling. Most files have few.
type monthCache [1024]struct {
	spelling uint64
	before   int32 // the day before the first
	length   uint32
}

// monthSlot counts the months of the century, so that those of a few decades each have their own.
func monthSlot(spelling uint64) uint64 {
	pairs := spelling & 0x000F0F000F0F0000 * (10<<8 + 1)
	return (uint64(byte(pairs>>24))*12 + uint64(byte(pairs>>48))) % uint64(len(monthCache{}))
}

func (months *monthCache) readDates(s Strip, rows []Row, wanted uint64, into *ints) (odd uint64) {
	for ; wanted != 0; wanted &= wanted - 1 {
		i := bits.TrailingZeros64(wanted)
		text := s.Text(rows[i].First)
		spelling, tens, units := FirstWord(text), uint32(ByteOf(text, 8))-'0', uint32(ByteOf(text, 9))-'0'
		month, day := &months[monthSlot(spelling)], tens*10+units
		into[i&63] = int64(month.before) + int64(day)
		if month.spelling != spelling || len(text) != len("2024-01-05") ||
			units > 9 || day-1 >= month.length || tens > 3 {
			odd |= 1 << (i & 63)
		}
	}
	for unknown := odd; unknown != 0; unknown &= unknown - 1 {
		i := bits.TrailingZeros64(unknown)
		text := s.Text(rows[i].First)
		if v, ok := value.FastDate(text); ok {
			into[i], odd = v, odd&^(1<<i)
			month, before := &months[monthSlot(FirstWord(text))], value.StartOfMonth(v)-1
			month.spelling, month.before = FirstWord(text), int32(before)
			month.length = uint32(value.EndOfMonth(v) - before)
		}
	}
	return odd
}

// Empty returns a bit for each row whose cell is empty.
func Empty(s Strip, rows []Row) (empty uint64) {
	for i := len(rows) - 1; i >= 0; i-- {
		empty += empty + uint64(len(s.Text(rows[i].First))-1)>>63
	}
	return empty
}

// Clear makes nulls in a column that holds no strings.
func Clear(column *format.Column, places uint64) {
	column.Nulls |= places
	switch column.Kind {
	case format.Float:
		zero(&column.Floats, places)
	case format.Wide:
		zero(&column.Wides, places)
	case format.Bool:
		zero(&column.Bools, places)
	default:
		zero(&column.Ints, places)
	}
}

func zero[T any](values *[format.BatchRows]T, places uint64) {
	for ; places != 0; places &= places - 1 {
		values[bits.TrailingZeros64(places)&63] = *new(T)
	}
}

// readBools takes true and false, in any case.
func readBools(s Strip, rows []Row, wanted uint64, into *[format.BatchRows]bool) (odd uint64) {
	const lower, wordFalse, wordTrue = ' ' * ones, 0x65736C6166, 0x65757274
	spellings := [2]uint64{wordTrue | 4<<56, wordFalse | 5<<56}
	for ; wanted != 0; wanted &= wanted - 1 {
		i := bits.TrailingZeros64(wanted) & 63
		text := s.Text(rows[i].First)
		size := uint64(min(len(text), 7))
		into[i] = size == 4
		if (FirstWord(text)|lower)&(1<<(8*size&63)-1)|size<<56 != spellings[size&1] {
			odd |= 1 << i
		}
	}
	return odd
}
