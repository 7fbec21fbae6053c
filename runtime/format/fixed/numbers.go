package fixed

import (
	"math"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/internal/strips"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// respelled reads the numbers of a field that has an implied decimal mark, or declares its sign.
type respelled struct {
	// field reads them once the sign is in front and the mark is written.
	field   *cells.Field
	sign    spec.Sign
	implied int
	// Bare digits that come to less than limit give the value when they are multiplied by factor.
	limit, factor int64
	endings       *[256]ending
}

// respelledFields returns the fields without what applies only to the text as the file has it.
func respelledFields(options *spec.ReadFixed) []spec.Field {
	fields := slices.Clone(options.Fields)
	for i := range fields {
		if fields[i].NullIf = nil; options.Slots[i].Implied > 0 {
			fields[i].Marks = spec.Marks{Decimal: "."}
		}
	}
	return fields
}

// newRespelled returns nil for a field that is read as any format would.
func newRespelled(f *cells.Field, slot spec.Slot) *respelled {
	if slot.Implied == 0 && slot.Sign == "" {
		return nil
	}
	n := &respelled{field: f, sign: slot.Sign, implied: slot.Implied, endings: endingsOf(slot.Sign)}
	digits, missing := spec.MaxNarrowDigits, f.Type.Scale-slot.Implied
	if f.Type.Kind == spec.Decimal {
		digits = min(digits, f.Type.Precision)
	}
	// Without an implied mark, a whole number in a decimal says something of the file's conventions.
	if f.Type.Kind != spec.Float && missing >= 0 && missing <= digits && (slot.Implied > 0 || f.Type.Scale == 0) {
		n.limit, n.factor = int64(math.Pow10(digits-missing)), int64(math.Pow10(missing))
	}
	return n
}

// punches has the digit of each overpunch, plus punched, and plus punchedMinus if the number is negative.
var punches = func() (table [256]uint8) {
	for digit := range uint8(10) {
		table["{ABCDEFGHI"[digit]], table['0'+digit] = digit|punched, digit|punched
		// The small letters are what COBOL writes on systems that use ASCII.
		table["}JKLMNOPQR"[digit]], table['p'+digit] = digit|punched|punchedMinus, digit|punched|punchedMinus
	}
	return table
}()

const punched, punchedMinus = 0x10, 0x20

// peel takes the sign off a text that is not empty. Punch is the entry of its overpunch, or else only has the sign.
func (n *respelled) peel(text string) (rest string, punch uint8) {
	first, last := text[0], text[len(text)-1]
	switch n.sign {
	case spec.Overpunch:
		return text[:len(text)-1], punches[last]
	case spec.LeadingOverpunch:
		return text[1:], punches[first]
	case spec.TrailingSign:
		return text[:len(text)-int(signs[last]&1)], signs[last] & punchedMinus
	default:
		return text[signs[first]&1:], signs[first] & punchedMinus
	}
}

// signs has the size of a sign in its lowest bit. A table spares a branch that could not be foreseen.
var signs = [256]uint8{'+': 1, '-': 1 | punchedMinus}

func (n *respelled) isPunched() bool {
	return n.sign == spec.Overpunch || n.sign == spec.LeadingOverpunch
}

// ending is what the last byte of a number does to the digits before it.
type ending struct {
	// The number is those digits times shift, plus digit. Both are 0 if the byte cannot end one.
	shift, digit int8
}

// endingsOf returns those of a field whose sign is at the end, and else nil.
func endingsOf(sign spec.Sign) *[256]ending {
	if sign != spec.TrailingSign && sign != spec.Overpunch {
		return nil
	}
	var endings [256]ending
	for c, punch := range punches {
		if isDigit := byte(c)-'0' <= 9; isDigit || punch != 0 && sign == spec.Overpunch {
			unit := 1 - int8(punch&punchedMinus>>4)
			endings[c] = ending{10 * unit, int8(punch&0xF) * unit}
		}
	}
	if sign == spec.TrailingSign {
		endings['+'].shift, endings['-'].shift = 1, -1
	}
	return &endings
}

// fill is readUsual for all the rows of a batch that start with a digit. It returns a bit for each that it has read.
func (n *respelled) fill(text []byte, pairs *strips.Pairs, rows int, into *format.Column) (read uint64) {
	var beyond uint64
	if limit, factor := n.limit, n.factor; n.endings == nil {
		read = pairs.ReadDigits(text, rows, 0, &into.Ints)
		for i := rows - 1; i >= 0; i-- {
			v := into.Ints[i&63]
			into.Ints[i&63], beyond = v*factor, 2*beyond+uint64(limit-1-v)>>63
		}
	} else {
		read = pairs.ReadDigits(text, rows, 1, &into.Ints)
		for s, i := strips.New(text, pairs[:]), rows-1; i >= 0; i-- {
			cell := s.Text(uint32(2 * i))
			end := n.endings[strips.ByteOf(cell, len(cell)-1)]
			v, shift := into.Ints[i&63]*int64(end.shift)+int64(end.digit), int64(end.shift)
			into.Ints[i&63], beyond = v*factor, 2*beyond+uint64((limit-1-v)|(limit-1+v)|(shift*shift-1))>>63
		}
	}
	for i := 0; into.Kind == format.Wide && i < rows; i++ {
		into.Wides[i] = value.Widen(into.Ints[i])
	}
	return read &^ beyond
}

// readUsual notes no fault. It reports whether it has read a text that is not empty, and may spoil the place if not.
func (n *respelled) readUsual(text string, col *strips.Column, into *format.Column, at int) bool {
	rest, punch := n.peel(text)
	if rest == "" || rest[0]-'0' > 9 || len(rest) >= spec.MaxNarrowDigits || !col.Direct {
		return false
	}
	v, ok := value.FastInt(rest)
	switch {
	case n.sign == spec.Overpunch:
		v, ok = 10*v+int64(punch&0xF), ok && punch != 0
	case n.sign == spec.LeadingOverpunch:
		v, ok = v+int64(punch&0xF)*int64(math.Pow10(len(rest))), ok && punch != 0
	case n.implied == 0 && into.Kind == format.Decimal && n.limit == 0:
		ok = col.ReadUsual(rest, col.Point, col.Unseen, into, at)
		into.Ints[at] *= 1 - int64(punch&punchedMinus>>4)
		return ok
	}
	ok = ok && v < n.limit
	v *= n.factor * (1 - int64(punch&punchedMinus>>4))
	if into.Kind == format.Wide {
		into.Wides[at&63] = value.Widen(v)
	} else {
		into.Ints[at&63] = v
	}
	return ok
}

// appendSpelled appends a text that is not empty with its sign in front and its decimal mark, or says why it cannot.
func (n *respelled) appendSpelled(dst []byte, text string) (_ []byte, problem string) {
	rest, punch := n.peel(text)
	if punch&punchedMinus != 0 {
		dst = append(dst, '-')
	}
	start, digit := len(dst), '0'+punch&0xF
	switch {
	case !n.isPunched():
		dst = append(dst, strings.Trim(rest, " ")...)
	case punch == 0:
		return dst, "has neither a digit nor an overpunch in the place of its sign"
	case n.sign == spec.Overpunch:
		dst = append(append(dst, rest...), digit)
	default:
		dst = append(append(dst, digit), rest...)
	}
	switch body := value.View(dst[start:]); {
	case body == "" || strings.ContainsAny(body, "+-()") || value.Trim(body) != body:
		return dst, "is not a number with its sign in the declared place; check sign"
	case n.implied == 0:
		return dst, ""
	case strings.ContainsAny(body, ".,"):
		return dst, "has a mark of its own, though the field's is implied; if the file writes it, remove implied"
	case strings.Trim(body, "0123456789") != "":
		return dst, "is not made of digits; if a letter holds its sign, set sign: overpunch"
	}
	for len(dst)-start <= n.implied {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-n.implied, '.'), ""
}

var notNumber = map[spec.Kind]value.Fault{
	spec.Int: value.NotInt, spec.Float: value.NotFloat, spec.Decimal: value.NotDecimal,
}

// readValue reads a trimmed text of any type but a string, and notes its fault.
func (c *cursor) readValue(col *column, text string, into *format.Column, at int) {
	n := col.respelled
	if n == nil || text == "" || slices.Contains(col.NullIf, text) {
		col.Read(c.block, cells.Cell{Text: text}, into, at)
		return
	}
	var problem string
	if c.scratch, problem = n.appendSpelled(c.scratch[:0], text); problem != "" {
		c.block.Fault(col.Name, notNumber[col.Type.Kind].Code(), text, problem)
		into.Clear(at)
		return
	}
	n.field.Read(c.block, cells.Cell{Text: c.block.Text.Copy(c.scratch)}, into, at)
}
