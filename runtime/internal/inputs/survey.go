package inputs

import (
	"cmp"
	"strings"
)

// ShownToBeRow reports whether a table has other lines that clear the one that was last classified. They may lie far
// below it, so the table is read again. The answer depends on nothing but the line's name, and so every shard has it.
func (s *Subtotals) ShownToBeRow(rows Rows) bool {
	if _, known := s.surveyed[s.last]; !known {
		note(&s.surveyed, s.last, s.survey(s.last, rows))
	}
	return s.surveyed[s.last]
}

// mayBeChance reports whether later lines show that one which is about to be dropped may be a firm's. A pipe can tell
// only when they come.
func (s *Subtotals) mayBeChance(x *suspect) bool {
	if s.atTop || x.word == "" || x.only || len(x.gaps) > 0 || x.isCertain() {
		return false
	}
	if s.last = x.name(); s.rows == nil {
		note(&s.dropped, s.last, true)
		return false
	}
	return s.ShownToBeRow(s.rows)
}

// restsOnSum reports whether nothing but its amounts tells a labelled line from a firm's.
func (s *Subtotals) restsOnSum(x *suspect) bool {
	return x.word != "" && x.word != "*" && len(x.gaps) == 0 && !x.isCertain() && !s.namesGroup(x)
}

// askOthers drops a line whose sum is slight only if another with its look is a sum too.
func (s *Subtotals) askOthers(x *suspect, proof proof) RecordKind {
	if s.rows == nil {
		return IsSlightInPipe
	}
	own, others := s.countSums(x.name(), s.rows)
	if proof >= smallSum && !s.atTop {
		own.sums-- // the line itself
	}
	if own.sums+others.sums > own.noSums {
		return IsSkipped
	}
	return IsSlightTotal
}

// note makes the map when it is first needed, and keeps it small.
func note(names *map[name]bool, n name, answer bool) {
	const most = 1 << 12
	if *names == nil || len(*names) == most {
		*names = map[name]bool{}
	}
	n.label = strings.Clone(n.label)
	(*names)[n] = answer
}

// count is what has been found of some lines.
type count struct{ sums, noSums int }

func (c count) all() int { return c.sums + c.noSums }

// survey reports whether a table shows the lines with a name to be rows.
func (s *Subtotals) survey(n name, rows Rows) bool {
	own, others := s.countSums(n, rows)
	switch {
	case others.noSums >= manyLabels && others.noSums > 2*(others.sums+own.sums):
		return true
	case n.only: // a mere Total is seldom a firm
		return own.noSums > 2*own.sums
	}
	return own.noSums > 0 && own.noSums >= own.sums
}

// countSums tests the first lines with a name, and the first line of each other label that has its look.
func (s *Subtotals) countSums(n name, rows Rows) (own, others count) {
	const enough = 24
	if s.long == nil {
		s.long = map[string]*longSums{}
	}
	tester := &Subtotals{fields: s.fields, columns: s.columns, edges: s.edges, rows: s.rows, long: s.long}
	var above trail
	tested := map[string]bool{}
	err := rows(func(cells []string) bool {
		above.add(cells)
		l := s.lineOf(cells)
		if l.mark != n.mark || l.name().look != n.look || tested[l.label()] {
			return true
		}
		found := &own
		if l.label() != n.label {
			found, tested[l.label()] = &others, true
		}
		tester.startAt(above.fromLast(), false)
		tester.patient = above.Whole()
		tester.countIn(found)
		return own.all() < enough && others.all() < enough
	})
	s.err = cmp.Or(s.err, err, tester.err)
	return own, others
}

// countIn tests the first line, whatever other text it has.
func (s *Subtotals) countIn(c *count) {
	x := suspect{line: *s.at(0)}
	if x.word == "" {
		x.column = s.missingKey(&x)
	}
	proof, _ := s.prove(&x)
	if proof == outOfReach {
		proof = s.proveFar(&x, s.tallies)
	}
	switch {
	case proof >= smallSum || proof == oneTerm && x.allAddUp:
		c.sums++
	case proof == disproved && !x.isCertain():
		c.noSums++
	}
}

// trail holds the last records of a table, and is the [Neighbours] of the very last.
type trail struct {
	records [][]string
	// size is about their length in a CSV file, and left counts those that are still to be given.
	size, left int
	cut        bool
}

func lengthOf(cells []string) (size int) {
	for _, cell := range cells {
		size += len(cell) + 1
	}
	return size
}

func (t *trail) add(cells []string) {
	for t.size > Reach {
		t.records, t.size, t.cut = t.records[1:], t.size-lengthOf(t.records[0]), true
	}
	t.records, t.size = append(t.records, cells), t.size+lengthOf(cells)
}

func (t *trail) fromLast() *trail {
	t.left = len(t.records)
	return t
}

// Next implements [Neighbours].
func (t *trail) Next() []string {
	if t.left == 0 {
		return nil
	}
	t.left--
	return t.records[t.left]
}

// Whole implements [Neighbours].
func (t *trail) Whole() bool { return !t.cut }
