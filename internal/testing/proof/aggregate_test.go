package proof

import (
	"cmp"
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
	// frame returns those rows for the ith of a window's group. If it is nil, they are the whole group.
	frame func(i, rows int) (from, to int)
	// place, if set, gives all the results of a window's group. Tied says whether a row ties with the one before it.
	place func(rows int, tied func(i int) bool) []value
}

var (
	numericAggregates = []string{
		"sum", "avg", "median", "percentile", "percentile_exc", "percentile_disc", "stddev", "stddev_pop",
		"running_sum", "running_avg", "moving_sum", "moving_avg",
	}
	aggregateNames = []string{
		"count()", "count", "count_if", "count_distinct", "sum", "avg", "min", "max", "first", "last", "first_row",
		"last_row", "median", "percentile", "percentile_exc", "percentile_disc", "stddev", "stddev_pop", "list",
		"list_distinct", "list_sorted",
	}
	windowNames = []string{
		"row_number", "running_count()", "running_count", "running_sum", "running_avg", "running_min", "running_max",
		"running_last", "moving_sum", "moving_avg", "lag", "lead",
	}
)

// takes reports whether an aggregate or a window function takes a type.
func takes(name string, k kind) bool {
	if name == "count_if" {
		return k == boolKind
	}
	return !slices.Contains(numericAggregates, name) || k == intKind || k == floatKind || k == decimalKind
}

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

func (s scope) aggregate(name string) aggregate {
	k := s.anyKind()
	for !takes(name, k) {
		k = s.anyKind()
	}
	if s.chance(25) {
		return newAggregate(s.dice, name, s.risky(k, 1))
	}
	return newAggregate(s.dice, name, s.safe(k, 0))
}

// newAggregate draws the constants that follow the first argument.
func newAggregate(d dice, name string, x expr) aggregate {
	if slices.Contains(rankNames, name) {
		return newRank(d, name)
	}
	if slices.Contains(windowNames, name) {
		return newWindowFunction(d, name, x)
	}
	a := aggregate{text: name + "(" + x.text + ")", typ: x.typ, argument: x}
	quotient := floatType
	if x.kind == decimalKind {
		quotient = decimalType(max(x.scale, 6))
	}
	switch name {
	case "count()":
		a.text, a.argument = name, literal(intType, int64(1))
		a.typ, a.fold = intType, func(v []value) value { return int64(len(v)) }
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
		a.typ, a.fold = quotient, ofPresent(func(v []value) value { return mean(v, quotient) })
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
	case "median", "percentile", "percentile_exc", "percentile_disc":
		percent := "50"
		if name != "median" {
			percent = pick(d, "0", "10", "33.3", "75", "99", "100")
			a.text = fmt.Sprintf("%s(%s, %s)", name, x.text, percent)
		}
		if name != "percentile_disc" {
			a.typ, a.rough = quotient, quotient == floatType
		}
		a.fold = ofPresent(func(v []value) value { return percentile(name, v, rational(percent), quotient) })
	case "stddev", "stddev_pop":
		a.typ, a.rough = floatType, true
		a.fold = ofPresent(func(v []value) value { return deviation(v, name == "stddev") })
	default:
		separator := pick(d, ", ", ", ", "/", "")
		if separator != ", " {
			a.text = fmt.Sprintf("%s(%s, %q)", name, x.text, separator)
		}
		a.typ, a.fold = stringType, ofPresent(func(v []value) value { return list(name, v, x.typ, separator) })
	}
	return a
}

func newWindowFunction(d dice, name string, x expr) aggregate {
	size, soFar := 1+d.IntN(4), func(i, _ int) (int, int) { return 0, i + 1 }
	var a aggregate
	switch kind, base, _ := strings.Cut(name, "_"); kind {
	case "row":
		a = newAggregate(d, "count()", x)
		a.text, a.frame = "row_number()", soFar
		return a
	case "running":
		a = newAggregate(d, base, x)
		a.text, a.frame = "running_"+a.text, soFar
		return a
	case "moving":
		a = newAggregate(d, base, x)
		a.frame = func(i, _ int) (int, int) { return max(i+1-size, 0), i + 1 }
		if x.typ == floatType {
			a.fold = ofPresent(func(v []value) value { return movingFloat(v, base == "avg") })
		}
	case "lag":
		a = newAggregate(d, "first_row", x)
		a.frame = func(i, _ int) (int, int) { return max(i-size, 0), max(i-size+1, 0) }
	default:
		a = newAggregate(d, "first_row", x)
		a.frame = func(i, rows int) (int, int) { return min(i+size, rows), min(i+size+1, rows) }
	}
	a.text = fmt.Sprintf("%s(%s, %d)", name, x.text, size)
	if size == 1 && (name == "lag" || name == "lead") {
		a.text = callText(name, x)
	}
	return a
}

// over returns the results for each row of a window's group, given the arguments in the window's order.
func (a aggregate) over(values []value, tied func(i int) bool) []value {
	if a.place != nil {
		return a.place(len(values), tied)
	}
	if a.frame == nil {
		return slices.Repeat([]value{a.fold(values)}, len(values))
	}
	results, work := make([]value, len(values)), 0
	for i := range values {
		from, to := a.frame(i, len(values))
		work += to - from
		if work > maxWindowWork {
			panic(outOfBounds{})
		}
		results[i] = a.fold(values[from:to])
	}
	return results
}

// maxWindowWork bounds the model, which folds every frame from its start.
const maxWindowWork = 100_000

// total is exact for ints and decimals.
func total(values []value) value {
	if _, ok := values[0].(float64); ok {
		result := 0.0
		for _, v := range values {
			result += v.(float64)
		}
		return result
	}
	result := new(big.Rat)
	for _, v := range values {
		result.Add(result, exact(v))
	}
	return result
}

func sum(values []value, t typ) value {
	if t == floatType {
		return finite(toFloat(total(values)))
	}
	return fit(exact(total(values)), t)
}

// movingFloat rounds the sum once, where the other sums of floats round at each row.
func movingFloat(values []value, mean bool) value {
	total := new(big.Rat)
	for _, v := range values {
		total.Add(total, new(big.Rat).SetFloat64(v.(float64)))
	}
	if mean {
		return finite(toFloat(total) / float64(len(values)))
	}
	return finite(toFloat(total))
}

func mean(values []value, result typ) value {
	if result == floatType {
		return finite(toFloat(total(values)) / float64(len(values)))
	}
	quotient := exactArithmetic(exact(total(values)), "/", big.NewRat(int64(len(values)), 1))
	return fit(roundTo(quotient, result.scale, halfEven), result)
}

func percentile(name string, values []value, percent *big.Rat, result typ) value {
	sign := func(v value) float64 { return math.Copysign(1, toFloat(v)) } // minus zero ranks below zero
	slices.SortFunc(values, func(x, y value) int { return cmp.Or(compare(x, y), cmp.Compare(sign(x), sign(y))) })
	n, one := int64(len(values)), big.NewRat(1, 1)
	share := func(of int64) *big.Rat { return exactArithmetic(percent, "*", big.NewRat(of, 100)) }
	var rank *big.Rat
	switch name {
	case "percentile_disc":
		return values[max(roundTo(share(n), 0, upward).Num().Int64(), 1)-1]
	case "percentile_exc":
		rank = share(n + 1)
	default:
		rank = exactArithmetic(one, "+", share(n-1))
	}
	below := roundTo(rank, 0, downward).Num().Int64()
	low, high := exact(values[min(max(below, 1), n)-1]), exact(values[min(below+1, n)-1])
	beyond := exactArithmetic(exactArithmetic(high, "-", low), "*", exactArithmetic(rank, "%", one))
	x := exactArithmetic(low, "+", beyond)
	if result == floatType {
		largest := max(math.Abs(toFloat(low)), math.Abs(toFloat(high)))
		return rough{toFloat(x), max(2e-15*largest, math.SmallestNonzeroFloat64)}
	}
	return fit(roundTo(x, result.scale, halfEven), result)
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
	if sample {
		n--
	}
	switch {
	case n == 0:
		return nil
	case slices.IndexFunc(values, func(v value) bool { return compare(v, values[0]) != 0 }) < 0:
		return rough{}
	case math.IsInf(squares, 0):
		return overflow
	}
	return rough{math.Sqrt(squares / n), 1e-9 * largest}
}

func list(name string, values []value, t typ, separator string) value {
	if name != "list" {
		values = distinct(values)
	}
	if name == "list_sorted" {
		slices.SortFunc(values, compare)
	}
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = t.spell(v)
	}
	return strings.Join(texts, separator)
}
