package csv

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Writer is the [format.Writer] of a write_csv step. Without fields, it writes raw records.
type Writer struct {
	*outputs.Sink
	output spec.Output
	style  style
	step   int
}

// NewWriter returns the target of a step. A nil zone is UTC. It touches nothing until Open.
func NewWriter(run *engine.Run, step int, options spec.WriteCSV, zone *value.Zone, charsets Charsets) *Writer {
	w := &Writer{style: newStyle(options, zone), step: step, output: options.Output}
	layout := outputs.Format{BOM: options.BOM, LineEnd: w.style.lineEnd, SameHeader: w.style.sameHeader}
	layout.RowSize = w.style.rowSize
	if !options.NoHeader {
		layout.Header = w.style.header(options.Fields)
	}
	name := run.Params.Expand(options.Encoding)
	if declared := charsets.Find(run, step, name); declared != nil {
		layout.NewEncoder = func() func(dst, src []byte) ([]byte, error) { return newEncoder(declared, name) }
		// Plain UTF-16 leaves the byte order to the mark.
		layout.BOM = layout.BOM || strings.EqualFold(name, "utf-16") || strings.EqualFold(name, "utf16")
		if _, err := declared.NewEncoder().String(byteOrderMark); layout.BOM && err != nil {
			run.Refuse(step, fmt.Errorf("the encoding %s has no byte-order mark; remove bom, or write utf-8", name))
		}
	}
	w.Sink = outputs.NewSink(run, step, options.Output, layout)
	return w
}

// Attach implements [format.Writer].
func (w *Writer) Attach(b *engine.Block) *format.Output {
	if w.output.Fields == nil {
		return w.attachRecords(b)
	}
	e := &encoder{style: w.style}
	out := format.NewOutput(b, w.step, w.output.Fields, len(w.output.Holes), e)
	e.bind(b, &out.Batch)
	e.out.Attach(w.Sink, b)
	return out
}

// style is how the cells of a file are spelled.
type style struct {
	// The fast paths are only for a separator of one byte. Of a longer one, they know the first.
	separator, quote byte
	wholeSeparator   string
	// plain is set for each field whose values, unless they are strings, go out bare and in their default spelling.
	plain []bool
	// separators and quotes hold that character in each of their bytes.
	separators, quotes uint64
	// needsCare is not 0 for each byte that keeps a string from the fast path, if it is its first or last.
	needsCare [256]uint8

	fields         []cells.Field
	quoting        spec.Quoting
	lineEnd        string
	null, nullCell string
	escapeFormulas bool
	noHeader       bool
	// nullRowAt is where in a row of nulls its one pair of quotes goes: not in a string, if that can be helped.
	nullRowAt int
	// lookalikes, if set, picks out the rows that a reader would take for the top of the file.
	lookalikes *repeats
	// reviewUpTo is the size of the longest row that may need more than its line end.
	reviewUpTo int
}

// formulaStarts are the characters with which a spreadsheet starts a formula.
const formulaStarts = "=+-@\t\r"

// These hold every character of a value, other than a string, in its default spelling.
const (
	spellings     = "0123456789+-.: truefals"
	bytesSpelling = `\x0123456789abcdef`
)

func newStyle(options spec.WriteCSV, zone *value.Zone) style {
	s := style{
		wholeSeparator: cmp.Or(options.Separator, ","), quote: cmp.Or(options.Quote, '"'),
		fields:  cells.Compile(options.Fields, options.Marks, zone, false),
		quoting: options.Quoting, lineEnd: "\n", null: options.Null, nullCell: options.Null,
		escapeFormulas: options.EscapeFormulas, noHeader: options.NoHeader,
	}
	s.separator = s.wholeSeparator[0]
	long := len(s.wholeSeparator) > 1
	s.separators, s.quotes = uint64(s.separator)*ones, uint64(s.quote)*ones
	if options.CRLF {
		s.lineEnd = "\r\n"
	}
	if s.hasSpecial(s.null) || value.Trim(s.null) != s.null {
		s.nullCell = string(s.appendQuoted(nil, s.null))
	}
	for c := range s.needsCare {
		mayBeNull := s.null != "" && byte(c) == s.null[0]
		mayBeFormula := s.escapeFormulas && strings.IndexByte(formulaStarts, byte(c)) >= 0
		if c <= ' ' || c > '~' || mayBeNull || mayBeFormula || s.quoting != spec.QuoteNeeded || long {
			s.needsCare[c] = 1
		}
	}

	clashes := long || s.hasSpecial(spellings) || s.null != "" && strings.Trim(s.null, spellings) == ""
	for _, f := range options.Fields {
		plain := !clashes && s.quoting != spec.QuoteAll && f.Format == ""
		switch f.Type.Kind {
		case spec.Int:
			plain = plain && options.Marks.Grouping == ""
		case spec.Float, spec.Decimal:
			plain = plain && options.Marks.Grouping == "" && cmp.Or(options.Marks.Decimal, ".") == "."
		case spec.Bytes:
			plain = plain && !s.hasSpecial(bytesSpelling) && !strings.HasPrefix(s.null, `\x`)
		case spec.String, spec.Bool, spec.Date, spec.Timestamp:
		}
		s.plain = append(s.plain, plain)
	}

	typed := slices.IndexFunc(options.Fields, func(f spec.Field) bool { return f.Type.Kind != spec.String })
	s.nullRowAt = max(typed, 0) * len(s.wholeSeparator)
	if typed < 0 && options.Fields != nil && s.quoting == spec.QuoteNeeded && !s.noHeader {
		s.lookalikes = s.findLookalikes(options.Fields)
	}
	s.reviewUpTo = len(options.Fields)
	if long || s.lookalikes != nil {
		s.reviewUpTo = math.MaxInt
	}
	return s
}

func (s *style) dialect() scan.Dialect {
	return scan.Dialect{Separator: s.wholeSeparator, Quote: s.quote}
}

func (s *style) findLookalikes(fields []spec.Field) *repeats {
	header := s.header(fields)
	names := split(header, s.dialect())
	x := &repeats{dialect: s.dialect()}
	x.starts.add(strings.Split(inputs.RuleMarks, "")...)
	x.expect(inputs.NewHeader(inputs.Bind(fields, names), "", false), names, header)
	return x
}

func (s *style) header(fields []spec.Field) string {
	var line []byte
	for i, field := range fields {
		if i > 0 {
			line = append(line, s.wholeSeparator...)
		}
		if name := cmp.Or(field.Column, field.Name); s.quoting != spec.QuoteNeeded || s.needsQuotes(name) {
			line = s.appendQuoted(line, name)
		} else {
			line = append(line, name...)
		}
	}
	return string(line)
}

// sameHeader reports whether two lines name the same columns, however they are quoted.
func (s *style) sameHeader(a, b string) bool {
	names := split(a, s.dialect())
	return names != nil && slices.Equal(names, split(b, s.dialect()))
}

// rowSize returns the length of the first row that was written to a text.
func (s *style) rowSize(text []byte) int {
	quoted := false
	for i, c := range text {
		if c == s.quote {
			quoted = !quoted
		} else if c == '\n' && !quoted {
			return i + 1
		}
	}
	return len(text)
}

// hasSpecial reports whether a text would end its cell early, or open a quote.
func (s *style) hasSpecial(text string) bool {
	start := 0
	for start+8 <= len(text) && s.suspects(binary.LittleEndian.Uint64([]byte(text[start:start+8])))&highBits == 0 {
		start += 8
	}
	for i := start; i < len(text); i++ {
		c := text[i]
		if c == s.quote || c == '\n' || c == '\r' || c == s.separator && s.startsSeparator(text[i:]) {
			return true
		}
	}
	return false
}

// startsSeparator reports whether the rest of a cell starts with a separator, once the one after it is written.
func (s *style) startsSeparator(rest string) bool {
	lacking, short := strings.CutPrefix(s.wholeSeparator, rest)
	return strings.HasPrefix(rest, s.wholeSeparator) || short && strings.HasPrefix(s.wholeSeparator, lacking)
}

// needsQuotes reports whether a text would not be read back as itself without them.
func (s *style) needsQuotes(text string) bool {
	return text == "" || text == s.null || s.hasSpecial(text) || len(value.Trim(text)) != len(text) ||
		strings.HasPrefix(text, byteOrderMark) || strings.HasSuffix(text, endMark) || strings.HasSuffix(text, padding)
}

func (s *style) appendQuoted(dst []byte, text string) []byte {
	dst = append(dst, s.quote)
	for {
		end := strings.IndexByte(text, s.quote) + 1
		if end == 0 {
			return append(append(dst, text...), s.quote)
		}
		dst, text = append(append(dst, text[:end]...), s.quote), text[end:]
	}
}

// isFormula reports whether a spreadsheet would run a text.
func isFormula(text string) bool {
	if text == "" || strings.IndexByte(formulaStarts, text[0]) < 0 {
		return false
	}
	if text[0] != '-' && text[0] != '+' {
		return true
	}
	_, fault := value.ParseFloat(text, nil)
	return fault == value.NotFloat
}
