package proof

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

type kind int

const (
	intKind kind = iota
	floatKind
	decimalKind
	stringKind
	boolKind
	dateKind
	timestampKind
	bytesKind
	kinds
)

// typ leaves out a decimal's precision, which no result may depend on.
type typ struct {
	kind  kind
	scale int
}

var (
	intType       = typ{kind: intKind}
	floatType     = typ{kind: floatKind}
	stringType    = typ{kind: stringKind}
	boolType      = typ{kind: boolKind}
	dateType      = typ{kind: dateKind}
	timestampType = typ{kind: timestampKind}
	bytesType     = typ{kind: bytesKind}
)

func decimalType(scale int) typ { return typ{decimalKind, scale} }

type field struct {
	name string
	typ
}

// value is nil, an int64, a float64, a *big.Rat, a string, a bool, a time.Time for a date, an instant, a blob, a rough
// or a fault.
type value any

type blob string

// rough is a float whose last bits depend on the method of working it out. Runs must still agree on them.
type rough struct{ near, slack float64 }

func (t typ) spell(v value) string {
	switch v := v.(type) {
	case nil:
		return ""
	case float64:
		return spellFloat(v)
	case *big.Rat:
		return v.FloatString(t.scale)
	case time.Time:
		return v.Format(time.DateOnly)
	case instant:
		return v.spell()
	case blob:
		return fmt.Sprintf(`\x%x`, string(v))
	}
	return fmt.Sprint(v)
}

func spellFloat(v float64) string {
	if size := math.Abs(v); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(v, 'e', -1, 64)
	}
	text := strconv.FormatFloat(v, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// compare orders two values that are not null.
func compare(a, b value) int {
	switch a := a.(type) {
	case string:
		return strings.Compare(a, b.(string))
	case blob:
		return cmp.Compare(a, b.(blob))
	case bool:
		return strings.Compare(strconv.FormatBool(a), strconv.FormatBool(b.(bool)))
	case time.Time:
		return a.Compare(b.(time.Time))
	case instant:
		return a.Compare(b.(instant).Time)
	case float64:
		if b, ok := b.(float64); ok {
			return cmp.Compare(a, b)
		}
		return -compare(b, a)
	case int64:
		switch b := b.(type) {
		case int64:
			return cmp.Compare(a, b)
		case float64: // beside an int, a float is its binary value
			return exact(a).Cmp(new(big.Rat).SetFloat64(b))
		}
	}
	return exact(a).Cmp(exact(b))
}

// identity returns a text that is the same for equal values only.
func identity(v value) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case string:
		return strconv.Quote(v)
	case *big.Rat:
		return v.RatString()
	case float64:
		if v == 0 {
			return "0.0"
		}
	}
	return typ{}.spell(v)
}

// exact takes a float for its shortest spelling.
func exact(v value) *big.Rat {
	switch v := v.(type) {
	case int64:
		return big.NewRat(v, 1)
	case float64:
		return rational(spellFloat(v))
	}
	return v.(*big.Rat)
}

func rational(text string) *big.Rat {
	x, ok := new(big.Rat).SetString(text)
	if !ok {
		panic("not a number: " + text)
	}
	return x
}

func toFloat(v value) float64 {
	f, ok := v.(float64)
	if !ok {
		f, _ = exact(v).Float64()
	}
	return f
}

func pow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// rounding says whether a number goes away from zero. Half compares the digits that it loses with a half.
type rounding func(sign, half int, odd bool) bool

func halfAway(_, half int, _ bool) bool   { return half >= 0 }
func halfEven(_, half int, odd bool) bool { return half > 0 || half == 0 && odd }
func downward(sign, _ int, _ bool) bool   { return sign < 0 }
func upward(sign, _ int, _ bool) bool     { return sign > 0 }
func towardZero(_, _ int, _ bool) bool    { return false }

// shifted multiplies by a power of ten.
func shifted(x *big.Rat, places int) *big.Rat {
	if places < 0 {
		return new(big.Rat).Quo(x, new(big.Rat).SetInt(pow10(-places)))
	}
	return new(big.Rat).Mul(x, new(big.Rat).SetInt(pow10(places)))
}

func roundTo(x *big.Rat, places int, away rounding) *big.Rat {
	x = shifted(x, places)
	whole, rest := new(big.Int).QuoRem(x.Num(), x.Denom(), new(big.Int))
	if rest.Sign() != 0 && away(x.Sign(), rest.Lsh(rest, 1).CmpAbs(x.Denom()), whole.Bit(0) == 1) {
		whole.Add(whole, big.NewInt(int64(x.Sign())))
	}
	return shifted(new(big.Rat).SetInt(whole), -places)
}

// fault is the result of an operation that makes its row an error. It lists the codes that the manual allows.
type fault string

const (
	overflow       fault = "OVERFLOW"
	outOfRange     fault = "OUT_OF_RANGE"
	tooLarge             = overflow + " " + outOfRange
	tooPrecise     fault = "TOO_PRECISE"
	tooLong        fault = "TOO_LONG"
	ambiguous      fault = "AMBIGUOUS"
	divisionByZero fault = "DIVISION_BY_ZERO"
	undefined      fault = "UNDEFINED"
	wrongFormat    fault = "WRONG_FORMAT"
	notInt         fault = "NOT_INT"
	notFloat       fault = "NOT_FLOAT"
	notDecimal     fault = "NOT_DECIMAL"
	notBool        fault = "NOT_BOOL"
	notDate        fault = "NOT_DATE"
	notTimestamp   fault = "NOT_TIMESTAMP"
	notBase64      fault = "NOT_BASE64"
	notBytes       fault = "NOT_BYTES"
	notUTF8        fault = "BAD_ENCODING"
)

func failed(v value) bool {
	_, ok := v.(fault)
	return ok
}

const maxDigits = 38

func hasDigits(x *big.Rat, whole int) bool {
	return new(big.Int).Quo(x.Num(), x.Denom()).CmpAbs(pow10(whole)) < 0
}

// fit gives an exact result its type.
func fit(x *big.Rat, t typ) value {
	switch {
	case t.kind == intKind && x.Num().IsInt64():
		return x.Num().Int64()
	case t.kind == intKind || !hasDigits(x, maxDigits-t.scale):
		return tooLarge
	}
	return x
}

func finite(x float64) value {
	switch {
	case math.IsInf(x, 0):
		return overflow
	case math.IsNaN(x):
		return undefined
	}
	return x
}
