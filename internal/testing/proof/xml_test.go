package proof

import (
	"fmt"
	"strings"
	"testing"
)

// xmlFormat is only read. Its rows are in parents of a few each, between which are some that have none.
var xmlFormat = &format{kind: "xml", firstLine: 2, record: xmlRecord, write: writeXML}

var xmlOptions = object{"rows": "/feed/part/row", "allow_empty": true}

var xmlEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&#34;")

func xmlRecord(fields []field, r *record) string {
	text := "<row>"
	for _, f := range fields {
		if cell, found := r.texts[f.name]; found {
			text += fmt.Sprintf("<%s>%s</%[1]s>", f.name, xmlEscapes.Replace(cell.(string)))
		} else {
			text += fmt.Sprintf(`<%s i:nil="true"/>`, f.name)
		}
	}
	return text + "</row>"
}

func writeXML(t *testing.T, path string, _ []column, records []record) {
	var text strings.Builder
	text.WriteString(`<feed xmlns="urn:feed" xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><part>` + "\n")
	for i, r := range records {
		text.WriteString(r.record + "\n")
		if i%7 == 2 {
			text.WriteString("</part><part/><part>")
		}
	}
	writeFile(t, path, text.String()+"</part></feed>")
}
