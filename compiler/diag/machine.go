package diag

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// WriteJSON writes the diagnostics as one array of objects with the keys file,
// line, column, severity, code, message, fix and used_by. What is unknown is left out.
func (l *List) WriteJSON(w io.Writer) error {
	type object struct {
		File     string   `json:"file,omitempty"`
		Line     int      `json:"line,omitempty"`
		Column   int      `json:"column,omitempty"`
		Severity string   `json:"severity"`
		Code     Code     `json:"code"`
		Message  string   `json:"message"`
		Fix      string   `json:"fix,omitempty"`
		UsedBy   []string `json:"used_by,omitempty"`
	}
	objects := []object{}
	for _, d := range l.All() {
		objects = append(objects, object{
			d.Pos.file(), d.Pos.Line, d.Pos.Column, d.Severity.String(), d.Code, d.Message, d.Fix, d.UsedBy,
		})
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(objects)
}

// WriteGitHub writes the diagnostics as the workflow commands with which GitHub
// Actions annotates a pull request.
func (l *List) WriteGitHub(w io.Writer) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var out bytes.Buffer
	for _, d := range l.All() {
		fmt.Fprintf(&out, "::%s ", [...]string{Error: "error", Warning: "warning", Note: "notice"}[d.Severity])
		if file := d.Pos.file(); file != "" {
			fmt.Fprintf(&out, "file=%s,", property.Replace(filepath.ToSlash(file)))
		}
		if d.Pos.Line > 0 {
			fmt.Fprintf(&out, "line=%d,col=%d,", d.Pos.Line, d.Pos.Column)
		}
		message := d.Message
		if d.UsedBy != nil {
			message += "\nused by: " + listSome(d.UsedBy)
		}
		if d.Fix != "" {
			message += "\nfix: " + d.Fix
		}
		fmt.Fprintf(&out, "title=%s::%s\n", d.Code, data.Replace(message))
	}
	_, err := out.WriteTo(w)
	return err
}
