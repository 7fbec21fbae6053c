package database

import (
	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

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
	return driver.WallClock(z, t), fault
}
