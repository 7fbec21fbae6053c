package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// direct holds all the values of a page as their field's type, in one of its slices. It is empty if any of them
// may be at fault or needs converting, and each is then formatted and parsed as text.
type direct struct {
	ints   []int64
	texts  []string
	floats []float64
	wides  []value.Int128
}

func (d *direct) len() int { return len(d.ints) + len(d.texts) + len(d.floats) + len(d.wides) }

// gather gives the present places of a column's first rows the values that some codes name, from the first value on. If
// there are no codes, it gives them the values in order.
func (d *direct) gather(into *format.Column, rows int, present uint64, first int, codes []int32) {
	switch into.Kind {
	case format.String, format.Bytes:
		gather(&into.Texts, rows, present, d.texts[first:], codes)
	case format.Float:
		gather(&into.Floats, rows, present, d.floats[first:], codes)
	case format.Wide:
		gather(&into.Wides, rows, present, d.wides[first:], codes)
	default:
		gather(&into.Ints, rows, present, d.ints[first:], codes)
	}
	if into.Kind == format.Bool {
		for i, v := range &into.Ints {
			into.Bools[i] = v != 0
		}
	}
}

// inOrder is the codes of values that have none.
var inOrder = func() (codes [format.BatchRows + vector.Lanes]int32) {
	for i := range codes {
		codes[i] = int32(i)
	}
	return codes
}()

func gather[T any](into *[format.BatchRows]T, rows int, present uint64, values []T, codes []int32) {
	if codes == nil && present == vector.Low(rows) {
		copy(into[:rows], values)
		return
	}
	if codes == nil {
		codes = inOrder[:]
	}
	vector.Gather(into, rows, present, values, codes[:bits.OnesCount64(present)])
}

// put gives one place of a column a value.
func (d *direct) put(into *format.Column, at, index int) {
	switch into.SetNull(at, false); into.Kind {
	case format.String, format.Bytes:
		into.Texts[at] = d.texts[index]
	case format.Float:
		into.Floats[at] = d.floats[index]
	case format.Wide:
		into.Wides[at] = d.wides[index]
	case format.Bool:
		into.Bools[at] = d.ints[index] != 0
	default:
		into.Ints[at] = d.ints[index]
	}
}

const secondsPerDay = 24 * 60 * 60

func within(values []int64, least, most int64) direct {
	if low, high := vector.Extremes(values); low < least || high > most {
		return direct{}
	}
	return direct{ints: values}
}

func (p *page) convert() direct {
	b, field := p.binding, p.binding.field
	switch kind := field.Type.Kind; {
	case kind == spec.String && b.Meaning == pages.Text:
		untouched := field.NullIf == nil && (field.Trim == spec.TrimBare || field.Trim == spec.TrimNone)
		if untouched && (p.ASCII || !slices.ContainsFunc(p.Texts, notUTF8)) {
			return direct{texts: p.Texts}
		}
	case b.holdsBytes():
		if field.NullIf == nil {
			return direct{texts: p.Texts}
		}
	case kind == spec.Bool && b.Meaning == pages.Bool && field.NullIf == nil:
		return direct{ints: p.Ints}
	case !field.Direct():
	case kind == spec.Int && b.Meaning == pages.Int:
		return direct{ints: p.Ints}
	case kind == spec.Int && b.Meaning == pages.Unsigned:
		return within(p.Ints, 0, math.MaxInt64)
	case kind == spec.Float && b.Meaning == pages.Float:
		if p.Finite() {
			return direct{floats: p.Floats}
		}
	case kind == spec.Decimal && (b.Meaning == pages.Decimal || b.Meaning == pages.Int):
		return p.decimals(field.Type)
	case kind == spec.Date && b.Meaning == pages.Date:
		return within(p.Ints, value.FirstDay, value.LastDay)
	case kind == spec.Timestamp && b.Meaning == pages.Timestamp && (!b.Local || field.Zone == nil):
		return p.timestamps()
	}
	return direct{}
}

// holdsBytes reports whether the stored values are the very bytes that the field wants.
func (b *binding) holdsBytes() bool { return b.Bare && b.field.Type.Kind == spec.Bytes }

func notUTF8(text string) bool { return !scan.ValidString(text) }

func (p *page) decimals(t spec.Type) direct {
	b, out := p.binding, &p.converted
	if b.Scale > t.Scale {
		return direct{}
	}
	if !b.Binary() && !t.Wide() && b.Scale == t.Scale {
		most := value.Narrow(value.Pow10(t.Precision)) - 1
		return within(p.Ints, -most, most)
	}
	out.ints, out.wides = out.ints[:0], out.wides[:0]
	for i := range uint(p.Len()) {
		v, fault := b.unscaled(&p.Values, i)
		if fault == value.OK && b.Scale < t.Scale {
			v, fault = value.ScaleUp(v, t.Scale-b.Scale)
		}
		if fault == value.OK {
			v, fault = value.FitDigits(v, t.Precision)
		}
		switch {
		case fault != value.OK:
			return direct{}
		case t.Wide():
			out.wides = append(out.wides, v)
		default:
			out.ints = append(out.ints, value.Narrow(v))
		}
	}
	return *out
}

// unscaled returns a stored decimal, if it has at most 38 digits.
func (b *binding) unscaled(stored *pages.Values, i uint) (value.Int128, value.Fault) {
	if !b.Binary() {
		return value.Widen(stored.Ints[i]), value.OK
	}
	text := stored.Texts[i]
	var bytes [16]byte
	if len(text) > len(bytes) {
		return value.Int128{}, value.OutOfRange
	}
	if text != "" && int8(text[0]) < 0 {
		binary.BigEndian.PutUint64(bytes[:8], math.MaxUint64)
		binary.BigEndian.PutUint64(bytes[8:], math.MaxUint64)
	}
	copy(bytes[len(bytes)-len(text):], text)
	v := value.Int128{Hi: int64(binary.BigEndian.Uint64(bytes[:8])), Lo: binary.BigEndian.Uint64(bytes[8:])}
	return value.FitDigits(v, spec.MaxDigits)
}

func (p *page) timestamps() direct {
	b, out := p.binding, &p.converted
	if b.Unit == time.Microsecond {
		return within(p.Ints, value.FirstMicro, value.LastMicro)
	}
	out.ints = out.ints[:0]
	for i := range uint(p.Len()) {
		seconds, nanos := b.instant(&p.Values, i)
		if nanos%1e3 != 0 || seconds < value.FirstMicro/1e6 || seconds > (value.LastMicro+1)/1e6 {
			return direct{}
		}
		out.ints = append(out.ints, seconds*1e6+nanos/1e3)
	}
	return within(out.ints, value.FirstMicro, value.LastMicro)
}

// instant returns a stored timestamp as [time.Unix] takes it.
func (b *binding) instant(stored *pages.Values, i uint) (seconds, nanos int64) {
	if b.Binary() {
		// INT96 is the nanoseconds since midnight, and then the Julian day.
		const julianEpoch = 2440588
		bytes := []byte(stored.Texts[i])
		day, nanos := int64(int32(binary.LittleEndian.Uint32(bytes[8:]))), int64(binary.LittleEndian.Uint64(bytes))
		return (day-julianEpoch)*secondsPerDay + nanos/1e9, nanos % 1e9
	}
	v, perSecond := stored.Ints[i], int64(time.Second/b.Unit)
	return v / perSecond, v % perSecond * int64(b.Unit)
}
