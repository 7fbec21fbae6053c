package inputs

import (
	"fmt"
	"math"
	"slices"
)

// Rows gives the cells of all a table's rows to a function, by reading its file again.
type Rows func(yield func([]string) bool) error

// longSums is what one pass over a table has found in one column.
type longSums struct {
	// above holds the amounts that are the sum of many rows above them, and below those at the top that are the sum
	// of rows below.
	above, below map[float64]bool
	// leads says that the latter end at another total.
	leads bool
}

// manyTerms is fewer rows than [Reach] holds, unless they are very long.
const manyTerms = 16

// proveFar settles a sum that may begin beyond [Reach]. That takes a pass over the whole table, so unless totals
// are expected, it is done only for a line that stands out by its shape or its size.
func (s *Subtotals) proveFar(x *suspect) proof {
	isSparse := x.word != "" && len(x.gaps) > 0
	proof := outOfReach
	for _, t := range s.tallies {
		const timesUsual = 20
		size := math.Abs(t.rows.stated)
		isLargest := size > t.largest
		standsOut := isSparse || x.isCertain() || isLargest || size*float64(t.rows.terms) > timesUsual*t.rows.size
		switch {
		case t.proof != outOfReach || !standsOut && !s.skips:
		case s.rows != nil:
			sums := s.longSumsFor(x, t)
			if s.atTop && sums.below[t.rows.stated] || !s.atTop && sums.above[t.rows.stated] {
				s.leadsFar = sums.leads
				return sureSum
			}
			proof = disproved
		case isSparse && isLargest && x.bare:
			return sureSum
		case x.bare && (t.rows.exceedsMany() || s.skips && isLargest):
			proof = untestable
		}
	}
	return proof
}

// longSumsFor makes one pass for all the suspects that have the same shape.
func (s *Subtotals) longSumsFor(x *suspect, t tally) *longSums {
	key := fmt.Sprint(x.word == "", x.gaps, t.column, t.mark)
	if s.long[key] == nil {
		pass := longPass{longSums: longSums{above: map[float64]bool{}, below: map[float64]bool{}}}
		if err := s.rows(func(cells []string) bool {
			l := s.lineOf(cells)
			pass.take(plain(cellAt(cells, t.column)), t.mark, x.roleOf(&l))
			return true
		}); err != nil {
			s.err = err
		}
		pass.testTops()
		if s.long == nil {
			s.long = map[string]*longSums{}
		}
		s.long[key] = &pass.longSums
	}
	return s.long[key]
}

// running holds the sums of a column from the top down to some line, in the three ways of a [tally]. Each has the lines
// up to one role.
type running [likeTotal + 1]sum

// addsUpTo reports whether an amount is the sum of many rows since an earlier line.
func (r running) addsUpTo(amount float64, since running) bool {
	for i, now := range r {
		then := since[i]
		group := sum{stated: amount, found: now.found - then.found, size: now.size - then.size}
		group.terms = now.terms - then.terms
		if group.terms >= manyTerms && group.isPossible() {
			return true
		}
	}
	return false
}

// longPass goes down one column.
type longPass struct {
	longSums
	now   running
	lines int
	// A group may start at the top, at one of the last lines like a total, or at the end of an earlier long group.
	recent, ends []running
	tops         []topTotal
}

type topTotal struct {
	amount float64
	at     running
}

func (p *longPass) take(cell, mark string, role role) {
	v, ok := parseAmount(cell, mark)
	p.lines++
	if role == likeTotal && p.testTops() {
		p.leads = true
	}
	if role == likeTotal && ok {
		isStart := func(start running) bool { return p.now.addsUpTo(v, start) }
		if isStart(running{}) || slices.ContainsFunc(p.recent, isStart) || slices.ContainsFunc(p.ends, isStart) {
			p.above[v] = true
		}
	}
	for upTo := role; ok && v != 0 && upTo <= likeTotal; upTo++ {
		p.now[upTo].add(v)
	}
	if role == likeTotal && p.above[v] {
		p.ends = withLatest(p.ends, p.now)
	} else if role == likeTotal || !ok && cell != "" && cell != "-" {
		p.recent = withLatest(p.recent, p.now)
	}
	if ok && p.lines <= TopTotals {
		p.tops = append(p.tops, topTotal{v, p.now})
	}
}

// testTops reports whether a total at the top is newly borne out.
func (p *longPass) testTops() (found bool) {
	for _, top := range p.tops {
		if !p.below[top.amount] && p.now.addsUpTo(top.amount, top.at) {
			p.below[top.amount], found = true, true
		}
	}
	return found
}

func withLatest(starts []running, latest running) []running {
	const most = 16
	return append(starts[max(len(starts)-most+1, 0):], latest)
}

// exceedsMany reports whether the amount is more than that of a great many rows together, as a row's seldom is.
func (s sum) exceedsMany() bool {
	return s.terms >= manyRows && s.stated/s.found >= 1 && math.Abs(s.found) >= s.size/2
}
