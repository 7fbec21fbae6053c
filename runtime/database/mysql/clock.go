package mysql

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/value"
)

// A TIMESTAMP is an instant, which the server converts to and from the session's zone. A DATETIME and NOW() are clock
// times. So the session should be in the connection's zone. But many servers lack the rules of zones, and a named zone
// cannot tell apart the two passes of a repeated hour. So each statement gets a fixed offset where one is right for all
// the times that it deals with, and the zone by its name otherwise.

// clock is a time zone of the session: the connection's by its name, or an offset in seconds east of UTC.
type clock struct {
	named  bool
	offset int
}

func (s *session) offsetAt(instant int64) int {
	return int((driver.WallClock(s.settings.Zone, instant) - instant) / driver.Second)
}

func (s *session) offsetNow() int { return s.offsetAt(time.Now().UnixMicro()) }

// fixedZone reports whether the connection's zone is one offset for ever.
func (s *session) fixedZone() bool {
	name := s.settings.Zone.String()
	return name == "UTC" || name[0] == '+' || name[0] == '-'
}

// steadyZone reports whether the zone has kept one offset through all the years that a TIMESTAMP holds.
func (s *session) steadyZone() bool {
	now := s.offsetNow()
	for t := time.Date(1970, time.January, 1, 0, 0, 0, 0, time.UTC); t.Year() < 2038; t = t.AddDate(0, 1, 0) {
		if s.offsetAt(t.UnixMicro()) != now {
			return false
		}
	}
	return true
}

func (s *session) learnZone(ctx context.Context) error {
	const unknownZone = 1298
	if !s.fixedZone() {
		err := s.putClock(ctx, clock{named: true})
		s.knowsZone = err == nil
		if errorNumber(err) != unknownZone {
			return err
		}
	}
	return s.putClock(ctx, s.homeClock())
}

// homeClock is the one for a statement that deals with no TIMESTAMP.
func (s *session) homeClock() clock {
	if s.knowsZone {
		return clock{named: true}
	}
	return clock{offset: s.offsetNow()}
}

func (s *session) setClock(ctx context.Context, c clock) error {
	if c == s.clock {
		return nil
	}
	return s.putClock(ctx, c)
}

func (s *session) putClock(ctx context.Context, c clock) error {
	name := s.settings.Zone.String()
	if !c.named {
		name = time.Unix(0, 0).In(time.FixedZone("", c.offset)).Format("-07:00")
	}
	s.clock = c
	return s.Exec(ctx, "SET time_zone = '"+name+"'")
}

// setClockFor chooses the session's zone for a statement. It returns the arguments with each timestamp as a clock
// time of that zone.
func (s *session) setClockFor(ctx context.Context, sql string, args []driver.Value) ([]driver.Value, error) {
	c, instants := s.homeClock(), map[int]int64{}
	if !s.fixedZone() {
		st, err := s.study(ctx, sql)
		if err == nil && (st.anyInstant || st.unseen != "") {
			c, instants, err = s.chooseClock(st, args)
		}
		if err != nil {
			return nil, err
		}
	}
	args = slices.Clone(args)
	for i := range args {
		if instant, compared := instants[i]; compared {
			args[i] = driver.Whole(driver.Timestamp, instant+int64(c.offset)*driver.Second)
		} else if args[i].Kind == driver.Timestamp {
			args[i] = driver.Whole(driver.Timestamp, driver.WallClock(s.settings.Zone, args[i].Int()))
		}
	}
	return args, s.setClock(ctx, c)
}

// chooseClock also returns the arguments that must be sent as times at its offset, by their place.
func (s *session) chooseClock(st *statement, args []driver.Value) (clock, map[int]int64, error) {
	instants, others := st.times(args)
	var offsets []int
	for _, instant := range others {
		offsets = append(offsets, s.offsetAt(instant))
	}
	offsets = slices.Compact(offsets)
	exact := len(offsets) <= 1 && !st.needsRules()
	switch {
	case s.knowsZone && !exact:
		return clock{named: true}, nil, nil
	case exact || len(offsets) <= 1 && s.steadyZone():
		return clock{offset: append(offsets, s.offsetNow())[0]}, instants, nil
	}
	return clock{}, nil, s.lacksRules(st)
}

// instantOf returns the instant that a value stands for, if a TIMESTAMP could be near it.
func instantOf(v driver.Value, zone *value.Zone) (int64, bool) {
	t, fault := v.Int(), value.OK
	switch v.Kind {
	case driver.Timestamp:
	case driver.Date:
		t, fault = value.DateToTimestamp(zone, t)
	case driver.String:
		if !startsAsDate.MatchString(v.Text) {
			return 0, false
		}
		t, fault = value.ParseTimestamp(v.Text, nil, zone)
	default:
		return 0, false
	}
	const day = 24 * 60 * 60 * driver.Second
	return t, fault == value.OK && t > day && t < 1<<32*driver.Second
}
