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

// layout says how the slots of a page lead to its values.
type layout uint8

const (
	// Some slots may be null.
	sparse layout = iota
	// None is.
	full
	// None is, and they are consecutive.
	inOrder
)

// gather puts the values of some slots in a column, from a place on, and returns a bit for each that is null.
func (d *direct) gather(into *format.Column, at int, slots []int32, how layout) (nulls uint64) {
	switch into.Kind {
	case format.String, format.Bytes:
		return gather(into.Texts[at:], d.texts, slots, how)
	case format.Float:
		return gather(into.Floats[at:], d.floats, slots, how)
	case format.Wide:
		return gather(into.Wides[at:], d.wides, slots, how)
	}
	nulls = gather(into.Ints[at:], d.ints, slots, how)
	if into.Kind == format.Bool {
		for i := at; i < at+len(slots); i++ {
			into.Bools[i] = into.Ints[i] != 0
		}
	}
	return nulls
}

func gather[T any](into, values []T, slots []int32, how layout) (nulls uint64) {
	into = into[:len(slots)]
	switch how {
	case inOrder:
		copy(into, values[slots[0]:])
		return 0
	case full:
		for ; len(slots) >= 8 && len(into) >= 8; into, slots = into[8:], slots[8:] {
			into[0], into[1], into[2], into[3] = values[slots[0]], values[slots[1]], values[slots[2]], values[slots[3]]
			into[4], into[5], into[6], into[7] = values[slots[4]], values[slots[5]], values[slots[6]], values[slots[7]]
		}
	}
	if len(values) == 0 {
		clear(into)
		return 1<<len(slots) - 1
	}
	// Nulls come at random, so there is no branch on them here: each takes the first value, until it is cleared below.
	for i, slot := range slots {
		into[i] = values[max(slot, 0)]
		nulls |= uint64(uint32(slot)>>31) << (i & 63)
	}
	for rest := nulls; rest != 0; rest &= rest - 1 {
		into[bits.TrailingZeros64(rest)] = *new(T)
	}
	return nulls
}

const secondsPerDay = 24 * 60 * 60

func within(values []int64, least, most int64) direct {
	for _, v := range values {
		if uint64(v-least) > uint64(most-least) {
			return direct{}
		}
	}
	return direct{ints: values}
}

func (p *page) convert() direct {
	b, field := p.binding, p.binding.field
	switch kind := field.Type.Kind; {
	case kind == spec.String && b.Meaning == pages.Text:
		untouched := field.NullIf == nil && (field.Trim == spec.TrimBare || field.Trim == spec.TrimNone)
		if untouched && (p.ASCII() || !slices.ContainsFunc(p.Texts, notUTF8)) {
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
		if !slices.ContainsFunc(p.Floats, notFinite) {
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

func notFinite(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }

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
