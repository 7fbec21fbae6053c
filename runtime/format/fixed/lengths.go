package fixed

import (
	"math"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// A value that overflows its field shifts the rest of the line, and a line that is cut gives nulls. Only the length of
// the line can show either.

// lengths are those that the rows of a file may have.
type lengths struct {
	shortest, longest int
	// isCommon says that the rows have the length longest, so that not even blanks may pass it.
	isCommon bool
}

func (a *lengths) allow(size int) bool { return a.shortest <= size && size <= a.longest }

// measured is a row at the top of a file.
type measured struct {
	size        int
	endsInBlank bool
}

// allowedLengths goes by the definition, and then by the rows at the top of a file.
func (s *source) allowedLengths(top []measured) lengths {
	o, allowed := s.options, lengths{longest: math.MaxInt}
	if o.Length > 0 {
		return lengths{shortest: o.Length, longest: o.Length, isCommon: true}
	}
	if o.Varies == spec.AnyLength || len(top) == 0 {
		return allowed
	}
	slices.SortFunc(top, func(a, b measured) int { return a.size - b.size })
	middle := top[(len(top)-1)/2].size
	shorter, same, padded := 0, 0, false
	for _, row := range top {
		if row.size < middle {
			shorter++
		} else if row.size == middle {
			same, padded = same+1, padded || row.endsInBlank
		}
	}

	allowed.isCommon = middle >= s.reach && 2*same > len(top) && (same > 1 || padded)
	if allowed.isCommon || middle <= s.reach {
		allowed.longest = max(middle, s.reach)
	}
	isTrimmed := o.Varies == spec.TrimmedLength || shorter > 1 && !padded ||
		slices.ContainsFunc(o.Slots, func(slot spec.Slot) bool { return slot.Trimmed })
	if allowed.isCommon && !isTrimmed {
		allowed.shortest = middle
	}
	return allowed
}

// oddLengthFlaw says why a record's length does not fit those at the top of its file, if it does not.
func (s *source) oddLengthFlaw(l *line, u unit, sure bool) flaw {
	a, size := &s.lengths, l.size[u]
	excused := 0
	if !a.isCommon {
		excused = len(l.text) - len(strings.TrimRight(l.text, " \x00"))
	}
	if a.allow(size-excused) || !sure && a.allow(l.size[1-u]-excused) {
		return flaw{}
	}
	has := "the record has " + number(size) + " " + unitNames[u]
	if size < a.shortest {
		return flaw{wrongLength, has + " where most have " + number(a.shortest) + ", so it may have lost some; " +
			"if only blanks at its end are missing, set length: trimmed"}
	}
	return flaw{wrongLength, has + " where most have no more than " + number(a.longest) + ", so a value may " +
		"overflow its field; correct the record or a width, or if lines may go on after their fields, " +
		"set length: any"}
}

// declaredLengthFlaw takes a record that does not have the step's length.
func declaredLengthFlaw(l *line, u unit, length int) flaw {
	problem := "the record has " + number(l.size[u]) + " " + unitNames[u] + " instead of " + number(length)
	switch {
	case l.size[1-u] == length:
		problem += "; if the widths count " + unitNames[1-u] + ", set units: " + unitNames[1-u]
	case l.size[u] < length && !strings.HasSuffix(l.text, " "):
		problem += "; if only blanks at its end are missing, set length: trimmed"
	}
	return flaw{wrongLength, problem}
}
