package expr

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

var (
	plainTypes  = []string{"string", "int", "float", "bool", "date", "timestamp", "bytes"}
	decimalType = regexp.MustCompile(`^decimal\s*\(\s*(\d{1,9})\s*(?:,\s*(\d{1,9})\s*)?\)$`)
	// foreignTypes are the names that other tools use.
	foreignTypes = map[string]string{
		"text": "string", "varchar": "string", "str": "string", "integer": "int", "bigint": "int", "long": "int",
		"double": "float", "number": "float", "real": "float", "boolean": "bool", "datetime": "timestamp",
		"decimal": "decimal(12,2)", "numeric": "decimal(12,2)", "bignumber": "decimal(12,2)",
		"bytea": "bytes", "blob": "bytes", "binary": "bytes",
	}
)

// ParseType reads the name of a type.
func ParseType(name string) (spec.Type, error) {
	if slices.Contains(plainTypes, name) {
		return spec.Type{Kind: spec.Kind(name)}, nil
	}
	if m := decimalType.FindStringSubmatch(name); m != nil {
		precision, _ := strconv.Atoi(m[1])
		scale, _ := strconv.Atoi(m[2])
		return checkedDecimal(precision, scale)
	}
	fix := "the types are string, int, float, decimal(p,s), bool, date, timestamp and bytes"
	near, _ := diag.Nearest(name, plainTypes)
	if meant := cmp.Or(foreignTypes[strings.ToLower(name)], near); meant != "" {
		fix = fmt.Sprintf("did you mean %q?", meant)
	}
	return untyped, mistakef(fix, "%q is not a type", name)
}

func checkedDecimal(precision, scale int) (spec.Type, error) {
	if precision < 1 || precision > spec.MaxDigits || scale < 0 || scale > precision {
		const fix = "in decimal(p,s), p counts all digits, from 1 to 38, and s those of them after the point"
		return untyped, mistakef(fix, "decimal(%d,%d) is out of range", precision, scale)
	}
	return Decimal(precision, scale), nil
}

// Describe names a type with its article.
func Describe(t spec.Type) string {
	switch t {
	case untyped:
		return "null"
	case Int:
		return "an int"
	case Bytes:
		return "bytes"
	}
	return "a " + t.String()
}

// PointFormat is that of the values in a definition, where the decimal mark is always a point.
var PointFormat = Format{Marks: spec.Marks{Decimal: "."}}

// Constant reads a value that is written in the definition.
func (b *Builder) Constant(text string, t spec.Type) (*plan.Expr, error) {
	return b.ConstantIn(text, t, PointFormat)
}

// ConstantIn reads a value that is written in the definition in some format.
func (b *Builder) ConstantIn(text string, t spec.Type, format Format) (*plan.Expr, error) {
	dates, numbers, err := format.compile(t)
	if err != nil {
		return nil, err
	}
	e := &plan.Expr{Kind: plan.Const, Type: t, Value: text}
	var fault value.Fault
	switch t.Kind {
	case spec.Int:
		e.Value, fault = value.ParseInt(text, numbers)
	case spec.Float:
		e.Value, fault = value.ParseFloat(text, numbers)
	case spec.Decimal:
		var wide value.Int128
		wide, fault = value.ParseDecimal(text, numbers, t.Precision, t.Scale)
		e.Value = wide
		if !t.Wide() {
			e.Value = value.Narrow(wide)
		}
	case spec.Bool:
		e.Value, fault = value.ParseBool(text)
	case spec.Date:
		e.Value, fault = value.ParseDate(text, dates)
	case spec.Timestamp:
		e.Value, fault = value.ParseTimestamp(text, dates, b.Zone)
	case spec.Bytes:
		e.Value, fault = value.ParseBytes(new(value.Arena), text)
	}
	if fault != 0 {
		return nil, mistakef("write "+Describe(t)+", such as "+examples[t.Kind], "%q %s", text, fault.Problem())
	}
	return e, nil
}

var examples = map[spec.Kind]string{
	spec.Int: "42", spec.Float: "0.5", spec.Decimal: "1.5", spec.Bool: "true", spec.Date: "2024-01-31",
	spec.Timestamp: "2024-01-31 18:30:00", spec.Bytes: `\x00ff`,
}

// numberText formats a constant that is a number.
func (b *Builder) numberText(x *plan.Expr) string {
	if x.Type == Float {
		return string(value.AppendFloat(nil, x.Value.(float64)))
	}
	return string(value.AppendWide(nil, b.Widen(x).Value.(value.Int128), x.Type.Scale))
}

// Common returns the type in which values of two types meet, if there is one. [Builder.Lossless] takes them there.
func Common(x, y spec.Type) (spec.Type, bool) {
	return common(&plan.Expr{Kind: plan.Null, Type: x}, &plan.Expr{Kind: plan.Null, Type: y})
}

func common(x, y *plan.Expr) (spec.Type, bool) {
	switch {
	case x.Type == y.Type || y.Type == untyped:
		return x.Type, true
	case x.Type == untyped:
		return y.Type, true
	case exact(x.Type) && exact(y.Type):
		dx, dy := digitsOf(x), digitsOf(y)
		return Decimal(commonDigits(dx, dy), max(dx.Scale, dy.Scale)), true
	case Numeric(x.Type) && Numeric(y.Type):
		return Float, true
	case temporal(x.Type) && temporal(y.Type):
		return Timestamp, true
	}
	return untyped, false
}

// Unify gives values one type. Beside a date, a timestamp or bytes, a string constant is read as one.
func (b *Builder) Unify(xs ...*plan.Expr) ([]*plan.Expr, error) {
	xs = slices.Clone(xs)
	if at := slices.IndexFunc(xs, func(x *plan.Expr) bool { return temporal(x.Type) || x.Type == Bytes }); at >= 0 {
		for i, x := range xs {
			if x.Kind == plan.Const && x.Type == String {
				read, err := b.Constant(x.Value.(string), xs[at].Type)
				if err != nil {
					return nil, err
				}
				xs[i] = read
			}
		}
	}
	widest := xs[0]
	for _, x := range xs[1:] {
		t, ok := common(widest, x)
		if !ok {
			return nil, mistakef(mismatchAdvice(widest.Type, x.Type), "%s and %s have no type in common",
				Describe(widest.Type), Describe(x.Type))
		}
		widest = Null(t)
	}
	for i, x := range xs {
		xs[i] = b.Lossless(x, cmp.Or(widest.Type, String))
	}
	return xs, nil
}

func mismatchAdvice(x, y spec.Type) string {
	if x == String || y == String {
		return "convert one side, with string(x), int(x), decimal(x, 12, 2) or date(x); " +
			`text constants go in quotes, as in "10"`
	}
	return "convert one side, with string(x), int(x) or the like"
}

// Lossless is Coerce with a fault for a number that a float would round.
func (b *Builder) Lossless(x *plan.Expr, t spec.Type) *plan.Expr {
	if t != Float || !exact(x.Type) || x.Kind == plan.Null || digitsOf(x).Precision <= value.FloatDigits {
		return b.Coerce(x, t)
	}
	if x.Type == Int {
		return Blame(b.Call(value.IntAsFloat, t, x), x.Subject)
	}
	return Blame(b.Call(value.WideAsFloat, t, b.Widen(x), Labelled("scale", x.Type.Scale)), x.Subject)
}

// Coerce converts a value to a type that it has in common with another. For a float, it gives the nearest.
func (b *Builder) Coerce(x *plan.Expr, t spec.Type) *plan.Expr {
	converted, err := b.Convert(x, t, Format{})
	if err != nil {
		panic("expr: " + err.Error())
	}
	return converted
}

// Convert gives a value another type. A value that does not fit is a fault of its row.
func (b *Builder) Convert(x *plan.Expr, t spec.Type, format Format) (*plan.Expr, error) {
	if err := format.Check(FormattedType(x.Type, t), b.Zone); err != nil {
		return nil, err
	}
	if format.Mask != "" && x.Type != String && t != String && x.Type != untyped {
		return nil, mistakef("remove the format", "a format applies only to text, but this converts %s to %s",
			Describe(x.Type), Describe(t))
	}
	if format.ExtraDigits != spec.RejectDigits && Numeric(x.Type) && t.Kind == spec.Decimal {
		x, format.Marks = b.Text(x), spec.Marks{Decimal: "."}
	}
	if x.Kind == plan.Const && Numeric(x.Type) && Numeric(t) {
		if folded, err := b.Constant(b.numberText(x), t); err == nil {
			return folded, nil
		}
	}
	switch {
	case x.Type == t:
		return x, nil
	case x.Kind == plan.Null:
		return Null(t), nil
	case t == String:
		return b.format(x, format), nil
	case x.Type == String && x.Kind == plan.Const:
		return b.ConstantIn(x.Value.(string), t, format)
	}
	converted := b.convert(x, t, format)
	if converted == nil {
		return nil, mistakef("go through text, with string(x), or use a function such as unix_seconds(t)",
			"%s cannot be converted to %s", Describe(x.Type), Describe(t))
	}
	if x.Kind == plan.Ref {
		Blame(converted, x.Subject)
	}
	return converted, nil
}

// FormattedType returns the type that the format of a conversion is for: that of the side which is no string.
func FormattedType(from, to spec.Type) spec.Type {
	if to == String {
		return from
	}
	return to
}

func (b *Builder) convert(x *plan.Expr, t spec.Type, format Format) *plan.Expr {
	wide := Decimal(spec.MaxDigits, t.Scale)
	precision, scale := Labelled("precision", t.Precision), Labelled("scale", t.Scale)
	type pair [2]spec.Kind
	switch (pair{x.Type.Kind, t.Kind}) {
	case pair{spec.String, spec.Int}:
		return b.parseText(value.ParseInt, t, x, format)
	case pair{spec.String, spec.Float}:
		return b.parseText(value.ParseFloat, t, x, format)
	case pair{spec.String, spec.Decimal}:
		return b.Fit(b.parseText(value.ParseDecimal, wide, x, format, precision, scale), t)
	case pair{spec.String, spec.Bool}:
		return b.Call(value.ParseBool, t, x)
	case pair{spec.String, spec.Date}:
		return b.parseText(value.ParseDate, t, x, format)
	case pair{spec.String, spec.Timestamp}:
		return b.parseText(value.ParseTimestamp, t, x, format)
	case pair{spec.String, spec.Bytes}:
		return b.Call(value.ParseBytes, t, x)
	case pair{spec.Int, spec.Float}:
		return b.Call(value.IntToFloat, t, x)
	case pair{spec.Int, spec.Decimal}, pair{spec.Decimal, spec.Decimal}:
		return b.rescale(x, t)
	case pair{spec.Int, spec.Bool}:
		return b.Call(value.IntToBool, t, x)
	case pair{spec.Float, spec.Int}:
		return b.Call(value.FloatToInt, t, x)
	case pair{spec.Float, spec.Decimal}:
		return b.Fit(b.Call(value.FloatToWide, wide, x, precision, scale), t)
	case pair{spec.Decimal, spec.Int}:
		return b.Call(value.WideToInt, t, b.rescale(x, wide))
	case pair{spec.Decimal, spec.Float}:
		return b.Call(value.WideToFloat, t, b.Widen(x), Labelled("scale", x.Type.Scale))
	case pair{spec.Bool, spec.Int}:
		return b.Call(value.BoolToInt, t, x)
	case pair{spec.Date, spec.Timestamp}:
		return b.Call(value.DateToTimestamp, t, x)
	case pair{spec.Timestamp, spec.Date}:
		return b.Call(value.TimestampToDate, t, x)
	}
	return nil
}

// Text formats a value in the default way.
func (b *Builder) Text(x *plan.Expr) *plan.Expr { return b.Coerce(x, String) }

func (b *Builder) format(x *plan.Expr, format Format) *plan.Expr {
	args := []*plan.Expr{x}
	if x.Type.Kind == spec.Decimal {
		args = []*plan.Expr{b.Widen(x), Labelled("scale", x.Type.Scale)}
	}
	if how := b.formatArg(format, x.Type); how.Kind == plan.Shared {
		return b.Call(formatters[x.Type.Kind].masked, String, append(args, how)...)
	}
	return b.Call(formatters[x.Type.Kind].plain, String, args...)
}

var formatters = map[spec.Kind]struct{ plain, masked any }{
	spec.Int:       {value.IntText, value.FormatInt},
	spec.Float:     {value.FloatText, value.FormatFloat},
	spec.Decimal:   {value.WideText, value.FormatWide},
	spec.Bool:      {value.BoolText, nil},
	spec.Date:      {value.DateText, value.FormatDate},
	spec.Timestamp: {value.TimestampText, value.FormatTimestamp},
	spec.Bytes:     {value.BytesText, nil},
}
