package value

import "encoding/binary"

// AppendDate appends a date as 2024-01-05.
func AppendDate(dst []byte, days int64) []byte {
	year, month, day := splitDate(days)
	if year > 9999 { // the last hours of 9999 are in the next year east of Greenwich
		dst, year = append(dst, '1'), year%10000
	}
	low, high := dateText(year, month, day)
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint64(dst, low), high)
}

// dateText returns the first eight characters of a date, and the last two.
func dateText(year, month, day int) (low uint64, high uint16) {
	w := dateWord(year, month, day)
	return w&0xFFFFFFFF | w>>32&0xFFFF<<40 | 0x2D30302D30303030, uint16(w>>48) | 0x3030 // 0000-00-00
}

// AppendTimestamp appends the time in z as 2024-01-05 10:00:00. Decimal places follow if they
// are not zero, and an offset such as +01:00 if z is not UTC.
func AppendTimestamp(dst []byte, micros int64, z *Zone) []byte {
	wall := z.WallClock(micros)
	if wall < FirstMicro || wall > LastMicro {
		wall = micros // in UTC it has a year that reads back
	}
	dst = appendWallClock(dst, wall, ' ')
	if z != nil {
		dst = appendOffset(dst, wall-micros, ":", true)
	}
	return dst
}

func appendWallClock(dst []byte, wall int64, beforeTime byte) []byte {
	days, clock := splitDay(wall)
	hour, minute, second, micro := splitTime(clock)
	w := clockWord(hour, minute, second)
	dst = append(AppendDate(dst, days), beforeTime)
	dst = binary.LittleEndian.AppendUint64(dst, w&0xFFFF|w>>16&0xFFFF<<24|w>>32<<48|0x30303A30303A3030) // 00:00:00
	if micro != 0 {
		dst = appendMillionths(dst, uint64(micro))
	}
	return dst
}

// dateWord returns the digit word of yyyyMMdd.
func dateWord(year, month, day int) uint64 {
	century := year * 5243 >> 19 // year / 100
	return splitPairs(uint64(century | (year-century*100)<<16 | month<<32 | day<<48))
}

// clockWord returns the digit word of HHmmss00.
func clockWord(hour, minute, second int) uint64 {
	return splitPairs(uint64(hour | minute<<16 | second<<32))
}

// appendOffset appends seconds only for the local mean times that zones had before standard time.
func appendOffset(dst []byte, offset int64, separator string, needMinutes bool) []byte {
	hours, minutes, seconds, _ := splitTime(Abs64(offset))
	dst = appendTwoDigits(append(dst, "+-"[bit(offset < 0)]), hours)
	if needMinutes || minutes|seconds != 0 {
		dst = appendTwoDigits(append(dst, separator...), minutes)
	}
	if seconds != 0 {
		dst = appendTwoDigits(append(dst, separator...), seconds)
	}
	return dst
}

func appendYear(dst []byte, year int) []byte {
	return appendPadded(dst, uint64(year), 4+int(bit(year > 9999)))
}

func appendTwoDigits(dst []byte, v int) []byte { return append(dst, '0'+byte(v)/10, '0'+byte(v)%10) }

// AppendRFC3339 appends the time in z as 2024-01-05T10:00:00Z, or with an offset such as +01:00.
//
// The standard has no offsets with seconds, which zones had before standard time. As it advises, such an offset is
// moved to a whole minute, and the time with it. Both go forward, so that a midnight keeps its date.
func AppendRFC3339(dst []byte, micros int64, z *Zone) []byte {
	if z == nil {
		return append(appendWallClock(dst, micros, 'T'), 'Z')
	}
	offset := z.WallClock(micros) - micros
	offset += (microsPerMinute - offset%microsPerMinute) % microsPerMinute
	if wall := micros + offset; wall < FirstMicro || wall > LastMicro {
		offset = 0 // in UTC it has a year that reads back
	}
	return appendOffset(appendWallClock(dst, micros+offset, 'T'), offset, ":", true)
}
