package proof

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
)

// aggregate is a call of an aggregate or a window function.
type aggregate struct {
	text string
	typ
	argument expr
	// fold takes the argument's values in the rows that the function covers.
	fold  func(values []value) value
	rough bool
	// frame returns those rows for the ith of a window's group. If it is nil, they are the whole group as it arrived.
	frame func(i, rows int) (from, to int)
}

var (
	aggregateNames = []string{
		"count()", "count", "count_if", "count_distinct", "sum", "sum", "avg", "min", "max", "first", "last", "first_row", "last_row",
		"median", "percentile", "stddev", "stddev_pop", "list", "list_distinct",
	}
	windowNames = []string{
		"row_number", "running_count", "running_sum", "running_avg", "running_min", "running_max", "running_last",
		"moving_sum", "moving_avg", "lag", "lead",
	}
)

func present(values []value) []value {
	return slices.DeleteFunc(slices.Clone(values), func(v value) bool { return v == nil })
}

func distinct(values []value) []value {
	seen := map[string]bool{}
	return slices.DeleteFunc(present(values), func(v value) bool {
		repeated := seen[identity(v)]
		seen[identity(v)] = true
		return repeated
	})
}

// ofPresent makes a function skip nulls, and give null if nothing is left.
func ofPresent(fold func([]value) value) func([]value) value {
	return func(values []value) value {
		if values = present(values); len(values) == 0 {
			return nil
		}
		return fold(values)
	}
}

func firstOf(values []value) value { return append(slices.Clip(values), nil)[0] }

func lastOf(values []value) value { return firstOf(values[max(len(values)-1, 0):]) }

func (s scope) argument(name string) expr {
	k := s.anyKind()
	switch name {
	case "count_if":
		k = boolKind
	case "sum", "avg", "median", "percentile", "stddev", "stddev_pop":
		k = pick(s.dice, intKind, floatKind, decimalKind)
	}
	if s.chance(25) {
		return s.risky(k, 1)
	}
	return s.safe(k, 0)
}

func (s scope) aggregate(name string) aggregate {
	x := s.argument(name)
	a := aggregate{text: name + "(" + x.text + ")", typ: x.typ, argument: x}
	quotient := floatType
	if x.kind == decimalKind {
		quotient = decimalType(max(x.scale, 6))
	}
	switch name {
	case "count()":
		a = aggregate{text: name, typ: intType, argument: s.constant(intKind), fold: func(v []value) value { return int64(len(v)) }}
	case "count":
		a.typ, a.fold = intType, func(v []value) value { return int64(len(present(v))) }
	case "count_if":
		a.typ, a.fold = intType, func(v []value) value {
			return int64(len(slices.DeleteFunc(present(v), func(v value) bool { return v == false })))
		}
	case "count_distinct":
		a.typ, a.fold = intType, func(v []value) value { return int64(len(distinct(v))) }
	case "sum":
		a.fold = ofPresent(func(v []value) value { return sum(v, x.typ) })
	case "avg":
		a.typ, a.fold = quotient, ofPresent(func(v []value) value { return mean(v, x.typ, quotient) })
	case "min":
		a.fold = ofPresent(func(v []value) value { return slices.MinFunc(v, compare) })
	case "max":
		a.fold = ofPresent(func(v []value) value { return slices.MaxFunc(v, compare) })
	case "first":
		a.fold = ofPresent(firstOf)
	case "last":
		a.fold = ofPresent(lastOf)
	case "first_row":
		a.fold = firstOf
	case "last_row":
		a.fold = lastOf
	case "median", "percentile":
		percent := 50
		if name == "percentile" {
			percent = pick(s.dice, 0, 10, 33, 99, 100)
			a.text = fmt.Sprintf("percentile(%s, %d)", x.text, percent)
		}
		a.typ, a.rough, a.fold = quotient, quotient == floatType, ofPresent(func(v []value) value { return percentile(v, percent, quotient) })
	case "stddev", "stddev_pop":
		a.typ, a.rough, a.fold = floatType, true, ofPresent(func(v []value) value { return deviation(v, name == "stddev") })
	default:
		a.typ, a.fold = stringType, ofPresent(func(v []value) value { return list(v, x.typ, name == "list_distinct") })
	}
	return a
}

func (s scope) windowFunction(name string) aggregate {
	size := 1 + s.IntN(4)
	var a aggregate
	switch kind, base, _ := strings.Cut(name, "_"); kind {
	case "row":
		a = s.aggregate("count()")
		a.text, a.frame = "row_number()", func(i, _ int) (int, int) { return 0, i + 1 }
		return a
	case "running":
		a = s.aggregate(base)
		a.text, a.frame = "running_"+a.text, func(i, _ int) (int, int) { return 0, i + 1 }
		return a
	case "moving":
		a = s.aggregate(base)
		a.frame = func(i, _ int) (int, int) { return max(i+1-size, 0), i + 1 }
	case "lag":
		a = s.aggregate("first_row")
		a.frame = func(i, _ int) (int, int) { return max(i-size, 0), max(i-size+1, 0) }
	default:
		a = s.aggregate("first_row")
		a.frame = func(i, rows int) (int, int) { return min(i+size, rows), min(i+size+1, rows) }
	}
	a.text = fmt.Sprintf("%s(%s, %d)", name, a.argument.text, size)
	return a
}

// inBounds gives up on a result that does not fit. Scripts cover those.
func inBounds(v value) value {
	if v == (fault{}) {
		panic(outOfBounds{})
	}
	return v
}

func sum(values []value, t typ) value {
	if t == floatType {
		total := 0.0
		for _, v := range values {
			total += v.(float64)
		}
		return inBounds(finite(total))
	}
	total, unit := new(big.Int), pow10(t.scale)
	for _, v := range values {
		units := new(big.Int).Mul(exact(v).Num(), unit)
		total.Add(total, units.Quo(units, exact(v).Denom()))
	}
	return inBounds(fit(new(big.Rat).SetFrac(total, unit), t))
}

func mean(values []value, of, result typ) value {
	if total := sum(values, of); result == floatType {
		return toFloat(total) / float64(len(values))
	}
	return roundTo(new(big.Rat).Quo(exact(sum(values, of)), big.NewRat(int64(len(values)), 1)), result.scale, true)
}

func percentile(values []value, percent int, result typ) value {
	slices.SortFunc(values, compare)
	rank := (len(values) - 1) * percent
	low, high := values[rank/100], values[min(rank/100+1, len(values)-1)]
	if result == floatType {
		a, b := toFloat(low), toFloat(high)
		return rough{a + (b-a)*float64(rank%100)/100, 1e-12 * (math.Abs(a) + math.Abs(b))}
	}
	x := new(big.Rat).Sub(exact(high), exact(low))
	x.Add(x.Mul(x, big.NewRat(int64(rank%100), 100)), exact(low))
	fit(new(big.Rat).Mul(x, big.NewRat(1000, 1)), result)
	return roundTo(x, result.scale, true)
}

func deviation(values []value, sample bool) value {
	n := float64(len(values))
	var mean, squares, largest float64
	for _, v := range values {
		mean, largest = mean+toFloat(v)/n, max(largest, math.Abs(toFloat(v)))
	}
	for _, v := range values {
		squares += (toFloat(v) - mean) * (toFloat(v) - mean)
	}
	if inBounds(finite(squares)); sample {
		n--
	}
	if n == 0 {
		return nil
	}
	return rough{math.Sqrt(squares / n), 1e-9 * largest}
}

func list(values []value, t typ, once bool) value {
	if once {
		values = distinct(values)
	}
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = t.spell(v)
	}
	text := strings.Join(texts, ", ")
	if len(text) > maxListLength {
		panic(outOfBounds{})
	}
	return text
}
