package proof

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// library is the meaning of every scalar function, in one time zone.
type library struct {
	zone *time.Location
	// changes are instants at which the zone's clocks change.
	changes []instant
	// instants, dates and dateTexts depend on those.
	instants, dates, dateTexts *domain
	functions                  []function
	// byResult has, for each function whose result is exact, the ways to call it.
	byResult [kinds][][]function
}

func libraryIn(zone *time.Location) *library {
	l := &library{zone: zone, changes: clockChanges(zone)}
	l.instants, l.dates, l.dateTexts = l.edgeInstants(), l.edgeDates(), l.edgeDateTexts()
	l.functions = slices.Concat(
		l.textFunctions(), bytesFunctions(), numberFunctions(), l.dateFunctions(), l.conversions())
	for k := range kinds {
		byName := map[string][]function{}
		for _, f := range l.functions {
			if x := f.onColumns(); x.kind == k && !f.rough {
				name, _, _ := strings.Cut(x.text, "(")
				byName[name] = append(byName[name], f)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			l.byResult[k] = append(l.byResult[k], byName[name])
		}
	}
	return l
}

// function is one way to call a function or an operator.
type function struct {
	params []*domain
	call   func(args ...expr) expr
	rough  bool
}

// onColumns calls the function on fields that are named after its parameters.
func (f function) onColumns() expr {
	args := make([]expr, len(f.params))
	for i, param := range f.params {
		args[i] = param.column(i).expr()
	}
	return f.call(args...)
}

func unary(a *domain, call func(x expr) expr) function {
	return function{params: []*domain{a}, call: func(x ...expr) expr { return call(x[0]) }}
}

func binary(a, b *domain, call func(x, y expr) expr) function {
	return function{params: []*domain{a, b}, call: func(x ...expr) expr { return call(x[0], x[1]) }}
}

func ternary(a, b, c *domain, call func(x, y, z expr) expr) function {
	return function{params: []*domain{a, b, c}, call: func(x ...expr) expr { return call(x[0], x[1], x[2]) }}
}

// define makes a function that is null if an argument is. The format has a %s for each of them.
func define(format string, result typ, params []*domain, apply func(v []value) value) function {
	return function{params: params, call: func(args ...expr) expr { return strict(format, result, apply, args...) }}
}

func define1[A, R any](format string, result typ, a *domain, apply func(A) R) function {
	return define(format, result, []*domain{a}, func(v []value) value { return asValue(apply(v[0].(A))) })
}

func define2[A, B, R any](format string, result typ, a, b *domain, apply func(A, B) R) function {
	return define(format, result, []*domain{a, b}, func(v []value) value { return asValue(apply(v[0].(A), v[1].(B))) })
}

func define3[A, B, C, R any](format string, result typ, a, b, c *domain, apply func(A, B, C) R) function {
	return define(format, result, []*domain{a, b, c}, func(v []value) value {
		return asValue(apply(v[0].(A), v[1].(B), v[2].(C)))
	})
}

// asValue lets a function return an int.
func asValue(v any) value {
	if n, ok := v.(int); ok {
		return int64(n)
	}
	return v
}

// quoted makes a text a constant in the format of a function.
func quoted(text string) string { return strings.ReplaceAll(strconv.Quote(text), "%", "%%") }

// domain is what a parameter takes.
type domain struct {
	typ
	declared string
	// edges are the values on which a function is most likely to go wrong.
	edges []value
	// draw, if set, keeps the arguments of a drawn call to those that make sense.
	draw func(s scope, depth int) expr
}

func (d *domain) column(nth int) field {
	return field{strings.NewReplacer("(", "", ",", "_", ")", "").Replace(d.declared) + "_" + strconv.Itoa(nth), d.typ}
}

func (d *domain) drawnAs(draw func(s scope, depth int) expr) *domain {
	return &domain{d.typ, d.declared, d.edges, draw}
}

func valuesOf[T any](list ...T) []value {
	values := make([]value, len(list))
	for i, v := range list {
		values[i] = v
	}
	return values
}

func intsOf(edges ...int64) *domain {
	return &domain{typ: intType, declared: "int", edges: valuesOf(edges...)}
}

func textsOf(edges ...string) *domain {
	return &domain{typ: stringType, declared: "string", edges: valuesOf(edges...)}
}

// decimalsOf adds the largest and the smallest values to some others, and gives them both signs.
func decimalsOf(precision, scale int, others ...string) *domain {
	d := &domain{typ: decimalType(scale), declared: fmt.Sprintf("decimal(%d,%d)", precision, scale)}
	d.edges = []value{rational("0")}
	exponent := "e-" + strconv.Itoa(scale)
	for _, text := range append(others, "1"+exponent, strings.Repeat("9", precision)+exponent) {
		d.edges = append(d.edges, rational(text), rational("-"+text))
	}
	return d
}

var (
	bools = &domain{typ: boolType, declared: "bool", edges: valuesOf(false, true)}
	ints  = intsOf(0, 1, -1, 2, 3, -7, 15, 25, -250, 1234, 999_999, 1<<31, 3_037_000_500, 1<<53, 1<<53+1, -1<<53-1,
		1e18, 1<<60, math.MaxInt64, math.MinInt64, math.MinInt64+1)
	floats = &domain{typ: floatType, declared: "float", edges: valuesOf(0, math.Copysign(0, -1), 1, -1, 0.1, 0.5,
		-0.5, 2, 2.5, -0.125, 0.49999999999999994, 1.005, 2.675, 1234567890123.445, 1000, 1234.5, 709.8, 1e-5,
		1e15+0.5, 1e16, 1<<53, 1<<60, 1<<63, -1<<63, 1e22, 1e38, math.MaxFloat64, -math.MaxFloat64,
		math.SmallestNonzeroFloat64)}

	// These decimals lie on both sides of 18 digits, and at both ends of 38.
	prices    = decimalsOf(8, 2, "1", "0.1", "0.5", "2.5", "0.25", "12.35", "1500", "1234.5")
	amounts   = decimalsOf(18, 4, "1", "0.125", "3", "2.345", "0.0005", "99.995", "1234567890123.4567")
	fractions = decimalsOf(38, 18, "1", "0.1", "0.5", "3", "9.223372036854775808", "9007199254740993", "5e19")
	wholes    = decimalsOf(38, 0, "2", "15", "9007199254740993", "9223372036854775808", "18446744073709551616", "5e37")

	numbers      = []*domain{ints, floats, prices, amounts, fractions, wholes}
	mixedNumbers = [][2]*domain{
		{ints, floats}, {floats, prices}, {fractions, floats}, {prices, ints}, {ints, fractions},
		{amounts, prices}, {fractions, amounts}, {wholes, prices}, {fractions, wholes},
	}

	texts = textsOf("", " ", "a", "A", "ab", "aaa", "a-b-c", "-a--", "  two  words\t", "\u00a0é\u2003", "ada LOVELACE",
		"o'neil mc-coy 3rd", "Straße", "ǆ İı ſ", "ΟΔΟΣ", "日本語", "e\u0301", "a😀b", "+1 (555) 0100",
		"٣4", "94107", "two\nlines", "\r\x00\x1f\x7f\u2028", `<a href="x">&'\`, "a b&c=d/e~f*%", "$1",
		strings.Repeat("long, ", 30))
	parts = textsOf("", "a", "aa", "-", " ", "é", "本", "😀b", "ab")
	blobs = &domain{typ: bytesType, declared: "bytes", edges: valuesOf[blob]("", "\x00", "\x00\x00", "\x00\xff", "\xff",
		"a", "é", "\xc3", "\xed\xa0\x80", `\x41`, "\",\n", "0123456789abcdef\x00\x01")}
	// lengths also serve as positions.
	lengths = intsOf(0, 1, 2, 3, 5, 40, -1, -2, -5, -40, 1<<32+1, math.MaxInt64, math.MinInt64).drawnAs(smallInt)
)

func smallInt(s scope, depth int) expr {
	if s.chance(35) {
		return s.constant(intKind)
	}
	return arithmetic(s.safe(intKind, depth), "%", s.constant(intKind))
}

// types has a domain for each type, and for each way in which a decimal may be held.
func (l *library) types() []*domain {
	return slices.Concat(numbers, []*domain{texts, blobs, bools, l.dates, l.instants})
}
