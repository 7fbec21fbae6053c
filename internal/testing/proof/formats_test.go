package proof

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// format is how a kind of file holds rows.
type format struct {
	kind          string
	writerOptions object

	// firstLine is that of an input's first record, and record gives a record's raw text.
	firstLine int64
	// oneLineEach says that a line end in a record does not count.
	oneLineEach bool
	record      func(fields []field, r *record) string
	write       func(t *testing.T, path string, columns []column, records []record)

	// body returns the rows of an output, each with a line end, and cutRow takes the first of them away.
	body   func(fields []field, text string) (string, bool)
	cutRow func(body string, fields []field, values []value) (string, bool)
}

var (
	csvFormat = &format{
		kind: "csv", writerOptions: object{"escape_formulas": false},
		firstLine: 2, record: csvRecord, write: writeCSV,
		body: csvBody, cutRow: cutCSVRow,
	}
	linesFormat = &format{
		kind: "json", writerOptions: object{},
		firstLine: 1, record: jsonRecord, write: writeLines,
		body: wholeBody, cutRow: cutJSONRow,
	}
	arrayFormat = &format{
		kind: "json", writerOptions: object{"layout": "array"},
		firstLine: 2, record: jsonRecord, write: writeArray,
		body: arrayBody, cutRow: cutJSONRow,
	}
	// The rows of a nested input are elements, whose last field is in their parent.
	nestedFormat = &format{
		kind: "json", writerOptions: object{},
		firstLine: 2, record: elementRecord, write: writeNested,
		body: wholeBody, cutRow: cutJSONRow,
	}
	// A Parquet output is turned into JSON Lines before it is checked.
	parquetFormat = &format{
		kind: "parquet", writerOptions: object{},
		firstLine: 1, record: func([]field, *record) string { return "" }, write: writeParquet,
		body: wholeBody, cutRow: cutJSONRow,
	}
	// Its inputs have the shape of those of nestedFormat.
	nestedParquetFormat = &format{
		kind: "parquet", writerOptions: object{},
		firstLine: 1, record: parquetFormat.record, write: writeNestedParquet,
		body: wholeBody, cutRow: cutJSONRow,
	}
)

func rawTexts(records []record) []string {
	list := make([]string, len(records))
	for i, r := range records {
		list[i] = r.record
	}
	return list
}

func fieldsOf(columns []column) []field {
	fields := make([]field, len(columns))
	for i, c := range columns {
		fields[i] = c.field
	}
	return fields
}

func (r row) values(fields []field) []value {
	values := make([]value, len(fields))
	for i, f := range fields {
		values[i] = r.cells[f.name]
	}
	return values
}

func csvCell(t typ, v value) string {
	text := t.spell(v)
	if v == "" || strings.ContainsAny(text, ",\"\r\n") || strings.TrimRight(strings.TrimSpace(text), "\x00") != text {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func csvRow(fields []field, values []value) string {
	cells := make([]string, len(fields))
	for i, f := range fields {
		cells[i] = csvCell(f.typ, values[i])
	}
	return strings.Join(cells, ",")
}

func csvRecord(fields []field, r *record) string {
	return csvRow(fields, row{cells: r.texts}.values(fields))
}

func csvHeader(fields []field) string { return strings.Join(names(fields), ",") + "\n" }

func writeCSV(t *testing.T, path string, columns []column, records []record) {
	writeFile(t, path, csvHeader(fieldsOf(columns))+strings.Join(append(rawTexts(records), ""), "\n"))
}

func csvBody(fields []field, text string) (string, bool) {
	return strings.CutPrefix(text, csvHeader(fields))
}

func cutCSVRow(text string, fields []field, values []value) (rest string, ok bool) {
	quoted := -1
	if !slices.ContainsFunc(values, func(v value) bool { return v != nil }) {
		// Quotes keep the row from being taken for a blank one, where they cannot be read as an empty string.
		quoted = max(slices.IndexFunc(fields, func(f field) bool { return f.kind != stringKind }), 0)
	}
	for i, f := range fields {
		end := ","
		if i == len(fields)-1 {
			end = "\n"
		}
		if r, isRough := values[i].(rough); isRough {
			var cell string
			cell, text, _ = strings.Cut(text, end)
			ok = r.allows(cell)
		} else if i == quoted {
			text, ok = strings.CutPrefix(text, `""`+end)
		} else {
			text, ok = strings.CutPrefix(text, csvCell(f.typ, values[i])+end)
		}
		if !ok {
			return "", false
		}
	}
	return text, true
}

func (r rough) allows(text string) bool {
	got, err := strconv.ParseFloat(text, 64)
	return err == nil && math.Abs(got-r.near) <= r.slack
}

func jsonValue(t typ, v value) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case instant:
		if _, offset := v.Zone(); offset%60 != 0 { // RFC 3339 has no seconds in an offset
			v.Time = v.UTC()
		}
		if v.Location() == time.UTC {
			return v.Format(`"` + time.RFC3339Nano + `"`)
		}
		return v.Format(`"2006-01-02T15:04:05.999999-07:00"`)
	case string, blob, time.Time:
		return jsonString(t.spell(v))
	}
	return t.spell(v)
}

func jsonRow(fields []field, values []value) string {
	members := make([]string, len(fields))
	for i, f := range fields {
		members[i] = jsonString(f.name) + ":" + jsonValue(f.typ, values[i])
	}
	return "{" + strings.Join(members, ",") + "}"
}

// jsonRecord has strings for bad cells, and for timestamps in whatever spelling they were given.
func jsonRecord(fields []field, r *record) string {
	values := r.values(fields)
	for i, f := range fields {
		if values[i] == nil || f.kind == timestampKind {
			values[i] = r.texts[f.name]
		}
	}
	return jsonRow(fields, values)
}

func writeLines(t *testing.T, path string, _ []column, records []record) {
	writeFile(t, path, strings.Join(append(rawTexts(records), ""), "\n"))
}

func writeArray(t *testing.T, path string, _ []column, records []record) {
	writeFile(t, path, "[\n"+strings.Join(rawTexts(records), ",\n")+"\n]\n")
}

func elementRecord(fields []field, r *record) string { return jsonRecord(fields[:len(fields)-1], r) }

// writeNested puts neighbours that agree under one parent, whose field follows them. Some parents are empty.
func writeNested(t *testing.T, path string, columns []column, records []record) {
	inherited := func(i int) string { return jsonRecord(fieldsOf(columns[len(columns)-1:]), &records[i])[1:] }
	var text strings.Builder
	text.WriteString(`{"page":{"data":[{"items":[]}`)
	for i, r := range records {
		if i == 0 || inherited(i-1) != inherited(i) {
			text.WriteString(`,{"items":[`)
		}
		text.WriteString("\n" + r.record)
		if i+1 < len(records) && inherited(i+1) == inherited(i) {
			text.WriteString(",")
		} else {
			text.WriteString("]," + inherited(i) + strings.Repeat(",{}", i%2))
		}
	}
	writeFile(t, path, text.String()+"]}}\n")
}

func wholeBody(_ []field, text string) (string, bool) { return text, true }

func arrayBody(_ []field, text string) (string, bool) {
	if strings.Join(strings.Fields(text), "") == "[]" {
		return "", true
	}
	body, opens := strings.CutPrefix(text, "[\n")
	body, closes := strings.CutSuffix(body, "]\n")
	return strings.ReplaceAll(body, ",\n", "\n"), opens && closes && strings.Count(body, "}\n") == 1
}

func cutJSONRow(text string, fields []field, values []value) (string, bool) {
	return strings.CutPrefix(text, jsonRow(fields, values)+"\n")
}
