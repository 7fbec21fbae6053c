// Package usercode stands between generated code and the functions that users write in Go. It converts their arguments,
// checks their results, and says where they have panicked.
package usercode

import (
	"encoding/binary"
	"math"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/value"
)

// Problem says why a call is an error of its row.
type Problem struct{ Code, Text string }

// Failed returns the problem for an error that a function has returned.
func Failed(err error) *Problem {
	return &Problem{"FUNCTION_ERROR", strings.ToValidUTF8(err.Error(), "\uFFFD")}
}

// Call converts the values of one call, and keeps the first problem with any of them.
type Call struct{ Problem *Problem }

func (c *Call) refuse(what string, fault value.Fault) {
	if c.Problem == nil {
		c.Problem = &Problem{fault.Code(), what + " " + fault.Problem()}
	}
}

func (c *Call) expect(holds bool, fault value.Fault) {
	if !holds {
		c.refuse("its result", fault)
	}
}

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Narrow converts an int for a parameter that may be too small for it.
func Narrow[T integer](c *Call, n int64) T {
	narrow := T(n)
	if int64(narrow) != n || narrow < 0 != (n < 0) {
		c.refuse("an argument", value.OutOfRange)
	}
	return narrow
}

const secondsPerDay = 24 * 60 * 60

// Day returns the start of a date in UTC.
func Day(days int64) time.Time { return time.Unix(days*secondsPerDay, 0).UTC() }

// Time returns a timestamp in UTC.
func Time(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// BigRat returns the number that a decimal stands for.
func BigRat(v value.Int128, scale int) *big.Rat {
	return new(big.Rat).SetFrac(v.Big(), value.Pow10(scale).Big())
}

// String checks a result that is text.
func (c *Call) String(s string) string {
	c.expect(utf8.ValidString(s), value.NotUTF8)
	return c.short(s)
}

// Bytes checks a result, and returns a view of it.
func (c *Call) Bytes(b []byte) string { return c.short(value.View(b)) }

func (c *Call) short(s string) string {
	if len(s) > value.MaxText {
		c.refuse("its result", value.TooLong)
		return ""
	}
	return s
}

// Unsigned checks a result that may be too large for an int.
func (c *Call) Unsigned(n uint64) int64 {
	c.expect(n <= math.MaxInt64, value.OutOfRange)
	return int64(n)
}

// Float checks that a result is a finite number.
func (c *Call) Float(f float64) float64 {
	c.expect(!math.IsNaN(f), value.NotFloat)
	c.expect(!math.IsInf(f, 0), value.OutOfRange)
	return f
}

// Date returns the day that a result shows in its own zone, where it must be midnight.
func (c *Call) Date(t time.Time) int64 {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	c.expect(1 <= year && year <= 9999, value.OutOfCalendar)
	if hour != 0 || minute != 0 || second != 0 || t.Nanosecond() != 0 {
		c.refuse("its result", value.NotMidnight)
	}
	days, _ := value.MakeDate(int64(year), int64(month), int64(day))
	return days
}

// Timestamp returns the instant of a result.
func (c *Call) Timestamp(t time.Time) int64 {
	const microsPerSecond = 1_000_000
	seconds := t.Unix()
	c.expect(value.FirstMicro/microsPerSecond <= seconds && seconds <= value.LastMicro/microsPerSecond,
		value.OutOfCalendar)
	c.expect(t.Nanosecond()%1000 == 0, value.FinerThanMicros)
	return t.UnixMicro()
}

// Digits checks that the digits of a decimal fit its precision.
func (c *Call) Digits(v value.Int128, precision int) value.Int128 {
	v, fault := value.FitDigits(v, precision)
	c.expect(fault == value.OK, value.OutOfRange)
	return v
}

// BigDigits is [Call.Digits] for a big.Int.
func (c *Call) BigDigits(n *big.Int, precision int) value.Int128 {
	var words [16]byte
	if n.BitLen() >= 8*len(words) {
		c.refuse("its result", value.OutOfRange)
		return value.Int128{}
	}
	n.FillBytes(words[:])
	v := value.Int128{Hi: int64(binary.BigEndian.Uint64(words[:])), Lo: binary.BigEndian.Uint64(words[8:])}
	if n.Sign() < 0 {
		v = value.Neg128(v)
	}
	return c.Digits(v, precision)
}

// Exact returns the decimal that is just the same number as a result.
func (c *Call) Exact(r *big.Rat, precision, scale int) value.Int128 {
	digits := value.Pow10(scale).Big()
	digits, rest := digits.QuoRem(digits.Mul(digits, r.Num()), r.Denom(), new(big.Int))
	c.expect(rest.Sign() == 0, value.TooManyDecimals)
	return c.BigDigits(digits, precision)
}
