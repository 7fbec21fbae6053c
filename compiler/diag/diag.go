// Package diag holds what the compiler has to say about a definition. A
// message is data: every pass adds to one List, and text, JSON and GitHub
// annotations are renderings of it.
package diag

import (
	"cmp"
	"fmt"
	"slices"
)

// Severity says whether a diagnostic stops the build.
type Severity int

// The severities, gravest first. A note is about something harmless, and fails not even a strict check.
const (
	Error Severity = iota
	Warning
	Note
)

// String returns "error", "warning" or "note".
func (s Severity) String() string { return [...]string{"error", "warning", "note"}[s] }

// A Diagnostic says what is wrong, where, and what to type instead.
type Diagnostic struct {
	Severity Severity
	Code     Code
	Pos      Pos
	Message  string
	Fix      string // may be empty, or several lines
	// UsedBy names the definitions or places that met the mistake in what they share. [List.All] fills it in.
	UsedBy []string
}

// Fixf sets the fix and returns d.
func (d *Diagnostic) Fixf(format string, args ...any) *Diagnostic {
	d.Fix = fmt.Sprintf(format, args...)
	return d
}

// A List collects diagnostics. The zero value is ready to use.
type List struct {
	added []*Diagnostic
}

// Errorf adds an error and returns it, so that the caller can give it a fix.
func (l *List) Errorf(pos Pos, code Code, format string, args ...any) *Diagnostic {
	return l.add(Error, pos, code, fmt.Sprintf(format, args...))
}

// Warnf adds a warning and returns it, so that the caller can give it a fix.
func (l *List) Warnf(pos Pos, code Code, format string, args ...any) *Diagnostic {
	return l.add(Warning, pos, code, fmt.Sprintf(format, args...))
}

// Notef adds a note and returns it, so that the caller can give it a fix.
func (l *List) Notef(pos Pos, code Code, format string, args ...any) *Diagnostic {
	return l.add(Note, pos, code, fmt.Sprintf(format, args...))
}

func (l *List) add(severity Severity, pos Pos, code Code, message string) *Diagnostic {
	d := &Diagnostic{Severity: severity, Code: code, Pos: pos, Message: message}
	l.added = append(l.added, d)
	return d
}

// Merge adds the diagnostics of another list.
func (l *List) Merge(other *List) { l.added = append(l.added, other.added...) }

// MergeUsedBy is Merge for diagnostics in something shared, which a place has used.
func (l *List) MergeUsedBy(other *List, place string) {
	for _, d := range other.added {
		if d.UsedBy == nil {
			d.UsedBy = []string{place}
		}
	}
	l.Merge(other)
}

// Without returns the diagnostics that are not in a source.
func (l *List) Without(source *Source) *List {
	return &List{slices.DeleteFunc(slices.Clone(l.added), func(d *Diagnostic) bool { return d.Pos.Source == source })}
}

// HasErrors reports whether any error was added.
func (l *List) HasErrors() bool { return l.Has(Error) }

// Has reports whether any diagnostic of a severity was added.
func (l *List) Has(severity Severity) bool {
	return slices.ContainsFunc(l.added, func(d *Diagnostic) bool { return d.Severity == severity })
}

// Errors returns how many errors were added, repeats included, so that
// comparing it before and after a piece of work tells whether that work failed.
func (l *List) Errors() int {
	n := 0
	for _, d := range l.added {
		if d.Severity == Error {
			n++
		}
	}
	return n
}

// All returns the diagnostics sorted by position, without repeats or passwords.
// Those at one position stay in the order in which they were added.
func (l *List) All() []Diagnostic {
	type identity struct {
		place, message string
		severity       Severity
		code           Code
	}
	indexOf := make(map[identity]int, len(l.added))
	lines := lineCache{}
	var all []Diagnostic
	for _, d := range l.added {
		// The place is compared as text: two pipelines may each load the same shared file.
		id := identity{d.Pos.String(), d.Message, d.Severity, d.Code}
		if _, seen := indexOf[id]; !seen {
			indexOf[id], all = len(all), append(all, *d)
			all[indexOf[id]].redact(lines)
		}
		first := &all[indexOf[id]]
		users := d.UsedBy
		if source := d.Pos.Source; users == nil && source != nil && source.UsedBy != "" {
			users = []string{source.UsedBy}
		}
		for _, user := range users {
			if !slices.Contains(first.UsedBy, user) {
				first.UsedBy = append(slices.Clip(first.UsedBy), user)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Diagnostic) int {
		return cmp.Or(
			cmp.Compare(a.Pos.file(), b.Pos.file()),
			cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Column, b.Pos.Column),
		)
	})
	addLookAlikeHints(all)
	return all
}

// A Source is a file of the user's. Its lines end in LF, CRLF or CR.
type Source struct {
	Name string
	Text []byte
	// UsedBy names the definition for which a shared file was read.
	UsedBy string

	passwords []password
}

// LineStarts returns the byte offset at which each line starts.
func (s *Source) LineStarts() []int {
	starts := []int{0}
	for i, c := range s.Text {
		if c == '\n' || c == '\r' && (i+1 == len(s.Text) || s.Text[i+1] != '\n') {
			starts = append(starts, i+1)
		}
	}
	return starts
}

// A Pos is a place in a source. Lines and columns count from 1, and columns
// count characters. Line 0 stands for the whole file, and the zero Pos for no
// place at all.
type Pos struct {
	Source       *Source
	Line, Column int
}

// String returns "file:line:column", or as much of it as is known.
func (p Pos) String() string {
	if p.Source == nil || p.Line == 0 {
		return p.file()
	}
	return fmt.Sprintf("%s:%d:%d", p.Source.Name, p.Line, p.Column)
}

func (p Pos) file() string {
	if p.Source == nil {
		return ""
	}
	return p.Source.Name
}
