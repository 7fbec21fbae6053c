package database

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// A fit turns a value that is not null into the kind that its column holds, or says how the column would change it.
type fit func(v *driver.Value, text *value.Arena) *driver.Misfit

type fitting struct {
	field int
	fit   fit
}

var (
	notMidnight = &driver.Misfit{Code: "TOO_PRECISE", Problem: "would lose its time of day in"}
	overFloat   = &driver.Misfit{
		Code:    "TOO_PRECISE",
		Problem: "has more digits than SQLite keeps of a number (as a string it would keep them all), in",
	}
	coerced = &driver.Misfit{Code: "NOT_TEXT", Problem: "would be turned into a number by"}
	notHex  = &driver.Misfit{
		Code: value.NotHex.Code(), Problem: `starts with \x, but is not pairs of hexadecimal digits, for`,
	}
	ambiguousTime = &driver.Misfit{
		Code:    "AMBIGUOUS",
		Problem: "is not one single time on the clocks of the connection's timezone, and there is no zone in",
	}
)

// fitFor returns the fit of a type to a column, which is nil if every value goes in as it is. The zone is the
// pipeline's, and stored that of the columns that have none.
func fitFor(t spec.Type, c *driver.Column, zone, stored *value.Zone) (f fit, ok bool) {
	number := t.Kind == spec.Int || t.Kind == spec.Decimal || t.Kind == spec.Float
	temporal := t.Kind == spec.Date || t.Kind == spec.Timestamp
	switch c.Kind {
	case spec.String:
		return toString(t, c, zone), true
	case spec.Bytes:
		if !c.TakesAll || t.Kind == spec.String || t.Kind == spec.Bytes {
			return toBytes(t, c, zone), true
		}
	case spec.Int:
		return toInt(t, c, driver.Int), number || t.Kind == spec.Bool
	case spec.Bool:
		return toInt(t, &driver.Column{Max: 1}, driver.Bool), t.Kind == spec.Int || t.Kind == spec.Bool
	case spec.Decimal:
		return toDecimal(t, c), number
	case spec.Float:
		return toFloat(t, c), number
	case spec.Date:
		return toDate(t, zone), temporal
	case spec.Timestamp:
		return toTimestamp(c, zone, stored), temporal
	}
	own := driver.Column{Kind: t.Kind, Coerces: c.Coerces, Min: math.MinInt64, Max: math.MaxInt64, Scale: 6}
	if t.Kind == spec.Decimal && c.Coerces {
		own.FloatBits = 64
	} else if t.Kind == spec.Decimal {
		own.Kind = spec.String
	}
	return fitFor(t, &own, zone, stored)
}

func toString(t spec.Type, c *driver.Column, zone *value.Zone) fit {
	if t.Kind == spec.String && c.Chars == 0 && c.Bytes == 0 && !c.Coerces && c.Check == nil {
		return nil
	}
	return func(v *driver.Value, text *value.Arena) *driver.Misfit {
		if v.Kind != driver.String {
			var room [64]byte
			*v = driver.Value{Kind: driver.String, Text: text.Copy(v.AppendText(room[:0], zone))}
		}
		size := len(v.Text)
		if c.Bytes > 0 && size > c.Bytes || c.Chars > 0 && size > c.Chars && utf8.RuneCountInString(v.Text) > c.Chars {
			return driver.TooLong
		}
		if c.Coerces && changesAsNumber(v.Text) {
			return coerced
		}
		if c.Check != nil {
			return c.Check(v.Text)
		}
		return nil
	}
}

// sqliteNumber is the text of which SQLite makes a number.
var sqliteNumber = regexp.MustCompile(`^[\s\v]*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?[\s\v]*$`)

// changesAsNumber reports whether a text is a number that would read back as another text.
func changesAsNumber(text string) bool {
	if !sqliteNumber.MatchString(text) {
		return false
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.FormatInt(n, 10) != text
	}
	f, err := strconv.ParseFloat(text, 64)
	return err != nil || f == math.Trunc(f) || string(value.AppendFloat(nil, f)) != text
}

// toBytes decodes a string such as \x00ff. Any other value gives the bytes of its text.
func toBytes(t spec.Type, c *driver.Column, zone *value.Zone) fit {
	if t.Kind == spec.Bytes && c.Bytes == 0 {
		return nil
	}
	return func(v *driver.Value, text *value.Arena) *driver.Misfit {
		switch {
		case v.Kind == driver.String && strings.HasPrefix(v.Text, `\x`):
			bytes, fault := value.ParseBytes(text, v.Text)
			if fault != value.OK {
				return notHex
			}
			v.Text = bytes
		case c.TakesAll:
			return nil
		case v.Kind != driver.String && v.Kind != driver.Bytes:
			v.Text = text.Copy(v.AppendText(nil, zone))
		}
		*v = driver.Value{Kind: driver.Bytes, Text: v.Text}
		if c.Bytes > 0 && len(v.Text) > c.Bytes {
			return driver.TooLong
		}
		if c.Check != nil {
			return c.Check(v.Text)
		}
		return nil
	}
}

// exact makes a decimal of any number. A float gives its shortest digits.
func exact(v *driver.Value) *driver.Misfit {
	if v.Kind == driver.Float {
		var room [48]byte
		digits := strconv.AppendFloat(room[:0], v.Float(), 'f', -1, 64)
		_, fraction, _ := bytes.Cut(digits, []byte("."))
		if len(fraction) > spec.MaxDigits {
			return driver.Rounded
		}
		number, fault := value.FloatToWide(v.Float(), spec.MaxDigits, len(fraction))
		if fault != value.OK {
			return driver.OutOfRange
		}
		v.Number, v.Scale = number, uint8(len(fraction))
	}
	v.Kind = driver.Decimal
	return nil
}

func toInt(t spec.Type, c *driver.Column, kind driver.Kind) fit {
	least, most := c.Min, c.Max
	if t.Kind == spec.Int && least == math.MinInt64 && most == math.MaxInt64 ||
		t.Kind == spec.Bool && kind == driver.Bool {
		return nil
	}
	return func(v *driver.Value, _ *value.Arena) *driver.Misfit {
		if c.Uint64 && pastInt(v) {
			return nil
		}
		n, fault := v.Int(), value.OK
		switch v.Kind {
		case driver.Float:
			n, fault = value.FloatToInt(v.Float())
		case driver.Decimal:
			var whole value.Int128
			whole, fault = value.ScaleDownExact(v.Number, int(v.Scale))
			if fault == value.OK {
				n, fault = value.WideToInt(whole)
			}
		}
		switch {
		case fault == value.OutOfRange || n < least || n > most:
			return driver.OutOfRange
		case fault != value.OK:
			return driver.Rounded
		}
		*v = driver.Whole(kind, n)
		if c.Check != nil {
			return c.Check(strconv.FormatInt(n, 10))
		}
		return nil
	}
}

// pastInt reports whether a value is a uint64 that no int holds, and then makes it a decimal without places.
func pastInt(v *driver.Value) bool {
	number := *v
	if v.Kind != driver.Decimal && v.Kind != driver.Float || exact(&number) != nil {
		return false
	}
	whole, fault := value.ScaleDownExact(number.Number, int(number.Scale))
	if fault != value.OK || whole.Hi != 0 || whole.Lo <= math.MaxInt64 {
		return false
	}
	*v = driver.Value{Kind: driver.Decimal, Number: whole}
	return true
}

// checkDigits applies a column's precision and scale to a decimal.
func checkDigits(v *driver.Value, c *driver.Column) *driver.Misfit {
	if c.Precision == 0 || v.Number == (value.Int128{}) {
		return nil
	}
	if extra := int(v.Scale) - c.Scale; extra > spec.MaxDigits {
		return driver.Rounded
	} else if extra > 0 {
		if _, fault := value.ScaleDownExact(v.Number, extra); fault != value.OK {
			return driver.Rounded
		}
	}
	if room := c.Precision - c.Scale + int(v.Scale); room <= spec.MaxDigits {
		if _, fault := value.FitDigits(v.Number, max(room, 0)); fault != value.OK {
			return driver.OutOfRange
		}
	}
	return nil
}

func toDecimal(t spec.Type, c *driver.Column) fit {
	roomy := c.Precision == 0 || t.Scale <= c.Scale && t.Precision-t.Scale <= c.Precision-c.Scale
	if t.Kind == spec.Decimal && roomy && (c.FloatBits == 0 || t.Precision <= value.FloatDigits) {
		return nil
	}
	return func(v *driver.Value, _ *value.Arena) *driver.Misfit {
		if m := exact(v); m != nil {
			return m
		}
		if m := checkDigits(v, c); m != nil || c.FloatBits == 0 {
			return m
		}
		// Such a column keeps a whole number as an int, and any other as a float.
		whole, fault := value.ScaleDownExact(v.Number, int(v.Scale))
		if fault == value.OK && whole == value.Widen(value.Narrow(whole)) {
			return nil
		}
		if _, m := nearestFloat(v); m != nil {
			return overFloat
		}
		return nil
	}
}

// nearestFloat returns the float that reads back as a decimal, if there is one.
func nearestFloat(v *driver.Value) (float64, *driver.Misfit) {
	f := value.WideToFloat(v.Number, int(v.Scale))
	if back, fault := value.FloatToWide(f, spec.MaxDigits, int(v.Scale)); fault != value.OK || back != v.Number {
		return 0, driver.Rounded
	}
	return f, nil
}

func toFloat(t spec.Type, c *driver.Column) fit {
	if t.Kind == spec.Float && c.FloatBits != 32 && c.Precision == 0 {
		return nil
	}
	return func(v *driver.Value, _ *value.Arena) *driver.Misfit {
		if v.Kind != driver.Float {
			f, m := nearestFloat(v)
			if m != nil {
				return m
			}
			*v = driver.FloatValue(f)
		}
		if c.FloatBits == 32 {
			if math.IsInf(float64(float32(v.Float())), 0) {
				return driver.OutOfRange
			}
			var room [32]byte
			digits := strconv.AppendFloat(room[:0], v.Float(), 'e', -1, 32)
			back, _ := strconv.ParseFloat(value.View(digits), 64)
			if back != v.Float() && float64(float32(v.Float())) != v.Float() {
				return driver.Rounded
			}
		}
		if c.Precision == 0 {
			return nil
		}
		digits := *v
		if m := exact(&digits); m != nil {
			return m
		}
		return checkDigits(&digits, c)
	}
}

func toDate(t spec.Type, zone *value.Zone) fit {
	if t.Kind == spec.Date {
		return nil
	}
	return func(v *driver.Value, _ *value.Arena) *driver.Misfit {
		days := value.TimestampToDate(zone, v.Int())
		if midnight, fault := value.DateToTimestamp(zone, days); fault != value.OK || midnight != v.Int() {
			return notMidnight
		}
		*v = driver.Whole(driver.Date, days)
		return nil
	}
}

// toTimestamp gives an instant to a column that has a zone, and to any other the reading of a clock, counted as if
// it were UTC.
func toTimestamp(c *driver.Column, zone, stored *value.Zone) fit {
	tick := value.Narrow(value.Pow10(6 - min(c.Scale, 6)))
	return func(v *driver.Value, _ *value.Arena) *driver.Misfit {
		t, fault := v.Int(), value.OK
		if v.Kind == driver.Date {
			t, fault = value.DateToTimestamp(zone, t)
		}
		if fault == value.OK && !c.Zoned && stored != nil {
			t, fault = wallClock(stored, t)
		}
		switch {
		case fault == value.OutOfCalendar:
			return driver.OutOfRange
		case fault != value.OK:
			return ambiguousTime
		case t%tick != 0:
			return driver.Rounded
		}
		*v = driver.Whole(driver.Timestamp, t+int64(c.Offset)*driver.Second)
		return nil
	}
}

// wallClock returns what the clocks of a zone show at an instant, if they show that at no other.
func wallClock(z *value.Zone, t int64) (int64, value.Fault) {
	days := value.TimestampToDate(z, t)
	_, fault := value.MakeTimestamp(z, value.Year(days), value.Month(days), value.Day(days), value.Hour(z, t),
		value.Minute(z, t), value.Second(z, t))
	return z.WallClock(t), fault
}
