package proof

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
)

// numberMask is a number format, and its parts as they are read by hand.
type numberMask struct {
	mask string
	// positive and negative have an N in place of the digits.
	positive, negative           string
	grouped                      bool
	digits, minPlaces, maxPlaces int
	// shift is 2 for a percentage.
	shift int
}

var numberMasks = []numberMask{
	{mask: "#,##0.00", positive: "N", negative: "-N", grouped: true, digits: 1, minPlaces: 2, maxPlaces: 2},
	{mask: "0.###", positive: "N", negative: "-N", digits: 1, maxPlaces: 3},
	{mask: "00000", positive: "N", negative: "-N", digits: 5},
	{mask: "$#,##0;($#,##0)", positive: "$N", negative: "($N)", grouped: true, digits: 1},
	{mask: "0.0%", positive: "N%", negative: "-N%", digits: 1, minPlaces: 1, maxPlaces: 1, shift: 2},
}

func (m numberMask) write(v value) string {
	x := roundTo(shifted(exact(v), m.shift), m.maxPlaces, halfEven)
	whole, fraction, _ := strings.Cut(new(big.Rat).Abs(x).FloatString(m.maxPlaces), ".")
	whole = fmt.Sprintf("%0*s", m.digits, whole)
	for at := len(whole) - 3; at > 0 && m.grouped; at -= 3 {
		whole = whole[:at] + "," + whole[at:]
	}
	fraction = fraction[:max(m.minPlaces, len(strings.TrimRight(fraction, "0")))]
	form := m.positive
	if x.Sign() < 0 {
		form = m.negative
	}
	return strings.Replace(form, "N", strings.TrimSuffix(whole+"."+fraction, "."), 1)
}

var notOfNumber = regexp.MustCompile(`[^0-9.]`)

// read takes what the mask could have written, which is enough for the texts that it is given.
func (m numberMask) read(text string, to numberTarget) value {
	x, ok := new(big.Rat).SetString(notOfNumber.ReplaceAllString(text, ""))
	if ok {
		x = shifted(x, -m.shift)
		for _, signed := range []*big.Rat{x, new(big.Rat).Neg(x)} {
			if m.write(signed) == text {
				return to.convert(signed)
			}
		}
	}
	return wrongFormat + " " + to.notOne
}

func numberFormats() (all []function) {
	for _, m := range numberMasks {
		write := func(x expr) expr {
			return define1("format(%s, "+quoted(m.mask)+")", stringType, nil, m.write).call(x)
		}
		written := textsOf("1234.5678", "a", "1,2")
		for _, d := range []*domain{ints, floats, prices, fractions} {
			all = append(all, unary(d, write))
			for _, v := range d.edges {
				written.edges = append(written.edges, m.write(v))
			}
		}
		written.draw = func(s scope, depth int) expr { return write(s.safe(decimalKind, depth)) }
		for _, to := range numberTargets[:3] {
			all = append(all, define1(to.call(m.mask), to.typ, written, func(s string) value { return m.read(s, to) }))
		}
	}
	return all
}

// dateMask is a date format, and the layout of package time that means the same.
type dateMask struct{ mask, layout string }

var (
	dayMasks = []dateMask{
		{"dd/MM/yyyy", "02/01/2006"}, {"EEEE, d MMMM yyyy", "Monday, 2 January 2006"}, {"EEE d MMM yy", "Mon 2 Jan 06"},
		{"yyyy-DDD", "2006-002"},
	}
	timeMasks = []dateMask{
		{"yyyyMMdd'T'HHmmss.SSS", "20060102T150405.000"}, {"M/d/yyyy h:mm a", "1/2/2006 3:04 PM"},
		{"yyyy-MM-dd HH:mm:ssXXX", "2006-01-02 15:04:05Z07:00"}, {"yyyy-MM-dd HH:mm Z", "2006-01-02 15:04 -0700"},
	}
)

// write gives an offset its seconds if it has any, so that the instant stays the same.
func (m dateMask) write(t time.Time) string {
	if _, offset := t.Zone(); offset%60 != 0 {
		return t.Format(m.layoutWithSeconds())
	}
	return t.Format(m.layout)
}

func (m dateMask) layoutWithSeconds() string {
	return strings.NewReplacer("07:00", "07:00:00", "0700", "070000").Replace(m.layout)
}

// parse enforces the mask exactly.
func (m dateMask) parse(text string) value {
	t, ok := parseAny(text, m.layout, m.layoutWithSeconds())
	if !ok || m.write(t) != text {
		return wrongFormat + " " + notDate + " " + notTimestamp
	}
	return t
}

func (l *library) dateFormats() (all []function) {
	for _, m := range dayMasks {
		all = append(all, m.functions(l.dates, "string", "date", func(t time.Time) value { return t })...)
	}
	for _, m := range timeMasks {
		all = append(all, m.functions(l.instants, "format", "timestamp", func(t time.Time) value {
			if strings.Contains(m.layout, "07") {
				return asInstant(t, l.zone)
			}
			return whenClocksShow(t, l.zone)
		})...)
	}
	return all
}

// functions write a domain's values by the mask, and read them again.
func (m dateMask) functions(d *domain, writer, reader string, place func(time.Time) value) []function {
	spell := func(v value) string {
		if t, ok := v.(instant); ok {
			return m.write(t.Time)
		}
		return m.write(v.(time.Time))
	}
	write := func(x expr) expr {
		return strict(writer+"(%s, "+quoted(m.mask)+")", stringType, func(v []value) value { return spell(v[0]) }, x)
	}
	written := textsOf("3/4/2024", "31/02/2024", "2023-366", "2024-01-05")
	for _, v := range d.edges {
		written.edges = append(written.edges, spell(v))
	}
	written.draw = func(s scope, depth int) expr { return write(s.safe(d.kind, depth)) }
	return []function{unary(d, write), define1(reader+"(%s, "+quoted(m.mask)+")", d.typ, written, func(s string) value {
		t := m.parse(s)
		if failed(t) {
			return t
		}
		return place(t.(time.Time))
	})}
}
