package value

import (
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// A Notation is what a definition declares about the spelling of numbers. A nil *Notation
// declares nothing: any spelling that can mean only one number is read.
type Notation struct {
	// Decimal and Grouping are the marks, one character each and neither a digit nor a sign, or
	// empty when undeclared. A point or a comma for Grouping implies the other for Decimal.
	Decimal, Grouping string
	// DoubtPoint says that the file is separated by semicolons, where an undeclared "1.500" may
	// well mean fifteen hundred.
	DoubtPoint bool
	// Mask, if set, is the only spelling that is read, and the one that is written.
	Mask *NumberMask
	// ExtraDigits says what becomes of the places that a decimal cannot hold.
	ExtraDigits spec.ExtraDigits
}

// MustNotation returns a notation whose mask, if it has one, the compiler has checked.
func MustNotation(decimal, grouping, mask string, extra spec.ExtraDigits) *Notation {
	n := &Notation{Decimal: decimal, Grouping: grouping, ExtraDigits: extra}
	if mask != "" {
		n.Mask = MustNumberMask(mask)
	}
	return n
}

// Declared reports whether the decimal mark is known, and need not be inferred from each number.
func (n *Notation) Declared() bool {
	return n != nil && (n.Decimal != "" || n.Grouping == "." || n.Grouping == "," || n.Mask != nil)
}

// Point returns the mark to give to [FastDecimal] and [FastFloat]. It reports false when the
// fast parsers, [FastInt] too, do not apply.
func (n *Notation) Point() (byte, bool) {
	mark := n.decimalMark()
	return mark[0], len(mark) == 1 && (n == nil || n.Mask == nil)
}

// Doubtful reports whether s must be kept from [FastDecimal] and [FastFloat], because its point
// may be a thousands mark. It is cheap, and may also report text that the full parsers then read.
func (n *Notation) Doubtful(s string) bool {
	return len(s) > 4 && s[len(s)-4] == '.' && n != nil && n.DoubtPoint
}

// decimalMark returns the mark that is written, which is a point unless declared otherwise.
func (n *Notation) decimalMark() string {
	switch {
	case n == nil:
		return "."
	case n.Decimal != "":
		return n.Decimal
	case n.Grouping == ".":
		return ","
	}
	return "."
}

// groupingMark returns the mark that the comma of a mask stands for.
func (n *Notation) groupingMark() string {
	switch {
	case n.Grouping != "":
		return n.Grouping
	case n.Decimal == ",":
		return "."
	}
	return ","
}

// A numeral is a number taken apart: whole.fraction times 10^exponent.
type numeral struct {
	negative bool
	whole    string // digits, and grouping marks
	fraction string // digits
	exponent int
}

// scan takes s apart. It returns malformed for text that is no number at all. Where a whole number
// is wanted, an undeclared "2.000" is as likely two thousand as two.
func (n *Notation) scan(s string, whole bool, malformed Fault) (numeral, Fault) {
	if n == nil {
		n = &Notation{}
	}
	s = strings.TrimSpace(s)
	if n.Mask != nil {
		return n.Mask.scan(s, n.decimalMark(), n.groupingMark())
	}
	var x numeral
	s, x.negative = cutSign(s)
	s, exponent, scientific := cutExponent(s)
	x.exponent = exponent
	mark, ambiguous := n.findDecimalMark(s, whole || n.DoubtPoint)
	if ambiguous && !scientific {
		return x, AmbiguousMark
	}
	x.whole, x.fraction, _ = strings.Cut(s, mark)
	switch {
	case x.whole == "" && x.fraction == "", !allDigits(x.fraction):
		return x, malformed
	case !allDigits(x.whole) && (scientific || !n.wellGrouped(x.whole)):
		return x, malformed
	}
	return x, OK
}

// findDecimalMark returns the decimal mark of the unsigned number s, which need not hold it.
func (n *Notation) findDecimalMark(s string, doubtPoint bool) (mark string, ambiguous bool) {
	if n.Declared() {
		return n.decimalMark(), false
	}
	last := lastMark(s)
	if last < 0 {
		return ".", false
	}
	mark, before, after := s[last:last+1], s[:last], s[last+1:]
	if strings.Contains(before, mark) { // a mark that repeats can only group
		if mark == "." {
			return ",", false
		}
		return ".", false
	}
	couldGroup := n.Grouping == "" && s[0] != '0' && len(before) <= 3 && len(after) == 3 &&
		IsDigits(before) && IsDigits(after)
	return mark, couldGroup && (mark == "," || doubtPoint)
}

// lastMark returns the offset of the last point or comma, or -1.
func lastMark(s string) int {
	last := len(s) - 1
	for last >= 0 && s[last] != '.' && s[last] != ',' {
		last--
	}
	return last
}

// wellGrouped reports whether whole is digits in groups of three, or in the Indian manner.
func (n *Notation) wellGrouped(whole string) bool {
	rest := whole[countDigits(whole):]
	_, size := utf8.DecodeRuneInString(rest)
	mark := rest[:size]
	if n.Grouping != "" && !sameMark(mark, n.Grouping) {
		return false
	}
	if n.Grouping == "" && !isSpaceMark(mark) && mark != "," && mark != "." && mark != "'" && mark != "’" {
		return false
	}
	return whole[0] != '0' && (inGroups(whole, mark, 3, 3) || mark == "," && inGroups(whole, mark, 3, 2))
}

// inGroups reports whether whole is digits split by mark, with last of them in the last group
// and other in each group before it.
func inGroups(whole, mark string, last, other int) bool {
	size := last
	for len(whole) > size {
		head := whole[:len(whole)-size]
		_, width := utf8.DecodeLastRuneInString(head)
		if !allDigits(whole[len(head):]) || !sameMark(head[len(head)-width:], mark) {
			return false
		}
		whole, size = head[:len(head)-width], other
	}
	return IsDigits(whole)
}

// sameMark takes the kinds of space for one another, since nobody can see which a file has.
func sameMark(a, b string) bool { return a == b || isSpaceMark(a) && isSpaceMark(b) }

func isSpaceMark(s string) bool { return s == " " || s == "\u00a0" || s == "\u202f" || s == "\u2009" }

func cutSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return strings.CutPrefix(s, "−")
}

// cutExponent removes an ending such as "E+01".
func cutExponent(s string) (rest string, exponent int, found bool) {
	at := len(s) - 1
	for at >= 0 && s[at]|0x20 != 'e' {
		at--
	}
	if at < 0 {
		return s, 0, false
	}
	digits, negative := cutSign(s[at+1:])
	if !IsDigits(digits) {
		return s, 0, false
	}
	const beyondAnyText = 1 << 40
	for i := range len(digits) {
		exponent = min(exponent*10+int(digits[i]-'0'), beyondAnyText)
	}
	if negative {
		exponent = -exponent
	}
	return s[:at], exponent, true
}

// countDigits returns how many digits start s.
func countDigits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

func allDigits(s string) bool { return countDigits(s) == len(s) }
