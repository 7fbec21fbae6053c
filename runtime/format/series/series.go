// Package series gives the evenly spaced numbers or dates of a range step.
package series

import (
	"cmp"
	"fmt"
	"sort"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// MostRows bounds a range, so that a slip in a parameter does not fill a disk.
const MostRows = 1_000_000_000

// Series is the values of a range, as a column holds them.
type Series struct {
	Rows int64
	// Backward says that the steps lead away from the end, so there are no rows.
	Backward bool

	from, step int64
	// months says that the step counts those.
	months bool
}

// Mistake is what is wrong with one key of a range.
type Mistake struct{ Key, Problem, Fix string }

// Measure works out the series of a range whose templates have been filled in.
func Measure(r spec.Range) (s Series, bad *Mistake) {
	endKey := "to"
	if r.Before {
		endKey = "before"
	}
	from, badFrom := Parse("from", r.From, r.Field.Type)
	end, badEnd := Parse(endKey, r.End, r.Field.Type)
	step, months, badStep := ParseStep(r.Step, r.Field.Type)
	if bad := cmp.Or(badFrom, badEnd, badStep); bad != nil {
		return Series{}, bad
	}
	s = Series{from: from, step: step, months: months, Backward: from != end && from < end != (step > 0)}
	if s.Backward || r.Before && from == end {
		return s, nil
	}

	// Without a sign, even the distance between the ends of an int fits.
	distance, stride := uint64(end-from), uint64(step)
	if step < 0 {
		distance, stride = -distance, -stride
	}
	if r.Before {
		distance--
	}
	if distance/stride >= MostRows {
		return Series{}, &Mistake{endKey, "the range has more than 1,000,000,000 rows",
			"bring its ends closer, or take a longer step"}
	}
	s.Rows = int64(distance/stride) + 1
	if months { // they are fewer than steps of so many days would be
		s.Rows = int64(sort.Search(int(s.Rows), func(i int) bool {
			day, fault := value.AddMonths(from, int64(i)*step)
			return fault != value.OK || uint64(max(day-from, from-day)) > distance
		}))
	}
	return s, nil
}

// At returns a value by its index. Months count from the first date, so a short month does not shift the later ones.
func (s Series) At(i int64) int64 {
	if s.months {
		day, _ := value.AddMonths(s.from, i*s.step) // Measure has seen that it is a date
		return day
	}
	return s.from + i*s.step
}

// Parse reads the value of a key.
func Parse(key, text string, t spec.Type) (int64, *Mistake) {
	var parsed format.Column
	_, notDay := spec.ParseDay(text)
	if (t.Kind != spec.Date || notDay == nil) && cells.Typed([]spec.Field{{Type: t}}, nil)[0].Parse(text, &parsed) {
		return parsed.Ints[0], nil
	}
	fix := "write a number that fits, or give the range another type"
	switch {
	case t.Kind == spec.Date:
		fix = "write it like 2026-01-31"
	case notDay == nil:
		fix = `for dates, write "type: date"`
	}
	return 0, &Mistake{key, fmt.Sprintf("%s is %q, which is no value of the type %s", key, text, t), fix}
}

var units = map[string]struct {
	size   int64
	months bool
}{"": {1, false}, "day": {1, false}, "week": {7, false}, "month": {1, true}, "year": {12, true}}

// ParseStep reads a step, and says whether it counts months.
func ParseStep(text string, t spec.Type) (step int64, months bool, bad *Mistake) {
	if t.Kind == spec.Date {
		number, name, _ := strings.Cut(text, " ")
		n, err := strconv.ParseInt(number, 10, 32)
		unit, known := units[strings.TrimSuffix(name, "s")]
		if step, months = n*unit.size, unit.months; err != nil || !known {
			bad = &Mistake{"step", fmt.Sprintf("step is %q, which is no distance between dates", text),
				`write a whole number of days, weeks, months or years, such as "1 month"`}
		}
	} else {
		step, bad = Parse("step", text, t)
	}
	if bad == nil && step == 0 {
		bad = &Mistake{"step", "step is 0, so the range would never end", "give a step above or below 0"}
	}
	return step, months, bad
}
