package pattern

import (
	"math/bits"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/value"
)

// A Finder finds the matches of a pattern, and their groups. It is safe for concurrent use.
type Finder struct {
	names    []string // of each group, from 0 on
	literals []string
	table    *table

	// Without a table, general serves the texts in which filter finds a match. It allocates.
	general *regexp.Regexp
	filter  *table

	scratches sync.Pool
}

// A scratch is the memory of one call.
type scratch struct {
	trail    []uint16
	edges    []int // where each group starts and ends, or -1
	template template
	result   []byte
}

// MustCompileFinder compiles a pattern that the compiler has checked.
func MustCompileFinder(source string) *Finder {
	tree := mustParse(source)
	f := &Finder{names: tree.CapNames(), table: tabulate(tree, true)}
	f.scratches.New = func() any { return &scratch{edges: make([]int, 2*len(f.names))} }
	if f.table == nil {
		f.general, f.filter = regexp.MustCompile(source), tabulate(tree, false)
	}
	// Most texts match, so one search is enough, and the table may already start with one.
	if all := literals(tree); len(all) > 0 && (f.table == nil || f.table.opener < 0) {
		f.literals = []string{slices.MaxFunc(all, func(a, b string) int { return len(a) - len(b) })}
	}
	return f
}

// rulesOut reports whether a quick look shows that s has no match.
func (f *Finder) rulesOut(s string) bool {
	if lacksAny(s, f.literals) {
		return true
	}
	if f.filter == nil {
		return false
	}
	_, end := f.filter.scan(s, 0, nil)
	return end < 0
}

// trailFor returns a trail for s, or nil if nothing will be traced.
func (x *scratch) trailFor(s string, t *table, wanted uint64) []uint16 {
	if wanted == 0 && !t.hidesStart {
		return nil
	}
	if len(x.trail) <= len(s) {
		x.trail = make([]uint16, len(s)+len(s)/4+64)
	}
	return x.trail
}

// slotsOf returns the slots that are traced for a group. A scan finds those of group 0.
func slotsOf(group int) uint64 { return 3 << (2 * uint(group)) &^ 3 }

// trace sets the edges of a match that a scan has found: the start, and those that are wanted.
func (x *scratch) trace(t *table, start, end int, wanted uint64) {
	x.edges[0], x.edges[1] = start, end
	if start < 0 {
		wanted |= 1
	}
	if wanted == 0 {
		return
	}
	for missing := t.trace(x.trail, end, wanted, x.edges); missing != 0; missing &= missing - 1 {
		x.edges[bits.TrailingZeros64(missing)] = -1
	}
}

// Extract returns a group of the first match in s, or "" if there is none. Group 0 is the whole match.
func Extract(s string, f *Finder, group int64) string {
	if group < 0 || group >= int64(len(f.names)) || f.rulesOut(s) {
		return ""
	}
	t := f.table
	if t == nil {
		return groupText(s, f.general.FindStringSubmatchIndex(s), int(group))
	}
	if group == 0 && !t.hidesStart {
		start, end := t.scan(s, 0, nil)
		return groupText(s, []int{start, end}, 0)
	}

	x, wanted, text := f.scratches.Get().(*scratch), slotsOf(int(group)), ""
	if start, end := t.scan(s, 0, x.trailFor(s, t, wanted)); end >= 0 {
		x.trace(t, start, end, wanted)
		text = groupText(s, x.edges, int(group))
	}
	f.scratches.Put(x)
	return text
}

func groupText(s string, edges []int, group int) string {
	if edges == nil || edges[2*group] < 0 {
		return ""
	}
	return s[edges[2*group]:edges[2*group+1]]
}

// Replace replaces each match in s. The replacement has passed [CheckReplacement].
func Replace(a *value.Arena, s string, f *Finder, replacement string) string {
	if f.rulesOut(s) {
		return s
	}
	x := f.scratches.Get().(*scratch)
	if string(x.template.source) != replacement {
		x.template.parse(replacement, f.names)
	}
	done := -1 // the end of the last match
	x.result = x.result[:0]
	if f.table != nil {
		done = x.replace(s, f.table)
	} else {
		for _, edges := range f.general.FindAllStringSubmatchIndex(s, -1) {
			x.result = x.template.expand(append(x.result, s[max(done, 0):edges[0]]...), s, edges)
			done = edges[1]
		}
	}
	if done >= 0 {
		s = value.Concat(a, value.View(x.result), s[done:])
	}
	f.scratches.Put(x)
	return s
}

// replace makes the result up to the end of the last match, and returns that end, or -1.
func (x *scratch) replace(s string, t *table) (done int) {
	wanted := x.template.slots
	trail := x.trailFor(s, t, wanted)
	done = -1
	for at := 0; at <= len(s); {
		start, end := t.scan(s, at, trail)
		if end < 0 {
			break
		}
		if end > done { // an empty match just after another does not count
			x.trace(t, start, end, wanted)
			x.result = x.template.expand(append(x.result, s[max(done, 0):x.edges[0]]...), s, x.edges)
			done = end
		}
		if end == at {
			_, size := utf8.DecodeRuneInString(s[at:])
			end += max(size, 1)
		}
		at = end
	}
	return done
}
