package draft

import (
	"cmp"
	"slices"

	"github.com/sluice-etl/sluice/runtime/format/parquet"
	"github.com/sluice-etl/sluice/runtime/format/rowpath"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func (p *Pipeline) readParquet() error {
	schemas, err := p.parquetSchemas(nil)
	if err != nil {
		return err
	}
	schemas, path := p.enterLists(schemas)
	// A column that no field can hold in one file would fail the run, whatever it is in the others.
	omitted := map[string]bool{}
	for _, columns := range schemas {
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
	var names, local []string
	for _, c := range t.columns {
		names = append(names, c.name)
	}
	for i, c := range t.columns {
		t.columns[i].label = labelOf(path, names, c.name)
		f := fieldFor(c.stored)
		if p.AsText && f.Type.Kind != spec.Bytes {
			f = textField(remark{})
		}
		f.remark = f.and(remarkOn(path, c.stored))
		isLocal := slices.ContainsFunc(c.stored, func(s parquet.SampleColumn) bool { return s.Local })
		if isLocal && f.Type.Kind == spec.Timestamp {
			local = append(local, cmp.Or(t.columns[i].label, c.name))
		}
		fields = append(fields, f)
	}
	p.basis = "the schema of a sample"
	p.setZone(local)
	p.bindFields(t, fields, false)
	return nil
}

// parquetSchemas returns the columns that each file has under a path of rows.
func (p *Pipeline) parquetSchemas(path rowpath.Path) (schemas [][]parquet.SampleColumn, err error) {
	for _, f := range p.source.files {
		columns, err := parquet.Sample(f.Input, path)
		if err != nil {
			return nil, err
		}
		schemas = append(schemas, columns)
	}
	return schemas, nil
}

// enterLists goes into the largest list of structs, for as long as there is one that every file has.
func (p *Pipeline) enterLists(schemas [][]parquet.SampleColumn) (_ [][]parquet.SampleColumn, path rowpath.Path) {
	var why remark
	var anyEmpty bool
	for !p.AsText {
		name, list := largestList(schemas)
		inner := append(slices.Clip(path), name)
		if parsed, _ := rowpath.Parse(inner.String()); name == "" || !slices.Equal(parsed, inner) {
			break
		}
		entered, err := p.parquetSchemas(inner)
		isUnreachable := func(c parquet.SampleColumn) bool {
			_, err := inner.Column(c.Name)
			return err != nil
		}
		if err != nil || slices.ContainsFunc(slices.Concat(entered...), isUnreachable) {
			break
		}
		schemas, path, why, anyEmpty = entered, inner, oneRowEach(name, path), anyEmpty || list.AnyEmpty
	}
	p.setRows(path, why, anyEmpty)
	return schemas, path
}

// largestList returns no name unless some list of structs is in every file.
func largestList(schemas [][]parquet.SampleColumn) (name string, largest parquet.SampleList) {
	for _, candidate := range schemas[0] {
		isSame := func(c parquet.SampleColumn) bool {
			return c.Records != nil && keyOf(c.Name, true) == keyOf(candidate.Name, true)
		}
		var all parquet.SampleList
		files := 0
		for _, columns := range schemas {
			if at := slices.IndexFunc(columns, isSame); at >= 0 {
				list := columns[at].Records
				files, all.Size, all.AnyEmpty = files+1, all.Size+list.Size, all.AnyEmpty || list.AnyEmpty
			}
		}
		if files == len(schemas) && (name == "" || all.Size > largest.Size) {
			name, largest = candidate.Name, all
		}
	}
	return name, largest
}

// remarkOn says how else a column could be read.
func remarkOn(path rowpath.Path, stored []parquet.SampleColumn) remark {
	for _, c := range stored {
		if c.Nested != "" {
			const words = "%s, kept as JSON text; for a row for each element, read it in another step with rows: %s"
			return doubt(words, c.Nested, rowsOf(path, c.Name))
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
