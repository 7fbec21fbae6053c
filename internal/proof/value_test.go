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
	kinds
)

// typ leaves out a decimal's precision, which no result may depend on.
type typ struct {
	kind  kind
	scale int
}

var (
	intType    = typ{kind: intKind}
	floatType  = typ{kind: floatKind}
	stringType = typ{kind: stringKind}
	boolType   = typ{kind: boolKind}
	dateType   = typ{kind: dateKind}
)

func decimalType(scale int) typ { return typ{decimalKind, scale} }

type field struct {
	name string
	typ
}

// value is nil, an int64, a float64, a *big.Rat, a string, a bool, a time.Time or a rough.
type value any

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

func csvCell(text string) string {
	if strings.ContainsAny(text, ",\"\n") || strings.TrimSpace(text) != text {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// compare orders two values that are not null.
func compare(a, b value) int {
	switch a := a.(type) {
	case string:
		return strings.Compare(a, b.(string))
	case bool:
		return strings.Compare(strconv.FormatBool(a), strconv.FormatBool(b.(bool)))
	case time.Time:
		return a.Compare(b.(time.Time))
	case float64:
		return cmp.Compare(a, b.(float64))
	case int64:
		if b, ok := b.(int64); ok {
			return cmp.Compare(a, b)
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

func exact(v value) *big.Rat {
	if n, ok := v.(int64); ok {
		return big.NewRat(n, 1)
	}
	return v.(*big.Rat)
}

func toFloat(v value) float64 {
	f, ok := v.(float64)
	if !ok {
		f, _ = exact(v).Float64()
	}
	return f
}

func pow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// roundTo rounds to a scale, with ties to the even digit or away from zero.
func roundTo(x *big.Rat, scale int, toEven bool) *big.Rat {
	whole, rest := new(big.Int).QuoRem(new(big.Int).Mul(x.Num(), pow10(scale)), x.Denom(), new(big.Int))
	if half := rest.Lsh(rest, 1).CmpAbs(x.Denom()); half > 0 || half == 0 && (!toEven || whole.Bit(0) == 1) {
		whole.Add(whole, big.NewInt(int64(x.Sign())))
	}
	return new(big.Rat).SetFrac(whole, pow10(scale))
}

// fault is the result of an operation that makes its row an error.
type fault struct{}

var tooManyDigits = new(big.Rat).SetInt(pow10(26))

// fit gives an exact result its type. The model stays clear of a decimal's 38 digits, since an operand can outgrow
// them where the result does not.
func fit(x *big.Rat, t typ) value {
	switch {
	case t.kind == intKind && x.Num().IsInt64():
		return x.Num().Int64()
	case t.kind == intKind:
		return fault{}
	case new(big.Rat).Abs(x).Cmp(tooManyDigits) >= 0:
		panic(outOfBounds{})
	}
	return x
}

func finite(x float64) value {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return fault{}
	}
	return x
}
