package proof

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// expr is an expression and its meaning.
type expr struct {
	text string
	typ
	eval func(row) value
}

func (f field) expr() expr {
	return expr{f.name, f.typ, func(r row) value { return r.cells[f.name] }}
}

// strict applies a function to arguments that are not null, and is null otherwise.
func strict(format string, t typ, apply func(v []value) value, args ...expr) expr {
	texts := make([]any, len(args))
	for i, arg := range args {
		texts[i] = arg.text
	}
	return expr{fmt.Sprintf(format, texts...), t, func(r row) value {
		values := make([]value, len(args))
		for i, arg := range args {
			if values[i] = arg.eval(r); values[i] == nil {
				return nil
			}
		}
		return apply(values)
	}}
}

func try(x expr) expr {
	return expr{"try(" + x.text + ")", x.typ, func(r row) value {
		if v := x.eval(r); v != (fault{}) {
			return v
		}
		return nil
	}}
}

// scope draws expressions over some fields.
type scope struct {
	dice
	fields []field
}

func ofKind(fields []field, wanted ...kind) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return !slices.Contains(wanted, f.kind) })
}

func (s scope) anyKind() kind { return kind(s.IntN(int(kinds))) }

func (s scope) constant(k kind) expr {
	t, n := typ{kind: k}, int64(1+s.IntN(9))
	var v value
	format := "%s"
	switch k {
	case intKind:
		v = n
	case floatKind:
		v, format = float64(n)/10, "float(%s)"
	case decimalKind:
		t.scale = 1 + s.IntN(3)
		v = new(big.Rat).SetFrac(big.NewInt(n*int64(1+s.IntN(99))), pow10(t.scale))
	case stringKind:
		v, format = pick(s.dice, words...), "%q"
	case boolKind:
		v = n%2 == 0
	default:
		v, format = firstDay.AddDate(0, 0, int(n)), "date(%q)"
	}
	return expr{fmt.Sprintf(format, t.spell(v)), t, func(row) value { return v }}
}

// safe returns an expression that cannot fail, and is no constant.
func (s scope) safe(k kind, depth int) expr {
	fields := ofKind(s.fields, k)
	switch {
	case depth > 0 && s.chance(60):
		return try(s.operation(k, depth-1))
	case len(fields) > 0:
		return pick(s.dice, fields...).expr()
	}
	x := pick(s.dice, s.fields...).expr()
	even := strict("(length(string(%s)) %% 2 == 0)", boolType, func(v []value) value { return utf8.RuneCountInString(x.spell(v[0]))%2 == 0 }, x)
	return choice(even, s.constant(k), s.constant(k))
}

func (s scope) operand(k kind, depth int) expr {
	if s.chance(35) {
		return s.constant(k)
	}
	return s.safe(k, depth)
}

// risky returns an expression that may fail, but only where the language says whether that part is evaluated.
func (s scope) risky(k kind, depth int) expr {
	switch n := s.IntN(10); {
	case n == 0 && depth > 0:
		return choice(s.risky(boolKind, depth-1), s.risky(k, depth-1), s.risky(k, depth-1))
	case n == 1 && depth > 0:
		return coalesce(s.safe(k, depth-1), s.risky(k, depth-1))
	case n < 5 && depth > 0 && k == boolKind:
		return logic(pick(s.dice, "and", "or"), s.safe(k, depth-1), s.risky(k, depth-1))
	}
	return s.operation(k, depth)
}

func wider(x, y expr) typ { return typ{x.kind, max(x.scale, y.scale)} }

func choice(condition, then, otherwise expr) expr {
	return expr{fmt.Sprintf("(%s ? %s : %s)", condition.text, then.text, otherwise.text), wider(then, otherwise), func(r row) value {
		switch v := condition.eval(r); v {
		case fault{}:
			return v
		case true:
			return then.eval(r)
		}
		return otherwise.eval(r)
	}}
}

func coalesce(x, y expr) expr {
	return expr{fmt.Sprintf("(%s ?? %s)", x.text, y.text), wider(x, y), func(r row) value {
		if v := x.eval(r); v != nil {
			return v
		}
		return y.eval(r)
	}}
}

func logic(operator string, x, y expr) expr {
	if x.text == y.text { // go vet would object to the generated code, and rightly
		return x
	}
	decisive := operator == "or"
	return expr{fmt.Sprintf("(%s %s %s)", x.text, operator, y.text), boolType, func(r row) value {
		left := x.eval(r)
		if left == decisive {
			return left
		}
		if right := y.eval(r); right != !decisive {
			return right
		}
		return left
	}}
}

func extreme(name string, x, y expr) expr {
	sign := map[string]int{"least": -1, "greatest": 1}[name]
	return expr{fmt.Sprintf("%s(%s, %s)", name, x.text, y.text), wider(x, y), func(r row) value {
		a, b := x.eval(r), y.eval(r)
		if a == nil || b != nil && compare(b, a) == sign {
			return b
		}
		return a
	}}
}

// operation applies one operator or function, which may fail, to operands that cannot.
func (s scope) operation(k kind, depth int) expr {
	switch s.IntN(12) {
	case 0:
		return choice(s.safe(boolKind, depth), s.operand(k, depth), s.operand(k, depth))
	case 1:
		return coalesce(s.safe(k, depth), s.operand(k, depth))
	case 2:
		return extreme(pick(s.dice, "least", "greatest"), s.safe(k, depth), s.operand(k, depth))
	}
	switch k {
	case intKind:
		return s.intOperation(depth)
	case floatKind:
		if s.chance(20) {
			return arithmetic(s.safe(intKind, depth), "/", s.operand(intKind, depth))
		}
		return arithmetic(s.safe(k, depth), pick(s.dice, "+", "-", "*", "/"), s.operand(pick(s.dice, k, intKind, decimalKind), depth))
	case decimalKind:
		x := arithmetic(s.safe(k, depth), pick(s.dice, "+", "-", "*", "/", "%"), s.operand(pick(s.dice, k, intKind), depth))
		if scale := s.IntN(4); x.scale > 6 || s.chance(20) {
			return strict("round(%s, "+strconv.Itoa(scale)+")", decimalType(scale), func(v []value) value { return roundTo(exact(v[0]), scale, false) }, try(x))
		}
		return x
	case stringKind:
		return s.stringOperation(depth)
	case boolKind:
		return s.condition(depth)
	}
	days := try(arithmetic(s.safe(intKind, depth), "%", s.constant(intKind)))
	return strict("add_days(%s, %s)", dateType, func(v []value) value { return v[0].(time.Time).AddDate(0, 0, int(v[1].(int64))) }, s.safe(k, depth), days)
}

func (s scope) intOperation(depth int) expr {
	switch s.IntN(6) {
	case 0:
		return strict("length(%s)", intType, func(v []value) value { return int64(utf8.RuneCountInString(v[0].(string))) }, s.safe(stringKind, depth))
	case 1:
		return strict("(%s - %s)", intType, func(v []value) value { return (v[0].(time.Time).Unix() - v[1].(time.Time).Unix()) / (24 * 60 * 60) },
			s.safe(dateKind, depth), s.operand(dateKind, depth))
	}
	return arithmetic(s.safe(intKind, depth), pick(s.dice, "+", "-", "*", "%", "%"), s.operand(intKind, depth))
}

func (s scope) stringOperation(depth int) expr {
	switch s.IntN(3) {
	case 0:
		x := s.safe(s.anyKind(), depth)
		return strict("string(%s)", stringType, func(v []value) value { return x.spell(v[0]) }, x)
	case 1:
		return strict("upper(%s)", stringType, func(v []value) value { return strings.ToUpper(v[0].(string)) }, s.safe(stringKind, depth))
	}
	return strict("(%s + %s)", stringType, func(v []value) value { return v[0].(string) + v[1].(string) }, s.safe(stringKind, depth), s.operand(stringKind, depth))
}

func (s scope) condition(depth int) expr {
	k := s.anyKind()
	x := s.safe(k, depth)
	switch n := s.IntN(8); {
	case n == 0:
		return expr{"(" + x.text + " != null)", boolType, func(r row) value { return x.eval(r) != nil }}
	case k == boolKind && n < 4:
		return strict("(not %s)", boolType, func(v []value) value { return v[0] == false }, x)
	case k == boolKind:
		return logic(pick(s.dice, "and", "or"), x, s.safe(k, depth))
	case n == 1 && (k == intKind || k == stringKind):
		return strict("(%s in [%s, %s])", boolType, func(v []value) value { return slices.Contains(v[1:], v[0]) }, x, s.constant(k), s.constant(k))
	}
	symbol := pick(s.dice, "<", "<=", ">", ">=", "==", "!=")
	return strict("(%s "+symbol+" %s)", boolType, func(v []value) value {
		order := compare(v[0], v[1])
		return map[string]bool{"<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0, "==": order == 0, "!=": order != 0}[symbol]
	}, x, s.operand(k, depth))
}

func arithmetic(x expr, symbol string, y expr) expr {
	t := wider(x, y)
	switch {
	case x.kind == floatKind, x.kind == intKind && symbol == "/":
		t = floatType
	case x.kind == decimalKind && symbol == "*":
		t.scale = x.scale + y.scale
	case x.kind == decimalKind && symbol == "/":
		t.scale = max(t.scale, 6)
	}
	return strict("(%s "+strings.ReplaceAll(symbol, "%", "%%")+" %s)", t, func(v []value) value {
		if t.kind == floatKind {
			a, b := toFloat(v[0]), toFloat(v[1])
			return finite(map[string]float64{"+": a + b, "-": a - b, "*": a * b, "/": a / b}[symbol])
		}
		a, b, result := exact(v[0]), exact(v[1]), new(big.Rat)
		switch {
		case symbol == "+":
			result.Add(a, b)
		case symbol == "-":
			result.Sub(a, b)
		case symbol == "*":
			result.Mul(a, b)
		case b.Sign() == 0:
			return fault{}
		case symbol == "/":
			result = roundTo(result.Quo(a, b), t.scale, true)
		default:
			result.Quo(a, b)
			result.SetInt(new(big.Int).Quo(result.Num(), result.Denom()))
			result.Sub(a, result.Mul(result, b))
		}
		return fit(result, t)
	}, x, y)
}
