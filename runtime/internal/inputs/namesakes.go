package inputs

import (
	"slices"
	"strings"
)

// tryNamesakes counts the earlier lines with the same mark that pass for totals too, and those that do not. Among the
// many rows of a firm called Total, one is bound to equal some sum.
func (s *Subtotals) tryNamesakes(x *suspect, proof proof) (passed, failed int) {
	const enough, enoughToSkip = 24, 3
	for i := x.at + 1; s.at(i) != nil && passed+failed < enough && failed <= 1+passed/3; i++ {
		l := s.at(i)
		// Total Wine says nothing of Total Nord, but no line is dropped while any such doubt is left.
		isAlike := l.mark == x.mark && (s.skips || l.label() == x.label())
		if x.word == "" {
			isAlike = l.word == "" && slices.IndexFunc(l.cells, IsGap) == x.name().gap && IsGap(cellAt(l.cells, x.column))
		}
		// A sum and a gap together outweigh the firms, which have no gaps.
		other := suspect{line: line{l.cells, x.mark}, at: i, gaps: x.gaps}
		if !isAlike || proof >= oneTerm && len(x.gaps) > 0 && !x.sharesGap(l) || !other.hasAmount() {
			continue
		}
		hasShape := (proof < oneTerm || s.skips && x.word != "") && x.sharesGap(l)
		switch found, _ := s.addUp(&other); {
		case found >= oneTerm || hasShape:
			passed++
		case found == disproved && !x.isCertain():
			failed++
		}
		if s.skips && failed == 0 && passed == enoughToSkip && (x.word != "" || proof == sureSum) {
			break
		}
	}
	return passed, failed
}

// look is what lines of one kind have in common: their label, and the first column that they leave empty.
type look struct {
	mark
	gap int
	// noKeys says that a line without a label leaves its first two columns empty.
	noKeys bool
}

// name is a look with the whole text of its label.
type name struct {
	look
	label string
}

func (l *line) label() string {
	if l.word == "" {
		return ""
	}
	return plain(l.cells[l.column])
}

// name returns one whose label lasts only as long as the line.
func (l *line) name() name {
	gap := slices.IndexFunc(l.cells, IsGap)
	return name{look{l.mark, gap, l.word == "" && gap == 0 && len(l.cells) > 2 && IsGap(l.cells[1])}, l.label()}
}

// witness is a line that is no sum. What shows that is out of reach from the place expiry on.
type witness struct {
	label  string
	expiry int64
}

// manyLabels is how many firms, none of whose lines is a sum, show that a word is no total's in their table.
const manyLabels = 4

// showRows reports whether the witnesses of a look clear a label at some place: two that have it do, or many others.
func showRows(witnesses []witness, label string, at int64) bool {
	same, labels := 0, make([]string, 0, manyLabels)
	for _, w := range witnesses {
		if w.expiry <= at {
			continue
		}
		if w.label == label {
			same++
		}
		if !slices.Contains(labels, w.label) {
			labels = append(labels, w.label)
		}
	}
	return same >= 2 || len(labels) >= manyLabels
}

// isOrdinary reports whether the earlier lines within reach clear a name.
func (s *Subtotals) isOrdinary(n name) bool {
	var witnesses []witness
	for i := 1; s.at(i) != nil; i++ {
		other := s.at(i).name()
		if other.look != n.look || other.label != n.label && slices.Contains(witnesses, witness{other.label, 1}) {
			continue
		}
		if x, ok := s.suspectAt(i); ok {
			if proof, _ := s.prove(&x); proof == disproved {
				witnesses = append(witnesses, witness{other.label, 1})
			}
		}
		if showRows(witnesses, n.label, 0) {
			return true
		}
	}
	return false
}

// noteNoSum keeps the last line as a witness. Until it expires, isOrdinary is sure to find it too. So it changes no
// verdict, and a shard need not know it.
func (s *Subtotals) noteNoSum(above Above) {
	const margin = 1 << 10
	if s.ordinary == nil {
		s.ordinary = map[look][]witness{}
	}
	n := s.last
	end, walked := above.Place()
	live := slices.DeleteFunc(s.ordinary[n.look], func(w witness) bool { return w.expiry <= end })
	s.ordinary[n.look] = append(live, witness{strings.Clone(n.label), end - walked + Reach - margin})
	switch {
	case s.rows == nil:
		note(&s.noSums, n, true)
	case n.only && walked > Reach/4:
		s.ShownToBeRow(s.rows) // one survey is cheaper than many such walks
	}
}
