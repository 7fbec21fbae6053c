package review

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/sluice-etl/sluice/internal/lists"
)

var trailingSpaces = regexp.MustCompile(`(?m) +$`)

// Text lists the files, and then the changes under their topics. It is empty if there are none.
func (r Report) Text() string {
	var list strings.Builder
	table := tabwriter.NewWriter(&list, 0, 0, 2, ' ', 0)
	for _, f := range r.Files {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", f.Status, f.Kind, oneLine(f.Path), f.summary(oneLine))
	}
	_ = table.Flush() // a builder takes anything
	var out strings.Builder
	out.WriteString(trailingSpaces.ReplaceAllString(list.String(), ""))
	for _, s := range r.Sections {
		if s.Paths != nil {
			fmt.Fprintf(&out, "\n== %s\n%s", s.heading(oneLine), s.files(oneLine))
		}
		writeText(&out, s.Changes)
	}
	return strings.TrimPrefix(out.String(), "\n")
}

// Markdown is [Report.Text] as tables, for a comment on a pull request.
func (r Report) Markdown() string {
	var out strings.Builder
	if r.Files != nil {
		out.WriteString("| Status | Kind | File | What |\n|---|---|---|---|\n")
	}
	for _, f := range r.Files {
		fmt.Fprintf(&out, "| %s | %s | %s | %s |\n", f.Status, f.Kind, code(f.Path), f.summary(code))
	}
	for _, s := range r.Sections {
		if s.Paths != nil {
			fmt.Fprintf(&out, "\n## %s\n%s", s.heading(code), s.files(code))
		}
		writeMarkdown(&out, s.Changes)
	}
	return strings.TrimPrefix(out.String(), "\n")
}

func (f FileChange) summary(quote func(string) string) string {
	var notes []string
	if f.Status == "broken" {
		notes = append(notes, "not compared, since one side has a mistake")
	}
	if f.MovedFrom != "" {
		notes = append(notes, "from "+quote(f.MovedFrom))
	}
	if topics := lists.Map(f.Topics, func(topic Topic) string { return headings[topic] }); topics != nil {
		notes = append(notes, strings.Join(topics, ", "))
	}
	if len(f.Runs) > mostNamed {
		notes = append(notes, fmt.Sprintf("through %d definitions that it runs", len(f.Runs)))
	} else if len(f.Runs) > 0 {
		notes = append(notes, "through "+join(f.Runs, quote))
	}
	return strings.Join(notes, "; ")
}

// mostNamed is how many files a summary or a heading names. More are counted, and listed below the heading.
const mostNamed = 3

func (s Section) heading(quote func(string) string) string {
	switch {
	case len(s.Paths) > mostNamed:
		return fmt.Sprintf("%d files", len(s.Paths))
	case s.Status != "":
		return join(s.Paths, quote) + " (" + s.Status + ")"
	}
	return join(s.Paths, quote)
}

func (s Section) files(quote func(string) string) string {
	if len(s.Paths) <= mostNamed {
		return ""
	}
	return join(s.Paths, quote) + "\n"
}

func join(paths []string, quote func(string) string) string {
	return strings.Join(lists.Map(paths, quote), ", ")
}

func writeText(out *strings.Builder, changes []Change) {
	for i, c := range changes {
		if i == 0 || c.Topic != changes[i-1].Topic {
			fmt.Fprintf(out, "\n%s\n", headings[c.Topic])
		}
		subject := oneLine(c.Key)
		if c.Element != "" {
			subject = oneLine(c.Element) + ": " + subject
		}
		switch {
		case c.Old == nil:
			fmt.Fprintf(out, "  + %s: %s\n", subject, oneLine(*c.New))
		case c.New == nil:
			fmt.Fprintf(out, "  - %s: %s\n", subject, oneLine(*c.Old))
		default:
			fmt.Fprintf(out, "  ~ %s: %s -> %s\n", subject, oneLine(*c.Old), oneLine(*c.New))
		}
	}
}

func writeMarkdown(out *strings.Builder, changes []Change) {
	for i, c := range changes {
		if i == 0 || c.Topic != changes[i-1].Topic {
			fmt.Fprintf(out, "\n### %s\n\n| Where | What | Before | After |\n|---|---|---|---|\n", headings[c.Topic])
		}
		element := &c.Element
		if c.Element == "" {
			element = nil
		}
		fmt.Fprintf(out, "| %s | %s | %s | %s |\n", cell(element), code(c.Key), cell(c.Old), cell(c.New))
	}
}

func oneLine(text string) string {
	isUnprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	if text == "" || text != strings.TrimSpace(text) || strings.ContainsFunc(text, isUnprintable) {
		return strconv.Quote(text)
	}
	return text
}

func cell(text *string) string {
	if text == nil {
		return ""
	}
	return code(*text)
}

// code puts text in a code span that nothing in it can end.
func code(text string) string {
	text = strings.ReplaceAll(oneLine(text), "|", `\|`)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}
