package value

import (
	"math"
	"math/bits"
)

// FastInt reads digits with an optional minus sign. When it reports false, the number is
// meaningless and [ParseInt] decides.
func FastInt(s string) (int64, bool) {
	if n := len(s); n > 0 && n < 4 {
		minus := bit(s[0] == '-')
		first, middle, last := uint64(s[0]-'0')&(minus-1), uint64(s[n>>1]-'0'), uint64(s[n-1]-'0')
		weights := &shortWeights[n&3]
		return withSign(first*weights[0]+middle*weights[1]+last, minus), first <= 9 && middle <= 9 && last <= 9
	}
	if uint(len(s)-4) > 4 {
		return longInt(s)
	}
	w, minus := unsignedWord(loadShort(s), len(s))
	return withSign(wordValue(w), minus), nonDigits(w) == 0
}

// shortWeights has, for each length, what the first and the middle character count for.
var shortWeights = [4][2]uint64{2: {10, 0}, 3: {100, 10}}

func longInt(s string) (int64, bool) {
	if uint(len(s)-9) < 8 {
		high, minus := unsignedWord(loadWord(s), len(s)-8)
		low := loadWord(s[len(s)-8:]) ^ zeros
		return withSign(wordValue(high)*1e8+wordValue(low), minus), nonDigits(high)|nonDigits(low) == 0
	}
	v, _, points, ok := longNumber(s, '.')
	return withSign(v, bit(ok && s[0] == '-')), ok && points == 0 && v <= math.MaxInt64
}

// FastDecimal reads digits with an optional minus sign and decimal mark, and returns the number
// times 10^scale if that has at most 18 digits. When it reports false, the number is meaningless
// and [ParseDecimal] decides.
//
// [Notation.Point] gives the mark. FastDecimal reads "1.500" as one and a half, so under
// DoubtPoint the caller must keep from it the text that [Notation.Doubtful] reports.
func FastDecimal(s string, point byte, precision, scale int) (int64, bool) {
	// Most files write every decimal place, and then there is no need to look for the mark.
	if n := len(s); n <= 8 && scale > 0 && scale < n && n-1 <= precision {
		w, minus := unsignedWord(loadShort(s), n)
		unit := uint64(1) << (^scale * 8 & 63)
		w ^= unit * uint64(point^'0')
		if (w+digitSlack+unit*9|w)&highBits == 0 { // digits, and a zero where the mark was
			return withSign(wordValue(w+w&(unit-1)*255), minus), true
		}
	}
	return anyPlacesDecimal(s, point, precision, scale)
}

func anyPlacesDecimal(s string, point byte, precision, scale int) (int64, bool) {
	var v, minus uint64
	var places int
	var ok bool
	if uint(len(s)-1) < 8 {
		var w uint64
		w, minus = unsignedWord(loadShort(s), len(s))
		mark := nonDigits(w)
		w, ok = dropPoint(w, mark, point)
		v, places = wordValue(w), placesAfter(mark)
		ok = ok && uint64(len(s)) > minus+bit(mark != 0)
	} else {
		v, places, _, ok = longNumber(s, point)
		minus = bit(ok && s[0] == '-')
	}
	if !ok {
		return 0, false
	}
	for ; places > scale && v%10 == 0; places-- {
		v /= 10
	}
	pad := uint(scale - places)
	room := uint(min(precision, 18)) - pad
	if pad > 18 || room > 18 || v >= pow10[room] {
		return 0, false
	}
	return withSign(v*pow10[pad], minus), true
}

// FastFloat reads the spellings that [FastDecimal] does, up to 19 digits, with the same care
// for DoubtPoint. When it reports false, [ParseFloat] decides.
func FastFloat(s string, point byte) (float64, bool) {
	if uint(len(s)-1) >= 8 {
		v, places, _, ok := longNumber(s, point)
		if !ok {
			return 0, false
		}
		return floatWithSign(scaledToFloat(v, places), bit(s[0] == '-')), true
	}
	w, minus := unsignedWord(loadShort(s), len(s))
	mark := nonDigits(w)
	w, ok := dropPoint(w, mark, point)
	f := float64(int64(wordValue(w))) / float64(int64(pow10[placesAfter(mark)]))
	return floatWithSign(f, minus), ok && uint64(len(s)) > minus+bit(mark != 0)
}

// longNumber reads more than 8 characters that hold at most 19 digits, ignoring a minus sign.
func longNumber(s string, point byte) (v uint64, places int, points uint64, ok bool) {
	if len(s) <= 8 || len(s) > 21 {
		return 0, 0, 0, false
	}
	end := (len(s)-1)&7 + 1 // the first word is the partial one
	w, minus := unsignedWord(loadWord(s), end)
	for {
		mark := nonDigits(w)
		w, ok = dropPoint(w, mark, point)
		if !ok {
			return 0, 0, 0, false
		}
		marked := bit(mark != 0)
		v = v*(1e8-9e7*marked) + wordValue(w)
		places += int(points*8) + placesAfter(mark)
		points += marked
		if end >= len(s) {
			return v, places, points, points <= 1 && uint64(len(s))-minus-points <= 19
		}
		w = loadWord(s[end:]) ^ zeros
		end += 8
	}
}

// unsignedWord makes a digit word of the first n characters of w. A leading minus becomes a zero.
func unsignedWord(w uint64, n int) (digits, minus uint64) {
	minus = bit(byte(w) == '-')
	return (w ^ zeros ^ -minus&('-'^'0')) << (-n * 8 & 63), minus
}

// dropPoint closes up a digit word over its non-digit, if any, and reports whether that was the
// only one and the decimal mark.
func dropPoint(w, mark uint64, point byte) (uint64, bool) {
	unit := mark >> 7
	w ^= unit * uint64(point^'0')
	before := unit - bit(unit != 0)
	return w + w&before*255, w&(unit*255)|unit&before == 0
}

// placesAfter counts the bytes above the one that nonDigits flagged, or none if there is none.
func placesAfter(mark uint64) int { return int(mark >> 7 * 0x0706050403020100 >> 56 & 7) }

func withSign(v, minus uint64) int64 { return int64((v ^ -minus) + minus) }

func floatWithSign(f float64, minus uint64) float64 {
	return math.Float64frombits(math.Float64bits(f) | minus<<63)
}

// scaledToFloat returns the float nearest to v / 10^places, for up to 19 places.
func scaledToFloat(v uint64, places int) float64 {
	if v < 1<<53 {
		return float64(int64(v)) / float64(pow10[places]) // both are exact, so this rounds once
	}
	vShift, dShift := bits.LeadingZeros64(v), bits.LeadingZeros64(pow10[places])
	v <<= vShift
	q, rest := bits.Div64(v>>2, v<<62, pow10[places]<<dShift)
	// q has at least 62 bits; a remainder in its last one keeps it from looking like a tie.
	return float64(int64(q|bit(rest != 0))) * math.Float64frombits(uint64(1023+dShift-vShift-62)<<52)
}
