package postgres

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/value"
)

// A decoder adds a cell from its binary form, and reports whether that was well formed. A value that no cell holds,
// such as infinity, becomes text.
type decoder func(cells *driver.Cells, data []byte) bool

// decoders leaves out the types whose text is as cheap, and float4, whose text has the digits that were meant.
var decoders = map[uint32]decoder{
	int2OID: decodeInt, int4OID: decodeInt, int8OID: decodeInt, float8OID: decodeFloat, numericOID: decodeNumeric,
	dateOID: decodeDate, timestampOID: decodeTimestamp, timestamptzOID: decodeTimestamp, byteaOID: decodeBytes,
}

func decodeInt(cells *driver.Cells, data []byte) bool {
	switch len(data) {
	case 2:
		cells.Add(driver.Int, int64(int16(wire.Uint16(data))))
	case 4:
		cells.Add(driver.Int, int64(int32(wire.Uint32(data))))
	case 8:
		cells.Add(driver.Int, int64(wire.Uint64(data)))
	default:
		return false
	}
	return true
}

func decodeBytes(cells *driver.Cells, data []byte) bool {
	cells.AddText(driver.Bytes, data)
	return true
}

func addWord(cells *driver.Cells, word string) { cells.AddText(driver.String, []byte(word)) }

func decodeFloat(cells *driver.Cells, data []byte) bool {
	if len(data) != 8 {
		return false
	}
	switch v := math.Float64frombits(wire.Uint64(data)); {
	case math.IsNaN(v):
		addWord(cells, "NaN")
	case math.IsInf(v, 1):
		addWord(cells, "Infinity")
	case math.IsInf(v, -1):
		addWord(cells, "-Infinity")
	default:
		cells.AddFloat(v)
	}
	return true
}

const secondsPerDay = 24 * 60 * 60

func decodeDate(cells *driver.Cells, data []byte) bool {
	if len(data) != 4 {
		return false
	}
	switch days := int64(int32(wire.Uint32(data))); {
	case value.FirstDay-epochDays <= days && days <= value.LastDay-epochDays:
		cells.Add(driver.Date, days+epochDays)
	case days == math.MaxInt32:
		addWord(cells, "infinity")
	case days == math.MinInt32:
		addWord(cells, "-infinity")
	default:
		addFarTime(cells, time.Unix((days+epochDays)*secondsPerDay, 0), "-01-02")
	}
	return true
}

// decodeTimestamp takes the reading of a clock for one in UTC.
func decodeTimestamp(cells *driver.Cells, data []byte) bool {
	if len(data) != 8 {
		return false
	}
	switch micros := int64(wire.Uint64(data)); {
	case value.FirstMicro-epochMicros <= micros && micros <= value.LastMicro-epochMicros:
		cells.Add(driver.Timestamp, micros+epochMicros)
	case micros == math.MaxInt64:
		addWord(cells, "infinity")
	case micros == math.MinInt64:
		addWord(cells, "-infinity")
	default:
		t := time.Unix(micros/driver.Second+epochDays*secondsPerDay, micros%driver.Second*1000)
		addFarTime(cells, t, "-01-02 15:04:05.999999Z")
	}
	return true
}

// addFarTime adds a time outside the calendar. The layout is that of what follows the year.
func addFarTime(cells *driver.Cells, t time.Time, layout string) {
	t = t.UTC()
	year, era := t.Year(), ""
	if year < 1 {
		year, era = 1-year, " BC"
	}
	cells.AddAppended(driver.String, fmt.Appendf(cells.Text, "%04d%s%s", year, t.Format(layout), era))
}

// numeric is a number as digits of base 10,000, the first of which is worth that base to the power of weight.
type numeric struct {
	digits        []byte
	weight, scale int
	negative      bool
}

// digit returns the digit of a weight.
func (n *numeric) digit(weight int) uint16 {
	if at := 2 * (n.weight - weight); at >= 0 && at < len(n.digits) {
		return wire.Uint16(n.digits[at:])
	}
	return 0
}

func decodeNumeric(cells *driver.Cells, data []byte) bool {
	const header = 8
	if len(data) < header || len(data) != header+2*int(wire.Uint16(data)) {
		return false
	}
	n := numeric{digits: data[header:], weight: int(int16(wire.Uint16(data[2:]))), scale: int(wire.Uint16(data[6:]))}
	switch sign := wire.Uint16(data[4:]); sign {
	case 0, negativeNumeric:
		n.negative = sign != 0
		n.addTo(cells)
	case 0xC000:
		addWord(cells, "NaN")
	case 0xD000:
		addWord(cells, "Infinity")
	case 0xF000:
		addWord(cells, "-Infinity")
	default:
		return false
	}
	return true
}

func (n *numeric) addTo(cells *driver.Cells) {
	const mostDigits = 18
	if 4*max(n.weight+1, 0)+n.scale > mostDigits {
		cells.AddAppended(driver.String, n.appendText(cells.Text))
		return
	}
	var v int64
	last := -(n.scale / 4)
	for weight := n.weight; weight >= last; weight-- {
		v = v*numericBase + int64(n.digit(weight))
	}
	switch part := int64(n.digit(last - 1)); n.scale % 4 {
	case 1:
		v = v*10 + part/1000
	case 2:
		v = v*100 + part/100
	case 3:
		v = v*1000 + part/10
	}
	if n.negative {
		v = -v
	}
	cells.All = append(cells.All, driver.Cell{Kind: driver.Decimal, Number: v, Scale: uint8(n.scale)})
}

func (n *numeric) appendText(dst []byte) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	first := max(n.weight, 0)
	dst = strconv.AppendUint(dst, uint64(n.digit(first)), 10)
	for weight := first - 1; weight >= -(n.scale+3)/4; weight-- {
		if weight == -1 {
			dst = append(dst, '.')
		}
		d := n.digit(weight)
		dst = append(dst, '0'+byte(d/1000), '0'+byte(d/100%10), '0'+byte(d/10%10), '0'+byte(d%10))
	}
	return dst[:len(dst)-(-n.scale&3)]
}
