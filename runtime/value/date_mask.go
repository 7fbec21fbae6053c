package value

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// A DateMask is what a definition declares about the spelling of dates and times: most often a compiled format such
// as dd/MM/yyyy HH:mm. A nil *DateMask declares nothing. Goroutines may share it.
type DateMask struct {
	spec.Spelling
	months, days *names

	// tokens is nil if there is no format.
	tokens           []token
	fixed            *fixedLayout // nil unless every field is a number of fixed width
	hasDate, hasTime bool
	partial          bool // it cannot be read: it has a day but no month, or either but no year
	padded           bool // it starts or ends with a space, so text is not trimmed
}

// A token is a letter repeated width times, or a literal.
type token struct {
	letter  byte // zero for a literal
	width   int
	literal string
}

// MustDateMask is [CompileDateMask] for a mask that is known to be valid.
func MustDateMask(mask string) *DateMask { return must(CompileDateMask(mask)) }

// MustDates is [MustDateMask] followed by [DateMask.With]. The mask may be empty.
func MustDates(mask string, spelling spec.Spelling) *DateMask {
	var m *DateMask
	if mask != "" {
		m = MustDateMask(mask)
	}
	return m.With(spelling)
}

// undeclared stands in for a nil mask.
var undeclared = DateMask{months: &englishMonths, days: &englishDays}

// With returns the mask with further options, such as the names of months in another language.
func (m *DateMask) With(spelling spec.Spelling) *DateMask {
	if spelling == (spec.Spelling{}) {
		return m
	}
	with := *cmp.Or(m, &undeclared)
	with.Spelling = spelling
	if spelling.Names != "" {
		lists := strings.Split(spelling.Names, ";")
		with.months, with.days = newNames(lists[0], lists[1]), newNames(lists[2], lists[3])
	}
	return &with
}

func (m *DateMask) hasFormat() bool { return m != nil && m.tokens != nil }

// ClaimsUTC returns the last literal of a format that has no zone, if it looks like a mark of UTC, such as 'Z'.
func (m *DateMask) ClaimsUTC() string {
	if !m.hasFormat() || m.uses("ZXz") {
		return ""
	}
	last := m.tokens[len(m.tokens)-1].literal
	switch claim := strings.Trim(strings.TrimPrefix(last, "T"), " 0.:()[]"); claim {
	case "Z", "z", "UTC", "GMT", "+":
		return "'" + strings.TrimSpace(last) + "'"
	}
	return ""
}

// CompileDateMask compiles a mask in the manner of Java's SimpleDateFormat. Its errors say what
// to write instead.
func CompileDateMask(mask string) (*DateMask, error) {
	if len(mask) > maxMask {
		return nil, errLongMask
	}
	tokens, err := splitDateMask(mask)
	m := &DateMask{tokens: tokens, months: &englishMonths, days: &englishDays}
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, fmt.Errorf("date format %q: %w", mask, err)
	}
	m.hasDate, m.hasTime = m.uses("yMdDE"), m.uses("HhamsSZXz")
	m.partial = m.hasDate && !m.uses("y") || m.uses("d") && !m.uses("M")
	first, last := tokens[0].literal, tokens[len(tokens)-1].literal
	m.padded = TrimLeft(first) != first || TrimRight(last) != last
	m.fixed = newFixedLayout(tokens)
	return m, nil
}

func splitDateMask(mask string) (tokens []token, err error) {
	for mask != "" {
		literal, rest := mask[:1], mask[1:]
		switch c := mask[0]; {
		case c == '%' && rest != "" && isLetter(rest[0]):
			return nil, errors.New("formats have no % codes; write %Y-%m-%d %H:%M:%S as yyyy-MM-dd HH:mm:ss")
		case c == '\'':
			literal, rest, err = cutQuoted(mask)
			if err != nil {
				return nil, err
			}
		case isLetter(c):
			rest = strings.TrimLeft(mask, literal)
			letters := mask[:len(mask)-len(rest)]
			if err := checkLetters(letters); err != nil {
				return nil, err
			}
			tokens, mask = append(tokens, token{letter: c, width: len(letters)}), rest
			continue
		}
		if len(tokens) == 0 || tokens[len(tokens)-1].letter != 0 {
			tokens = append(tokens, token{})
		}
		tokens[len(tokens)-1].literal += literal
		mask = rest
	}
	return tokens, nil
}

// checkLetters checks a run of one letter.
func checkLetters(letters string) error {
	longest := 2
	switch letters[0] {
	case 'Y':
		return fmt.Errorf("%s is the year of the ISO week, which is wrong around New Year; write %s",
			letters, strings.ToLower(letters))
	case 'D':
		if len(letters) != 3 {
			return fmt.Errorf("%s would be the day of the year, which is DDD; for the day of the month write %s",
				letters, strings.ToLower(letters))
		}
		return nil
	case 'y':
		if len(letters) != 2 && len(letters) != 4 {
			return fmt.Errorf("%s is not a year; write yyyy or yy", letters)
		}
		return nil
	case 'd', 'H', 'h', 'm', 's', 'a':
	case 'X', 'Z', 'z':
		longest = 3
	case 'M', 'E':
		longest = 4
	case 'S':
		longest = 9
	default:
		return fmt.Errorf("%s is not a field; the letters are y M d D E H h m s S a Z X z, "+
			"and other text goes in single quotes, as in '%s'", letters, letters)
	}
	if len(letters) > longest {
		return fmt.Errorf("%s is too long; the longest is %s", letters, letters[:longest])
	}
	return nil
}

func (m *DateMask) uses(letters string) bool {
	return slices.ContainsFunc(m.tokens, func(t token) bool { return strings.IndexByte(letters, t.letter) >= 0 })
}

// check catches the masks that are legal in Java, but seldom what their author meant.
func (m *DateMask) check() error {
	var fields []byte
	for i, t := range m.tokens {
		if t.letter == 0 {
			continue
		}
		fields = append(fields, t.letter)
		if i+1 == len(m.tokens) {
			break
		}
		next := m.tokens[i+1]
		if t.endsOpen() && (next.isNumber() || next.letter == 0 && isDigit(next.literal[0])) {
			return fmt.Errorf("%c varies in width, so digits cannot follow it; give it a fixed width or a separator",
				t.letter)
		}
		if t.letter == 'z' && !next.isNumber() && (next.letter != 0 || isLetter(next.literal[0])) {
			return errors.New("z varies in width, so letters cannot follow it; add a separator")
		}
	}
	order := " " + string(fields) + " "
	for i := 1; i < len(order)-1; i++ {
		before, after := order[i-1:i], order[i+1:i+2]
		amidTime := before == "H" || before == "h" || after == "s"
		amidDate := strings.ContainsAny(before+after, "yd")
		switch {
		case order[i] == 'm' && amidDate && !amidTime:
			return errors.New("mm is the minute; for the month write MM")
		case order[i] == 'M' && amidTime && !m.uses("m") && (!amidDate || strings.Count(order, "M") > 1):
			return errors.New("MM is the month; for the minute write mm")
		case order[i] == 'S' && before == "m":
			return errors.New("SS is a fraction of a second; for the second write ss")
		}
	}
	switch {
	case len(fields) == 0:
		return errors.New("there is no field; spell a date with letters, as in yyyy-MM-dd HH:mm:ss")
	case m.uses("D") && m.uses("Md"):
		return errors.New("DDD is the day of the year; for the day of the month write dd")
	case m.uses("h") && !m.uses("a"):
		return errors.New("hh is the hour from 1 to 12, and needs an a for AM or PM; for 0 to 23 write HH")
	}
	return nil
}

func (t token) isNumber() bool {
	return strings.IndexByte("ydDHhmsS", t.letter) >= 0 || t.letter == 'M' && t.width <= 2
}

// endsOpen reports whether the field would take digits that follow it for its own.
func (t token) endsOpen() bool {
	return t.isNumber() && t.width == 1 && t.letter != 'S' || strings.IndexByte("ZXz", t.letter) >= 0
}
