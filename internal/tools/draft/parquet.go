package draft

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/format/parquet"
	"github.com/sluice-etl/sluice/runtime/format/rowpath"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func (p *Pipeline) readParquet() error {
	var schemas [][]parquet.SampleColumn
	// A column that no field can hold in one file would fail the run, whatever it is in the others.
	omitted := map[string]bool{}
	for _, f := range p.source.files {
		columns, err := parquet.Sample(f.Input)
		if err != nil {
			return err
		}
		schemas = append(schemas, columns)
		for _, c := range columns {
			if c.Unreadable != "" && !omitted[keyOf(c.Name, true)] {
				p.check("column %q is left out: it is %s", c.Name, c.Unreadable)
				omitted[keyOf(c.Name, true)] = true
			}
		}
	}

	var tables []*table
	for _, columns := range schemas {
		tables = append(tables, tableOfSchema(columns, omitted))
	}
	t := p.joinTables(tables, false)
	var fields []field
	var local []string
	for _, c := range t.columns {
		f := fieldFor(c.stored)
		if p.AsText && f.Type.Kind != spec.Bytes {
			f = textField(remark{})
		}
		f.remark = f.and(remarkOn(c.stored))
		isLocal := slices.ContainsFunc(c.stored, func(s parquet.SampleColumn) bool { return s.Local })
		if isLocal && f.Type.Kind == spec.Timestamp {
			local = append(local, c.name)
		}
		fields = append(fields, f)
	}
	p.basis = "the schema of a sample"
	p.setZone(local)
	p.bindFields(t, fields, false)
	return nil
}

// remarkOn says how else a column could be read.
func remarkOn(stored []parquet.SampleColumn) remark {
	for _, c := range stored {
		if c.Nested != "" {
			rows := rowpath.Path{c.Name}.String()
			return note(oneLine(c.Nested + ", as JSON text; for a row for each element, set rows: " + quoted(rows)))
		}
	}
	if !slices.ContainsFunc(stored, func(c parquet.SampleColumn) bool { return !c.LikeText }) {
		return doubt("is binary, but looks like text; if it is, write string")
	}
	return remark{}
}

func tableOfSchema(columns []parquet.SampleColumn, omitted map[string]bool) *table {
	t, counts := &table{}, map[string]int{"": 1}
	for _, c := range columns {
		counts[c.Name]++
	}
	for i, c := range columns {
		if omitted[keyOf(c.Name, true)] {
			continue
		}
		next := column{name: c.Name, stored: []parquet.SampleColumn{c}}
		if counts[c.Name] > 1 {
			next.position = i + 1
		}
		t.columns = append(t.columns, next)
	}
	return t
}

// fieldFor returns a field that holds a column as each file has it.
func fieldFor(stored []parquet.SampleColumn) (f field) {
	f.Type = stored[0].Type
	for _, c := range stored[1:] {
		both, ok := holderOfBoth(f.Type, c.Type)
		if !ok {
			const words = "is %s in some files and %s in others; write the type that holds both"
			return textField(doubt(words, f.Type, c.Type))
		}
		f.Type = both
	}
	return f
}

// holderOfBoth reports false unless some type takes the values of two others as they are.
func holderOfBoth(a, b spec.Type) (spec.Type, bool) {
	switch {
	case a == b:
		return a, true
	case a.Kind == spec.Decimal && b.Kind == spec.Decimal:
		whole, scale := max(a.Precision-a.Scale, b.Precision-b.Scale), max(a.Scale, b.Scale)
		return spec.Type{Kind: spec.Decimal, Precision: whole + scale, Scale: scale}, whole+scale <= spec.MaxDigits
	}
	return spec.Type{}, false
}
