package value

import (
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// ParseInt reads a whole number. Decimal places are allowed if they are all zero.
func ParseInt(s string, n *Notation) (int64, Fault) {
	x, fault := n.scan(s, true, NotInt)
	if fault != OK {
		return 0, fault
	}
	v, fault := x.decimal(maxDigits, 0)
	switch fault {
	case OK:
		return WideToInt(v)
	case TooManyDecimals:
		return 0, NotWhole
	default:
		return 0, fault
	}
}

// ParseDecimal reads a number of at most precision digits, scale of them after the mark, and
// returns it times 10^scale. It drops no digit, unless the notation says how.
func ParseDecimal(s string, n *Notation, precision, scale int) (Int128, Fault) {
	x, fault := n.scan(s, scale == 0, NotDecimal)
	if fault != OK {
		return Int128{}, fault
	}
	v, fault := x.decimal(precision, scale)
	if fault == TooManyDecimals && n != nil && n.ExtraDigits != spec.RejectDigits {
		return x.shortened(precision, scale, n.ExtraDigits)
	}
	return v, fault
}

// ParseFloat reads a number, and returns the nearest float. One that would become infinite, or
// zero though it is not, is out of range.
func ParseFloat(s string, n *Notation) (float64, Fault) {
	x, fault := n.scan(s, false, NotFloat)
	if fault != OK {
		return 0, fault
	}
	return x.float()
}

// ParseBool reads true, t, yes, y, on and 1, and their opposites, in any case.
func ParseBool(s string) (bool, Fault) {
	s = strings.TrimSpace(s)
	var lower [len("false")]byte
	if len(s) > len(lower) {
		return false, NotBool
	}
	for i := range len(s) {
		lower[i] = s[i] | byte(bit(isLetter(s[i]))<<5)
	}
	switch string(lower[:len(s)]) {
	case "true", "t", "yes", "y", "on", "1":
		return true, OK
	case "false", "f", "no", "n", "off", "0":
		return false, OK
	}
	return false, NotBool
}

// significant copies into buf the digits of x from the first to the last that is not zero. x is
// 0.digits times 10^point. If there are too many, the last one in buf becomes a 1, which stands
// for all the rest.
func (x numeral) significant(buf []byte) (digits []byte, point int) {
	seen, end := 0, 0
	for _, part := range [...]string{x.whole, x.fraction} {
		for i := range len(part) {
			c := part[i]
			if !isDigit(c) || c == '0' && seen == 0 {
				continue
			}
			if seen < len(buf) {
				buf[seen] = c
			} else if c != '0' {
				buf[len(buf)-1] = '1'
			}
			seen++
			if c != '0' {
				end = seen
			}
		}
	}
	return buf[:min(end, len(buf))], seen - len(x.fraction) + x.exponent
}

func (x numeral) decimal(precision, scale int) (Int128, Fault) {
	var buf [maxDigits + 1]byte
	digits, point := x.significant(buf[:])
	switch {
	case len(digits) == 0:
		return Int128{}, OK
	case point > precision-scale:
		return Int128{}, OutOfRange
	case len(digits)-point > scale:
		return Int128{}, TooManyDecimals
	}
	return negateIf(Mul128(wholeOf(digits), Pow10(scale+point-len(digits))), x.negative), OK
}

// shortened is decimal for a number that is in range, but has too many places.
func (x numeral) shortened(precision, scale int, how spec.ExtraDigits) (Int128, Fault) {
	var buf [maxDigits + 2]byte
	digits, point := x.significant(buf[:])
	kept := point + scale
	if kept < 0 {
		return Int128{}, OK
	}
	v := wholeOf(digits[:kept])
	if how == spec.RoundDigits && digits[kept] >= '5' {
		v = Add128(v, Int128{Lo: 1})
	}
	if v == Pow10(precision) {
		return Int128{}, OutOfRange
	}
	return negateIf(v, x.negative), OK
}

func wholeOf(digits []byte) (v Int128) {
	for _, c := range digits {
		v = Add128(Mul128(v, Int128{Lo: 10}), Int128{Lo: uint64(c - '0')})
	}
	return v
}

func (x numeral) float() (float64, Fault) {
	// No tie between two floats has more than 768 digits, so later ones only need to be noticed.
	const decisive = 770
	var buf [decisive + len("e-9999")]byte
	digits, point := x.significant(buf[:decisive])
	if len(digits) == 0 {
		return floatWithSign(0, bit(x.negative)), OK
	}
	// strconv would say so too, but with an error that it allocates.
	if point < -330 || point > 309 || point == 309 && View(digits) > "17976931348623158" {
		return 0, OutOfRange
	}
	text := strconv.AppendInt(append(digits, 'e'), int64(point-len(digits)), 10)
	f, err := strconv.ParseFloat(View(text), 64)
	if err != nil || f == 0 {
		return 0, OutOfRange
	}
	return floatWithSign(f, bit(x.negative)), OK
}
