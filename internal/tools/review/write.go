package review

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Text lists changes under their topics. It is empty if there are none.
func Text(changes []Change) string {
	var out strings.Builder
	for i, c := range changes {
		if i == 0 || c.Topic != changes[i-1].Topic {
			fmt.Fprintf(&out, "\n%s\n", headings[c.Topic])
		}
		subject := oneLine(c.Key)
		if c.Part != "" {
			subject = oneLine(c.Part) + ": " + subject
		}
		switch {
		case c.Old == nil:
			fmt.Fprintf(&out, "  + %s: %s\n", subject, oneLine(*c.New))
		case c.New == nil:
			fmt.Fprintf(&out, "  - %s: %s\n", subject, oneLine(*c.Old))
		default:
			fmt.Fprintf(&out, "  ~ %s: %s -> %s\n", subject, oneLine(*c.Old), oneLine(*c.New))
		}
	}
	return strings.TrimPrefix(out.String(), "\n")
}

// Markdown gives a table for each topic, for a comment on a pull request. It is empty if there are no changes.
func Markdown(changes []Change) string {
	var out strings.Builder
	for i, c := range changes {
		if i == 0 || c.Topic != changes[i-1].Topic {
			fmt.Fprintf(&out, "\n### %s\n\n| Where | What | Before | After |\n|---|---|---|---|\n", headings[c.Topic])
		}
		part := &c.Part
		if c.Part == "" {
			part = nil
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s |\n", cell(part), cell(&c.Key), cell(c.Old), cell(c.New))
	}
	return strings.TrimPrefix(out.String(), "\n")
}

func oneLine(text string) string {
	if text == "" || text != strings.TrimSpace(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

// cell puts text in a code span that nothing in it can end.
func cell(text *string) string {
	if text == nil {
		return ""
	}
	code, fence := strings.ReplaceAll(oneLine(*text), "|", `\|`), "`"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	if fence != "`" {
		code = " " + code + " "
	}
	return fence + code + fence
}
