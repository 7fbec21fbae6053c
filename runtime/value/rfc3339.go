package value

// AppendRFC3339 appends the time in z as 2024-01-05T10:00:00Z, or with an offset such as +01:00.
//
// The standard has no offsets with seconds, which zones had before standard time. As it advises, such an offset is
// moved to a whole minute, and the time with it. Both go forward, so that a midnight keeps its date.
func AppendRFC3339(dst []byte, micros int64, z *Zone) []byte {
	const minute = 60_000_000
	offset := z.wallClock(micros) - micros
	offset += (minute - offset%minute) % minute
	if wall := micros + offset; wall < firstMicro || wall > lastMicro {
		offset = 0 // in UTC it has a year that reads back
	}
	start := len(dst)
	dst = AppendTimestamp(dst, micros+offset, nil)
	dst[start+len("2024-01-05")] = 'T'
	if z == nil {
		return append(dst, 'Z')
	}
	return appendOffset(dst, offset, ":", true)
}
