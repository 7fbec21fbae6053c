package suite

import (
	"cmp"
	"math"
	"math/big"
	"regexp"
	"slices"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// datum is a cell, read in its field's type.
type datum struct {
	// text is the default spelling, or what was written if that is malformed.
	text            string
	null, malformed bool
	// exact holds an int, a decimal, a date or a timestamp, and real a float or a decimal.
	exact value.Int128
	real  float64
	kind  spec.Kind
}

// codec reads and writes the cells of one field.
type codec struct {
	spec.Type
	zone    *value.Zone
	dates   *value.DateMask
	numbers *value.Notation
}

// newCodec takes a field whose format the compiler has checked.
func newCodec(f spec.Field, zone *value.Zone) codec {
	c := codec{Type: f.Type, zone: zone}
	switch {
	case f.Type.Kind == spec.Date || f.Type.Kind == spec.Timestamp:
		c.dates = value.MustDates(f.Format, f.Spelling)
	case f.Format != "" || f.Marks != spec.Marks{} || f.Spelling.ExtraDigits != spec.RejectDigits:
		c.numbers = value.MustNotation(f.Marks.Decimal, f.Marks.Grouping, f.Format, f.Spelling.ExtraDigits)
	}
	return c
}

func (c codec) read(cell *string) datum {
	if cell == nil || c.Kind != spec.String && value.Trim(*cell) == "" {
		return datum{null: true}
	}
	var (
		d     = datum{kind: c.Kind}
		whole int64
		truth bool
		fault value.Fault
	)
	switch c.Kind {
	case spec.String:
		d.text = *cell
		return d
	case spec.Bool:
		truth, fault = value.ParseBool(*cell)
		d.text = value.BoolText(truth)
	case spec.Bytes:
		d.text, fault = value.ParseBytes(new(value.Arena), *cell)
		d.text = string(value.AppendBytes(nil, d.text))
	case spec.Float:
		d.real, fault = value.ParseFloat(*cell, c.numbers)
	case spec.Decimal:
		d.exact, fault = value.ParseDecimal(*cell, c.numbers, spec.MaxDigits, c.Scale)
		d.real = value.WideToFloat(d.exact, c.Scale)
	case spec.Int:
		whole, fault = value.ParseInt(*cell, c.numbers)
	case spec.Date:
		whole, fault = value.ParseDate(*cell, c.dates)
	case spec.Timestamp:
		whole, fault = value.ParseTimestamp(*cell, c.dates, c.zone)
	}
	if fault != value.OK {
		// A decimal with more digits than its field may still be within a tolerance.
		d.real, fault = value.ParseFloat(*cell, c.numbers)
		if fault != value.OK {
			d.kind = ""
		}
		d.text, d.malformed = *cell, true
		return d
	}
	if whole != 0 {
		d.exact = value.Widen(whole)
	}
	d.text = codec{Type: c.Type, zone: c.zone}.write(d)
	return d
}

func (c codec) write(d datum) string {
	var a value.Arena
	whole := value.Narrow(d.exact)
	switch {
	case d.null || d.malformed:
	case c.Kind == spec.Date && c.dates != nil:
		return value.FormatDate(&a, whole, c.dates)
	case c.Kind == spec.Date:
		return string(value.AppendDate(nil, whole))
	case c.Kind == spec.Timestamp && c.dates != nil:
		return value.FormatTimestamp(&a, c.zone, whole, c.dates)
	case c.Kind == spec.Timestamp:
		return string(value.AppendTimestamp(nil, whole, c.zone))
	case c.Kind == spec.Float && c.numbers != nil:
		return value.FormatFloat(&a, d.real, c.numbers)
	case c.Kind == spec.Float:
		return string(value.AppendFloat(nil, d.real))
	case c.numbers != nil:
		return value.FormatWide(&a, d.exact, c.Scale, c.numbers)
	case c.Kind == spec.Int || c.Kind == spec.Decimal:
		return string(value.AppendWide(nil, d.exact, c.Scale))
	}
	return d.text
}

// convert reads a value of another type by its default spelling.
func (c codec) convert(d datum) datum {
	if d.null || d.malformed {
		return d
	}
	return c.read(&d.text)
}

// asInCSV drops what a file of rows does not keep: null as against empty text, and CRLF as against LF.
func (d datum) asInCSV() datum {
	if d.text == "" {
		return datum{null: true}
	}
	d.text = lineEnd.ReplaceAllString(d.text, "\n")
	return d
}

var lineEnd = regexp.MustCompile(`\r+\n`)

func (d datum) matches(other datum, tolerance float64) bool {
	if d.null == other.null && d.malformed == other.malformed && d.text == other.text {
		return true
	}
	isApproximate := d.kind == spec.Float || d.kind == spec.Decimal && tolerance != 0
	if d.kind != other.kind || !isApproximate {
		return false
	}
	// The slack is for the rounding of the subtraction itself: 1.1 is within 0.1 of 1.
	return math.Abs(d.minus(other)) <= tolerance*(1+1e-9)
}

// minus subtracts decimals exactly: past 15 digits, their floats are equal though they are whole units apart.
func (d datum) minus(other datum) float64 {
	if d.kind == spec.Decimal {
		a, isNumber := new(big.Rat).SetString(d.text)
		b, isOtherNumber := new(big.Rat).SetString(other.text)
		if isNumber && isOtherNumber {
			difference, _ := a.Sub(a, b).Float64()
			return difference
		}
	}
	return d.real - other.real
}

// compare orders values as a sort step does.
func (d datum) compare(other datum) int {
	switch {
	case d.null && other.null:
		return 0
	case d.null:
		return -1
	case other.null:
		return 1
	case d.kind == spec.Float || d.malformed || other.malformed:
		return cmp.Compare(d.real, other.real)
	}
	return cmp.Or(int(value.Compare128(d.exact, other.exact)), cmp.Compare(d.text, other.text))
}

// record is a row of values.
type record struct {
	values []datum
	// index is the place of a given row before it is sorted.
	index int
}

func (r record) matches(other record, tolerance float64) bool {
	return slices.EqualFunc(r.values, other.values, func(a, b datum) bool { return a.matches(b, tolerance) })
}

// compareBy orders rows by the values at some places.
func (r record) compareBy(other record, places []int) int {
	for _, at := range places {
		if order := r.values[at].compare(other.values[at]); order != 0 {
			return order
		}
	}
	return 0
}
