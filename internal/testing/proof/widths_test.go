package proof

import (
	"strings"
	"testing"
)

// widthsFormat is only read. It has no line ends, since a word may hold one.
var widthsFormat = &format{kind: "fixed", firstLine: 2, oneLineEach: true, record: widthsRecord, write: writeWidths}

func widthOf(f field) int {
	if f.kind == bytesKind {
		return 300
	}
	return 40
}

// widthsOptions returns all the options of a reader but its path.
func widthsOptions(columns []column) object {
	var fields []object
	length := 1
	for _, c := range columns {
		fields = append(fields, object{c.name: object{"type": c.declared, "start": length + 1, "width": widthOf(c.field)}})
		length += widthOf(c.field)
	}
	return object{
		"fields": fields, "length": length, "line_ends": false, "units": "bytes",
		"when": object{"start": 1, "is": "D", "skip": []string{"H", "T"}},
	}
}

func widthsRecord(fields []field, r *record) string {
	text := "D"
	for _, f := range fields {
		cell, _ := r.texts[f.name].(string)
		if blanks := strings.Repeat(" ", widthOf(f)-len(cell)); f.kind == stringKind {
			text += cell + blanks
		} else {
			text += blanks + cell
		}
	}
	return text
}

func writeWidths(t *testing.T, path string, columns []column, records []record) {
	filler := widthsRecord(fieldsOf(columns), &record{})[1:]
	writeFile(t, path, "H"+filler+strings.Join(rawTexts(records), "")+"T"+filler)
}
