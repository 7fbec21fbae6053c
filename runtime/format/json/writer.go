package json

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Writer is the [format.Writer] of a write_json step.
type Writer struct {
	*outputs.Sink
	output spec.Output
	step   int
	layout layout
	fields []cells.Field
}

// NewWriter returns the target of a step. A nil zone is UTC. It touches nothing until Open.
func NewWriter(run *engine.Run, step int, options spec.WriteJSON, zone *value.Zone) *Writer {
	w := &Writer{step: step, output: options.Output, fields: cells.Compile(options.Fields, spec.Marks{}, zone, false)}
	root, err := nest(options.Fields)
	if options.Array && options.Append {
		err = errors.New("an array cannot be appended to; set layout: lines")
	}
	if err != nil {
		run.Refuse(step, err)
		return w
	}
	file, before, after := outputs.Format{LineEnd: "\n", CheckOld: checkLines}, "", "\n"
	if options.Array {
		file, before, after = outputs.Format{Header: "[", Joint: len(","), Footer: "\n]\n"}, ",\n", ""
	}
	w.layout = newLayout(root, len(w.fields), before, after)
	w.Sink = outputs.NewSink(run, step, options.Output, file)
	return w
}

// checkLines keeps an append from spoiling an array, or a file of another kind.
func checkLines(start []byte) error {
	start = bytes.TrimSpace(start)
	if len(start) > 0 && start[0] != '{' {
		return errors.New("it is not JSON Lines in UTF-8; move the file away, or write to another")
	}
	return nil
}

// Attach implements [format.Writer].
func (w *Writer) Attach(b *engine.Block) *format.Output {
	e := &encoder{layout: w.layout, fields: w.fields, starts: make([]int, len(w.fields)+1)}
	out := format.NewOutput(b, w.step, w.output.Fields, len(w.output.Holes), e)
	b.OnReset(func() { e.unwritable = nil })
	b.OnCommit(w.step, func() error {
		if e.unwritable != nil {
			return fmt.Errorf("the field %q holds bytes that are not UTF-8 text, which JSON cannot hold",
				e.unwritable.Name)
		}
		return nil
	})
	e.out.Attach(w.Sink, b)
	return out
}

// encoder is the [format.Encoder] of a [Writer].
type encoder struct {
	out outputs.Buffer
	layout
	fields []cells.Field
	// starts holds where each field of the current row starts in the buffer.
	starts  []int
	scratch []byte
	// unwritable is a field that held something other than text in this block.
	unwritable *cells.Field
}

func (e *encoder) Encode(batch *format.Batch) {
	for at := range batch.Rows {
		e.out.Route(batch.Columns[len(e.fields):], at)
		text := e.out.Bytes
		for k := range e.fields {
			e.starts[k] = len(text)
			text = e.appendValue(append(text, e.leads[k]...), &e.fields[k], &batch.Columns[k], at)
		}
		e.out.Bytes = text
		e.endRow()
	}
}

func (e *encoder) appendValue(dst []byte, f *cells.Field, values *format.Column, at int) []byte {
	switch kind := values.Kind; {
	case values.Null(at):
		return append(dst, "null"...)
	case kind == format.String:
		dst, valid := appendString(dst, values.Texts[at])
		if !valid {
			e.unwritable = f
		}
		return dst
	case f.Format != "" || kind == format.Bytes:
		e.scratch = f.Append(e.scratch[:0], values, at)
		dst, _ = appendString(dst, value.View(e.scratch))
		return dst
	case kind == format.Date:
		return append(value.AppendDate(append(dst, '"'), values.Ints[at]), '"')
	case kind == format.Timestamp:
		return append(value.AppendRFC3339(append(dst, '"'), values.Ints[at], f.Zone), '"')
	}
	return f.AppendPlain(dst, values, at)
}

func (e *encoder) endRow() {
	if e.order != nil {
		e.starts[len(e.fields)] = len(e.out.Bytes)
		row := e.scratch[:0]
		for _, k := range e.order {
			row = append(row, e.out.Bytes[e.starts[k]:e.starts[k+1]]...)
		}
		copy(e.out.Bytes[e.starts[0]:], row)
		e.scratch = row
	}
	e.out.Bytes = append(e.out.Bytes, e.tail...)
	e.out.Rows++
}

// appendString appends a text in quotes, and reports whether it was valid UTF-8.
func appendString(dst []byte, text string) (_ []byte, valid bool) {
	at := len(dst) + 1
	dst = append(append(append(dst, '"'), text...), "\"       "...)
	// The copy is checked a word at a time, up to the closing quote. Most texts need nothing more.
	end := at + len(text)
	if plainEnd(value.View(dst[:end+1]), at) == end {
		return dst[:end+1], true
	}

	dst = dst[:at]
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if letter := strings.IndexByte(escapedBytes, c); letter >= 0 {
			dst = append(dst, '\\', escapeLetters[letter])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		}
	}
	return append(dst, '"'), utf8.ValidString(text)
}
