package value

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
)

// AppendBool appends true or false.
func AppendBool(dst []byte, v bool) []byte { return strconv.AppendBool(dst, v) }

// AppendInt appends v in base ten.
func AppendInt(dst []byte, v int64) []byte {
	dst = appendSign(dst, v)
	u := uint64(Abs64(v))
	if u >= 1e8 {
		return appendUint(dst, u)
	}
	w := digitWord(u)
	return appendTail(dst, w|zeros, leadingZeroDigits(w, 7))
}

// AppendDecimal appends v / 10^scale, with scale decimal places.
func AppendDecimal(dst []byte, v int64, scale int) []byte {
	u := uint64(Abs64(v))
	if u < 1e7 && uint(scale-1) < 6 {
		// The first of the eight digits is a zero: the whole part moves onto it, to make room.
		w := digitWord(u)
		point := uint64(1) << ((7 - scale) * 8 & 63)
		w = w>>8&(point-1) | w&-(point<<8) | point*('.'^'0')
		return appendTail(appendSign(dst, v), w^zeros, leadingZeroDigits(w, 6-scale))
	}
	if scale == 0 {
		return AppendInt(dst, v)
	}
	whole := uint64(0)
	if scale < len(pow10) {
		whole, u = u/pow10[scale], u%pow10[scale]
	}
	dst = appendUint(appendSign(dst, v), whole)
	return appendPadded(append(dst, '.'), u, scale)
}

// AppendWide appends v / 10^scale, with scale decimal places.
func AppendWide(dst []byte, v Int128, scale int) []byte {
	if v.fits64() {
		return AppendDecimal(dst, Narrow(v), scale)
	}
	high, low := magnitude(v).divMod(uint128{lo: 1e19})
	dst = appendSign(dst, v.Hi)
	switch {
	case scale >= 19 && high.lo < pow10[scale-19]:
		dst = appendPadded(dst, high.lo, scale-19+1) // with a zero before the point
	case high.lo != 0:
		dst = appendUint(dst, high.lo)
	}
	dst = appendPadded(dst, low.lo, 19)
	if scale == 0 {
		return dst
	}
	point := len(dst) - scale
	dst = append(dst, 0)
	copy(dst[point+1:], dst[point:])
	dst[point] = '.'
	return dst
}

// appendMillionths appends a point and one to six decimal places, as few as will do.
func appendMillionths(dst []byte, millionths uint64) []byte {
	w := digitWord(millionths) >> 8
	dst = binary.LittleEndian.AppendUint64(dst, w^zeros^('.'^'0'))
	return dst[:len(dst)-bits.LeadingZeros64(w|1<<8)>>3]
}

func appendSign(dst []byte, v int64) []byte {
	return append(dst, '-')[:len(dst)+int(uint64(v)>>63)]
}

func appendUint(dst []byte, u uint64) []byte {
	if u >= 1e8 {
		return appendTail(appendUint(dst, u/1e8), digitWord(u%1e8)|zeros, 0)
	}
	w := digitWord(u)
	return appendTail(dst, w|zeros, leadingZeroDigits(w, 7))
}

// appendPadded appends u, which is under 10^width, as width digits.
func appendPadded(dst []byte, u uint64, width int) []byte {
	if width > 8 {
		dst, u, width = appendPadded(dst, u/1e8, width-8), u%1e8, 8
	}
	return appendTail(dst, digitWord(u)|zeros, 8-width)
}

// AppendInt appends v with the declared mask and marks.
func (n *Notation) AppendInt(dst []byte, v int64) []byte { return n.AppendWide(dst, Widen(v), 0) }

// AppendWide appends v / 10^scale with the declared mask and marks.
func (n *Notation) AppendWide(dst []byte, v Int128, scale int) []byte {
	if n == nil {
		return AppendWide(dst, v, scale)
	}
	var buf [numberRoom]byte
	return n.reformat(dst, AppendWide(buf[:0], v, scale))
}

// AppendFloat appends v with the declared mask and marks. A mask rounds v's shortest form.
func (n *Notation) AppendFloat(dst []byte, v float64) []byte {
	if n == nil {
		return AppendFloat(dst, v)
	}
	var buf [numberRoom]byte
	return n.reformat(dst, AppendFloat(buf[:0], v))
}

// numberRoom holds any number in its default form, and what may be stored past it.
const numberRoom = 56

// reformat appends a number that is given in its default form.
func (n *Notation) reformat(dst, plain []byte) []byte {
	if n.Mask != nil {
		return n.Mask.format(dst, plainNumeral(plain), n.decimalMark(), n.groupingMark())
	}
	if plain[0] == '-' {
		dst, plain = append(dst, '-'), plain[1:]
	}
	whole := countDigits(View(plain))
	for i, c := range plain[:whole] {
		if i > 0 && (whole-i)%3 == 0 {
			dst = append(dst, n.Grouping...)
		}
		dst = append(dst, c)
	}
	rest, hasPoint := bytes.CutPrefix(plain[whole:], []byte("."))
	if hasPoint {
		dst = append(dst, n.decimalMark()...)
	}
	return append(dst, rest...)
}

// plainNumeral takes apart a number in its default form.
func plainNumeral(plain []byte) numeral {
	var x numeral
	s := View(plain)
	s, x.negative = cutSign(s)
	s, x.exponent, _ = cutExponent(s)
	x.whole = s[:countDigits(s)]
	x.fraction = s[min(len(x.whole)+1, len(s)):]
	return x
}

func (m *NumberMask) format(dst []byte, x numeral, decimal, grouping string) []byte {
	var buf [maxDigits + 2]byte
	digits, point := x.significant(buf[:])
	digits, point = roundDigits(digits, point+m.shift, m.maxPlaces)
	form := m.positive
	if len(digits) == 0 {
		point = 0
	} else if x.negative {
		form = m.negative
	}
	digitAt := func(i int) byte {
		if uint(i) < uint(len(digits)) {
			return digits[i]
		}
		return '0'
	}
	places := max(len(digits)-point, m.minPlaces)
	whole := max(point, m.minWhole, int(bit(places == 0)))

	dst = append(dst, form.prefix...)
	for left := whole - 1; left >= 0; left-- {
		dst = append(dst, digitAt(point-1-left))
		if m.lastGroup > 0 && left >= m.lastGroup && (left-m.lastGroup)%m.otherGroups == 0 {
			dst = append(dst, grouping...)
		}
	}
	if places > 0 {
		dst = append(dst, decimal...)
	}
	for i := range places {
		dst = append(dst, digitAt(point+i))
	}
	return append(dst, form.suffix...)
}

// roundDigits rounds 0.digits times 10^point half-even to some decimal places, in place. Neither
// the digits given nor those returned end in a zero.
func roundDigits(digits []byte, point, places int) ([]byte, int) {
	keep := point + places
	if keep >= len(digits) {
		return digits, point
	}
	if keep < 0 {
		return nil, 0
	}
	odd := keep > 0 && digits[keep-1]&1 == 1
	if dropped := View(digits[keep:]); dropped < "5" || dropped == "5" && !odd {
		return bytes.TrimRight(digits[:keep], "0"), point
	}
	kept := bytes.TrimRight(digits[:keep], "9")
	if len(kept) == 0 {
		return append(digits[:0], '1'), point + 1
	}
	kept[len(kept)-1]++
	return kept, point
}
