package proof

import (
	"fmt"
	"math/big"
	"slices"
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
		if v := x.eval(r); !failed(v) {
			return v
		}
		return nil
	}}
}

// scope draws expressions over some fields.
type scope struct {
	dice
	*library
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
	case bytesKind:
		v, format = pick(s.dice, blobs.edges...), "bytes(%q)"
	case timestampKind:
		v, format = pick(s.dice, s.changes...), "timestamp(%q)"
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

// operation applies one operator or function, which may fail, to operands that cannot.
func (s scope) operation(k kind, depth int) expr {
	switch n := s.IntN(12); {
	case n == 0:
		return choice(s.safe(boolKind, depth), s.operand(k, depth), s.operand(k, depth))
	case n == 1:
		return coalesce(s.safe(k, depth), s.operand(k, depth))
	case n == 2:
		return extreme(pick(s.dice, "least", "greatest"), s.safe(k, depth), s.operand(k, depth))
	case n < 7:
		return s.call(k, depth)
	}
	switch k {
	case intKind:
		return arithmetic(s.safe(k, depth), pick(s.dice, "+", "-", "*", "%", "%"), s.operand(k, depth))
	case floatKind:
		if s.chance(20) {
			return arithmetic(s.safe(intKind, depth), "/", s.operand(intKind, depth))
		}
		y := s.operand(pick(s.dice, k, intKind, decimalKind), depth)
		return arithmetic(s.safe(k, depth), pick(s.dice, "+", "-", "*", "/"), y)
	case decimalKind:
		y := s.operand(pick(s.dice, k, intKind), depth)
		x := arithmetic(s.safe(k, depth), pick(s.dice, "+", "-", "*", "/", "%"), y)
		if x.scale > 6 {
			return rounded("round", try(x), s.IntN(4))
		}
		return x
	case boolKind:
		return s.condition(depth)
	}
	return s.call(k, depth)
}

// call draws one of the library's functions.
func (s scope) call(result kind, depth int) expr {
	f := pick(s.dice, pick(s.dice, s.byResult[result]...)...)
	args := make([]expr, len(f.params))
	for i, param := range f.params {
		switch {
		case param.draw != nil:
			args[i] = param.draw(s, depth)
		case i == 0:
			args[i] = s.safe(param.kind, depth)
		default:
			args[i] = s.operand(param.kind, depth)
		}
	}
	return f.call(args...)
}

func (s scope) condition(depth int) expr {
	k := s.anyKind()
	x := s.safe(k, depth)
	switch n := s.IntN(8); {
	case n == 0:
		return isPresent(x)
	case k == boolKind && n < 4:
		return not(x)
	case k == boolKind:
		return logic(pick(s.dice, "and", "or"), x, s.safe(k, depth))
	case n == 1:
		return among(x, s.constant(k), s.constant(k))
	case n == 2:
		return between(x, s.operand(k, depth), s.operand(k, depth))
	}
	return comparison(x, pick(s.dice, comparisons...), s.operand(k, depth))
}
