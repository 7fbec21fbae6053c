package sqlite

import (
	sqldriver "database/sql/driver"
	"encoding/binary"
	"math"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/value"
)

// valueHeader is the size of what every encoded value starts with: its kind, and a number or the size of what follows.
const valueHeader = 9

// encode does on any thread what need not wait for the session.
func encode(dst []byte, load *driver.Load, row []driver.Value) []byte {
	for k := range row {
		dst = appendValue(dst, &row[k], load.Columns[k].Coerces)
	}
	return dst
}

// appendValue appends a value in one of the kinds that SQLite stores. A decimal is text, unless it is wanted as a
// number.
func appendValue(dst []byte, v *driver.Value, asNumber bool) []byte {
	switch v.Kind {
	case driver.Null, driver.Int, driver.Float:
		return appendHeader(dst, v.Kind, v.Number.Lo)
	case driver.Bool:
		return appendHeader(dst, driver.Int, v.Number.Lo)
	case driver.String, driver.Bytes:
		return append(appendHeader(dst, v.Kind, uint64(len(v.Text))), v.Text...)
	case driver.Decimal:
		if asNumber {
			number := numberOf(v)
			return appendHeader(dst, number.Kind, number.Number.Lo)
		}
	}
	start := len(dst)
	dst = v.AppendText(appendHeader(dst, driver.String, 0), nil)
	binary.LittleEndian.PutUint64(dst[start+1:], uint64(len(dst)-start-valueHeader))
	return dst
}

func appendHeader(dst []byte, kind driver.Kind, number uint64) []byte {
	return binary.LittleEndian.AppendUint64(append(dst, byte(kind)), number)
}

// numberOf makes an int of a decimal, or else a float.
func numberOf(v *driver.Value) driver.Value {
	if whole, fault := value.ScaleDownExact(v.Number, int(v.Scale)); fault == value.OK {
		if n, fault := value.WideToInt(whole); fault == value.OK {
			return driver.Whole(driver.Int, n)
		}
	}
	return driver.FloatValue(value.WideToFloat(v.Number, int(v.Scale)))
}

// forLibrary returns encoded values as the library's connection takes them.
func forLibrary(args []driver.Row) (named []sqldriver.NamedValue) {
	for i, arg := range args {
		kind, number, _ := valueAt(arg.Encoded, 0)
		var v sqldriver.Value
		switch kind {
		case driver.Int:
			v = int64(number)
		case driver.Float:
			v = math.Float64frombits(number)
		case driver.String:
			v = string(arg.Encoded[valueHeader:])
		case driver.Bytes:
			v = arg.Encoded[valueHeader:]
		}
		named = append(named, sqldriver.NamedValue{Ordinal: i + 1, Value: v})
	}
	return named
}
