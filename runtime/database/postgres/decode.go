package postgres

import (
	"fmt"
	"math"
	"time"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/value"
)

// A decoder adds a cell from its binary form, and reports whether that was well formed. A value that no cell holds,
// such as infinity, becomes text.
type decoder func(cells *driver.Cells, data []byte) bool

// decoders leaves out the types whose text is as cheap for both sides, as that of a numeric is. It also leaves out
// float4, whose text has the digits that were meant.
var decoders = map[uint32]decoder{
	int2OID: decodeInt, int4OID: decodeInt, int8OID: decodeInt, float8OID: decodeFloat,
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
