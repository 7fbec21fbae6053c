package state

import (
	"math"
	"time"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// A row's stamp is its value of by: an int, a date or a timestamp.

// NoStamp stands for a value that is null or cannot be read. Such a row is a reject, and is remembered for as long as
// the source gives it, so that it is rejected once.
const NoStamp = math.MinInt64

// ParseStamp reads a stamp in its default spelling.
func ParseStamp(text string, kind spec.Kind, zone *value.Zone) (int64, value.Fault) {
	switch kind {
	case spec.Date:
		return value.ParseDate(text, nil)
	case spec.Timestamp:
		return value.ParseTimestamp(text, nil, zone)
	default:
		return value.ParseInt(text, nil)
	}
}

// FormatStamp undoes ParseStamp.
func FormatStamp(stamp int64, kind spec.Kind, zone *value.Zone) string {
	switch kind {
	case spec.Date:
		return string(value.AppendDate(nil, stamp))
	case spec.Timestamp:
		return string(value.AppendTimestamp(nil, stamp, zone))
	default:
		return string(value.AppendInt(nil, stamp))
	}
}

func orNoStamp(stamp *int64) int64 {
	if stamp == nil {
		return NoStamp
	}
	return *stamp
}

func unlessNoStamp(stamp int64) *int64 {
	if stamp == NoStamp {
		return nil
	}
	return &stamp
}

// Clock is what a source stamps its rows by, if it keeps times without a zone.
type Clock struct{ Zone *value.Zone }

func (c *Clock) name() string {
	switch {
	case c == nil:
		return ""
	case c.Zone.IsUTC():
		return "UTC"
	}
	return c.Zone.String()
}

// setBackNear returns how far the clock is set back within a day of a time. A row can seem that much older than it is.
func (c *Clock) setBackNear(stamp int64) int64 {
	if stamp < value.FirstMicro {
		return 0
	}
	day := (24 * time.Hour).Microseconds()
	return max(2*day-(c.Zone.WallClock(stamp+day)-c.Zone.WallClock(stamp-day)), 0)
}
