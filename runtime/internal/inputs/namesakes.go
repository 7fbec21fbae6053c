package inputs

import "slices"

// tryNamesakes counts the earlier lines with the same mark that pass for totals too, and those that do not. Among the
// many rows of a firm called Total, one is bound to equal some sum.
func (s *Subtotals) tryNamesakes(x *suspect, proof proof) (passed, failed int) {
	const enough, enoughToSkip = 24, 3
	for i := x.at + 1; s.at(i) != nil && passed+failed < enough && failed <= 1+passed/3; i++ {
		l := s.at(i)
		isAlike := l.mark == x.mark
		if x.word == "" {
			isAlike = l.word == "" && slices.IndexFunc(l.cells, IsGap) == x.column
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
}

func (l *line) look() look { return look{l.mark, slices.IndexFunc(l.cells, IsGap)} }

// isOrdinary reports whether two earlier lines with a look are shown to be rows.
func (s *Subtotals) isOrdinary(look look) bool {
	rows := 0
	for i := 1; rows < len(expiries{}) && s.at(i) != nil; i++ {
		if s.at(i).look() != look {
			continue
		}
		if x, ok := s.suspectAt(i); ok {
			if proof, _ := s.prove(&x); proof == disproved {
				rows++
			}
		}
	}
	return rows == len(expiries{})
}

// expiries holds, for two such rows, the place from which what showed that is out of reach. Up to the first,
// isOrdinary is sure to say yes. So they change no verdict, and a shard need not know them.
type expiries [2]int64

func (s *Subtotals) noteOrdinary(row look, above Above) {
	const margin = 1 << 10
	if s.ordinary == nil {
		s.ordinary = map[look]expiries{}
	}
	end, walked := above.Place()
	latest, expiry := s.ordinary[row][1], end-walked+Reach-margin
	s.ordinary[row] = expiries{min(latest, expiry), max(latest, expiry)}
}
