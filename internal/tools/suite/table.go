package suite

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// table holds rows of a test, once any file has been read.
type table struct {
	// file is where the rows are written.
	file   string
	fields []spec.Field
	rows   []Row
	// header is that of a CSV file, and columns the place of each field in it.
	header  []string
	columns []int
	// isCSV says that the table cannot tell a null from an empty string.
	isCSV bool
}

// load reads the rows. Path resolves the name of a file.
func (r Rows) load(path func(string) string) (*table, error) {
	switch {
	case r.File != "":
		text, err := os.ReadFile(path(r.File))
		if err != nil {
			return nil, err
		}
		return r.parseCSV(path(r.File), text)
	case r.Text != nil:
		return r.parseCSV("text", []byte(*r.Text))
	}
	return &table{file: r.Pos.Source.Name, fields: r.Fields, rows: slices.Clone(r.Inline)}, nil
}

func (r Rows) parseCSV(name string, text []byte) (*table, error) {
	if !utf8.Valid(text) {
		return nil, fmt.Errorf("%s is not UTF-8; save it as that", name)
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	t, err := r.readCSV(name, text, false)
	if errors.Is(err, csv.ErrBareQuote) { // as in 12" pipe
		return r.readCSV(name, text, true)
	}
	return t, err
}

func (r Rows) readCSV(name string, text []byte, lazyQuotes bool) (*table, error) {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.FieldsPerRecord, reader.LazyQuotes = -1, lazyQuotes
	t := &table{file: name, isCSV: true}
	if !r.NoHeader {
		var err error
		if t.header, err = reader.Read(); errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("%s is empty; give it a header", name)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if err := t.bind(r); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	needed := slices.Max(append([]int{-1}, t.columns...)) + 1
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		line, _ := reader.FieldPos(0)
		if len(record) < needed || len(record) > max(needed, len(t.header)) && t.isBoundByName() {
			return nil, fmt.Errorf("%s:%d: the row has %d cells, not %d; a cell that holds a comma goes in quotes",
				name, line, len(record), max(needed, len(t.header)))
		}
		row := Row{Line: line, Cells: make([]*string, len(t.fields))}
		for i, column := range t.columns {
			if record[column] != "" {
				row.Cells[i] = &record[column]
			}
		}
		t.rows = append(t.rows, row)
	}
}

func (t *table) isBoundByName() bool {
	return t.header != nil && !slices.ContainsFunc(t.fields, func(f spec.Field) bool { return f.Position > 0 })
}

// bind finds the fields of a CSV file, and their columns.
func (t *table) bind(r Rows) error {
	t.fields = r.Fields
	switch {
	case t.fields != nil:
	case r.NoHeader:
		t.fields = r.Step
	default:
		for _, name := range t.header {
			at := IndexOf(r.Step, name)
			if at < 0 {
				return fmt.Errorf("the step has no field %q; %s", name, advise(name, Names(r.Step)))
			}
			if IndexOf(t.fields, name) >= 0 {
				return fmt.Errorf("the header has %q twice", name)
			}
			t.fields = append(t.fields, r.Step[at])
		}
	}
	column := -1
	for _, field := range t.fields {
		switch name := cmp.Or(field.Column, field.Name); {
		case field.Position > 0:
			column = field.Position - 1
		case r.NoHeader:
			column++
		default:
			column = slices.Index(t.header, name)
			if column < 0 {
				return fmt.Errorf("the header has no column %q; %s", name, advise(name, t.header))
			}
		}
		t.columns = append(t.columns, column)
	}
	return nil
}

func advise(name string, known []string) string {
	if near, ok := diag.Nearest(name, known); ok {
		return fmt.Sprintf("did you mean %q?", near)
	}
	if strings.ContainsAny(name+strings.Join(known, ""), ";\t|") {
		return "separate the columns with commas"
	}
	return "there are " + strings.Join(known, ", ")
}

// format writes rows, which have the table's fields, as the table's file.
func (t *table) format(rows [][]string, withHeader bool) []byte {
	width := max(len(t.header), slices.Max(append([]int{0}, t.columns...))+1)
	var out bytes.Buffer
	w := csv.NewWriter(&out)
	write := func(cells []string) {
		record := make([]string, width)
		for i, column := range t.columns {
			record[column] = cells[i]
		}
		if len(record) == 1 && record[0] == "" {
			w.Flush()
			out.WriteString("\"\"\n") // a blank line would be no row
			return
		}
		_ = w.Write(record) // a buffer takes anything
	}
	if withHeader {
		write(lists.Map(t.fields, func(f spec.Field) string { return cmp.Or(f.Column, f.Name) }))
	}
	for _, row := range rows {
		write(row)
	}
	w.Flush()
	return out.Bytes()
}

// IndexOf returns the place of a field, or -1.
func IndexOf(fields []spec.Field, name string) int {
	return slices.IndexFunc(fields, func(f spec.Field) bool { return f.Name == name })
}

// Names returns the names of some fields.
func Names(fields []spec.Field) []string {
	return lists.Map(fields, func(f spec.Field) string { return f.Name })
}
