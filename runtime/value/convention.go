package value

import "strings"

// A Convention is the decimal mark, or the order of day and month, that a value shows where its definition declares
// none. A column that shows two opposite ones cannot be trusted: beside 20,25, the number 15.000 is not fifteen.
type Convention uint8

// The conventions, as a set of bits. The zero value stands for none.
const (
	DecimalPoint Convention = 1 << iota
	DecimalComma
	DayFirst
	MonthFirst
)

var conventions = map[Convention]struct {
	opposite      Convention
	words, remedy string
}{
	DecimalPoint: {DecimalComma, "with a decimal point", declareDecimal},
	DecimalComma: {DecimalPoint, "with a decimal comma", declareDecimal},
	DayFirst:     {MonthFirst, "day first", declareOrder},
	MonthFirst:   {DayFirst, "month first", declareOrder},
}

const (
	declareDecimal = `declare decimal, as "." or ","`
	declareOrder   = "declare format, such as d/M/yyyy or M/d/yyyy"
)

// Opposite returns the convention that contradicts c.
func (c Convention) Opposite() Convention { return conventions[c].opposite }

// String says how a value is read under c, such as "day first".
func (c Convention) String() string { return conventions[c].words }

// Remedy says how a definition chooses between c and its opposite.
func (c Convention) Remedy() string { return conventions[c].remedy }

// ShowsConvention reports whether a text was understood, even if it then did not fit its type.
func (f Fault) ShowsConvention() bool { return f == OK || f == TooManyDecimals || f == OutOfRange }

// NumberConvention returns the convention that a number shows, which was read with no decimal mark declared.
func NumberConvention(s string) Convention {
	last := lastMark(s)
	if last < 0 {
		return 0
	}
	groups := strings.IndexByte(s, s[last]) < last
	if (s[last] == '.') != groups {
		return DecimalPoint
	}
	return DecimalComma
}

// DateConvention returns the convention that a date or timestamp shows, which was read with no format.
func DateConvention(s string) Convention {
	for s != "" && !isDigit(s[0]) {
		s = s[1:]
	}
	r := dateScanner{rest: s}
	first := r.digits(3)
	r.rest = strings.TrimLeft(r.rest, "-/. ")
	second := r.digits(3)
	switch {
	case len(first) > 2 || len(second) > 2 || second == "":
		return 0
	case smallNumber(first) > 12:
		return DayFirst
	case smallNumber(second) > 12:
		return MonthFirst
	}
	return 0
}
