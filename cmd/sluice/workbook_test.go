package main

import (
	"archive/zip"
	"bytes"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// workbookScript is `workbook BOOK ROWS`. The file of rows has a bar between cells.
func workbookScript(ts *testscript.TestScript, _ bool, args []string) {
	var rows [][]string
	for line := range strings.Lines(ts.ReadFile(args[1])) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), "|"))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), workbookOf(ts.Fatalf, rows...), 0o600))
}

// workbookOf takes cells with nothing that XML would escape. They are text, but =5 is a number.
func workbookOf(fail func(string, ...any), rows ...[]string) []byte {
	var sheet strings.Builder
	for _, row := range rows {
		sheet.WriteString("<row>")
		for _, cell := range row {
			if number, ok := strings.CutPrefix(cell, "="); ok {
				sheet.WriteString("<c><v>" + number + "</v></c>")
			} else {
				sheet.WriteString(`<c t="inlineStr"><is><t>` + cell + "</t></is></c>")
			}
		}
		sheet.WriteString("</row>")
	}
	var content bytes.Buffer
	zipped := zip.NewWriter(&content)
	for name, text := range map[string]string{
		"_rels/.rels":         `<r><Relationship Type="officeDocument" Target="book.xml"/></r>`,
		"_rels/book.xml.rels": `<r><Relationship Id="a" Type="worksheet" Target="sheet.xml"/></r>`,
		"book.xml":            `<workbook><sheets><sheet name="A" id="a"/></sheets></workbook>`,
		"sheet.xml":           "<worksheet><sheetData>" + sheet.String() + "</sheetData></worksheet>",
	} {
		part, err := zipped.Create(name)
		if err == nil {
			_, err = part.Write([]byte(text))
		}
		if err != nil {
			fail("%v", err)
		}
	}
	if err := zipped.Close(); err != nil {
		fail("%v", err)
	}
	return content.Bytes()
}
