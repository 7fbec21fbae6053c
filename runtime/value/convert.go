package value

import (
	"math"
	"strconv"
)

// IntToFloat returns the float nearest to v.
func IntToFloat(v int64) float64 { return float64(v) }

// FloatToInt returns v, if it is whole.
func FloatToInt(v float64) (int64, Fault) {
	if v < -(1<<63) || v >= 1<<63 {
		return 0, OutOfRange
	}
	if v != math.Trunc(v) {
		return 0, NotWhole
	}
	return int64(v), OK
}

// WideToInt returns v, if it fits 64 bits.
func WideToInt(v Int128) (int64, Fault) {
	if !v.fits64() {
		return 0, OutOfRange
	}
	return Narrow(v), OK
}

// WideToFloat returns the float nearest to v / 10^scale.
func WideToFloat(v Int128, scale int) float64 {
	if u := magnitude(v); u.hi == 0 && scale < len(pow10) {
		return floatWithSign(scaledToFloat(u.lo, scale), bit(v.Hi < 0))
	}
	var buf [numberRoom]byte
	f, _ := strconv.ParseFloat(View(AppendWide(buf[:0], v, scale)), 64) // well formed, and in range
	return f
}

// FloatToWide returns the shortest form of v times 10^scale, if that is a whole number of at
// most precision digits.
func FloatToWide(v float64, precision, scale int) (Int128, Fault) {
	var buf [numberRoom]byte
	return plainNumeral(AppendFloat(buf[:0], v)).decimal(precision, scale)
}

// BoolToInt returns 1 for true and 0 for false.
func BoolToInt(v bool) int64 { return int64(bit(v)) }

// IntToBool returns true for 1 and false for 0, and refuses the rest.
func IntToBool(v int64) (bool, Fault) {
	if uint64(v) > 1 {
		return false, NotBool
	}
	return v == 1, OK
}

// DateToTimestamp returns the midnight in z that starts a day.
func DateToTimestamp(z *Zone, days int64) (int64, Fault) { return z.instant(days * microsPerDay) }

// TimestampToDate returns the day that it is in z at an instant.
func TimestampToDate(z *Zone, micros int64) int64 {
	days, _ := splitDay(z.wallClock(micros))
	return days
}

// IntText returns what [AppendInt] appends.
func IntText(a *Arena, v int64) string { return a.keep(AppendInt(a.reserve(numberRoom), v)) }

// FloatText returns what [AppendFloat] appends.
func FloatText(a *Arena, v float64) string { return a.keep(AppendFloat(a.reserve(numberRoom), v)) }

// BoolText returns "true" or "false".
func BoolText(v bool) string { return strconv.FormatBool(v) }

// WideText returns what [AppendWide] appends.
func WideText(a *Arena, v Int128, scale int) string {
	return a.keep(AppendWide(a.reserve(numberRoom), v, scale))
}

// DateText returns what [AppendDate] appends.
func DateText(a *Arena, days int64) string { return a.keep(AppendDate(a.reserve(numberRoom), days)) }

// TimestampText returns what [AppendTimestamp] appends.
func TimestampText(a *Arena, z *Zone, micros int64) string {
	return a.keep(AppendTimestamp(a.reserve(numberRoom), micros, z))
}

// maskedRoom holds whatever a mask writes.
const maskedRoom = 10 * maxMask

// FormatInt returns what [Notation.AppendInt] appends.
func FormatInt(a *Arena, v int64, n *Notation) string {
	return a.keep(n.AppendInt(a.reserve(maskedRoom), v))
}

// FormatFloat returns what [Notation.AppendFloat] appends.
func FormatFloat(a *Arena, v float64, n *Notation) string {
	return a.keep(n.AppendFloat(a.reserve(maskedRoom), v))
}

// FormatWide returns what [Notation.AppendWide] appends.
func FormatWide(a *Arena, v Int128, scale int, n *Notation) string {
	return a.keep(n.AppendWide(a.reserve(maskedRoom), v, scale))
}

// FormatDate returns what [DateMask.AppendDate] appends.
func FormatDate(a *Arena, days int64, m *DateMask) string {
	return a.keep(m.AppendDate(a.reserve(maskedRoom), days))
}

// FormatTimestamp returns what [DateMask.AppendTimestamp] appends.
func FormatTimestamp(a *Arena, z *Zone, micros int64, m *DateMask) string {
	return a.keep(m.AppendTimestamp(a.reserve(maskedRoom), micros, z))
}
