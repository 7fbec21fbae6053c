package fixed

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// slotOf returns the place of the longest text of a type.
func slotOf(t spec.RecordType) spec.Slot {
	slot := spec.Slot{Start: t.Start}
	for _, text := range t.Is {
		slot.Width = max(slot.Width, len(text))
	}
	return slot
}

// isOfType reports whether a record has a type. Its first plain bytes are ASCII. If more matter, it is put in a line.
func (s *source) isOfType(t *spec.RecordType, raw string, plain int, l *line) bool {
	if plain >= min(t.Start-1, len(raw)) {
		return startsWithAny(raw[min(t.Start-1, len(raw)):], t.Is)
	}
	l.set(raw, s.alphabet)
	u, sure := s.unitOf(l)
	at, splits := l.offset(t.Start-1, u)
	other, _ := l.offset(t.Start-1, 1-u)
	// A record that is in doubt is taken, to be rejected.
	return !splits && startsWithAny(l.text[at:], t.Is) ||
		(!sure || s.fitsOtherUnit(l, u)) && startsWithAny(l.text[other:], t.Is)
}

// startsWithAny takes a text to go on in blanks.
func startsWithAny(text string, starts []string) bool {
	for _, start := range starts {
		switch {
		case len(text) < len(start):
			if strings.HasPrefix(start, text) && strings.TrimLeft(start[len(text):], " ") == "" {
				return true
			}
		case text[0] == start[0] && (len(start) == 1 || text[:len(start)] == start):
			return true
		}
	}
	return false
}

// isUnclaimed reports whether this step answers for a record that it does not read.
func (s *source) isUnclaimed(raw string, plain int, l *line) bool {
	for i := range s.options.Known {
		if s.isOfType(&s.options.Known[i], raw, plain, l) {
			return false
		}
	}
	return s.options.Unclaimed != ""
}

// typeOf returns what a line has in the place of its type.
func (s *source) typeOf(l *line) string {
	u, _ := s.unitOf(l)
	start, end, _ := l.span(&s.slots[len(s.slots)-1], u)
	return l.text[start:end]
}

const unclaimedRemedy = "read it in a step of its own, or list it under skip in when"

// mostTypes is the number of unclaimed types that a warning names.
const mostTypes = 5

// findings is the [exchange.Surveyor] of a reader. Goroutines may share it.
type findings struct {
	run    *engine.Run
	step   int
	others *inputs.Others

	mu sync.Mutex
	// unclaimed holds the first place of each type that no step reads. Of many types it keeps the first, by name.
	unclaimed map[string]engine.Origin
}

func (f *findings) noteUnclaimed(name string, place engine.Origin) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unclaimed == nil {
		f.unclaimed = map[string]engine.Origin{}
	}
	first, known := f.unclaimed[name]
	if !known || place.File < first.File || place.File == first.File && place.Line < first.Line {
		f.unclaimed[strings.Clone(name)] = place
	}
	if len(f.unclaimed) > mostTypes+1 {
		delete(f.unclaimed, slices.Max(slices.Collect(maps.Keys(f.unclaimed))))
	}
}

// Findings implements [exchange.Surveyor]. They are a quoted type, a file and a line for each unclaimed type, an empty
// text, and those of the other columns.
func (f *findings) Findings() (all []string) {
	for _, name := range slices.Sorted(maps.Keys(f.unclaimed)) {
		place := f.unclaimed[name]
		all = append(all, strconv.Quote(name), place.File, strconv.FormatInt(place.Line, 10))
	}
	return append(append(all, ""), f.others.Findings()...)
}

// Learn implements [exchange.Surveyor].
func (f *findings) Learn(all []string) {
	for ; all[0] != ""; all = all[3:] {
		// Findings has spelled both.
		name, _ := strconv.Unquote(all[0])
		line, _ := strconv.ParseInt(all[2], 10, 64)
		f.noteUnclaimed(name, engine.Origin{File: all[1], Line: line})
	}
	f.others.Learn(all[1:])
}

// Conclude implements [engine.Concluder]. It gives the warnings.
func (f *findings) Conclude() {
	var types []string
	for _, name := range slices.Sorted(maps.Keys(f.unclaimed)) {
		place := f.unclaimed[name]
		types = append(types, fmt.Sprintf("%q (line %d of %s)", name, place.Line, place.File))
	}
	if len(types) > mostTypes {
		types[mostTypes] = "and more"
	}
	if types != nil {
		f.run.Warnf(f.step, "no step reads the records of type %s; for each, %s", strings.Join(types, ", "),
			unclaimedRemedy)
	}
	f.others.Conclude()
}
