package project

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/tree"
	"github.com/sluice-etl/sluice/internal/redact"
)

// Severity says how much a finding matters.
type Severity int

// The severities, in the order in which they are reported.
const (
	// Differs is a behaviour that is not Hop's.
	Differs Severity = iota
	// Mistake is a bug in the Hop definition.
	Mistake
	// Unsupported leaves a definition that does not compile.
	Unsupported
	// Failed is a file that is missing or malformed.
	Failed
)

// Finding is something that the user must know about the conversion.
type Finding struct {
	Severity Severity
	Place    tree.Place
	// Subject is the transform or action, if there is one.
	Subject string
	Text    string
}

// Findings collects findings, each once.
type Findings []Finding

// Addf adds a finding.
func (f *Findings) Addf(severity Severity, place tree.Place, subject, format string, args ...any) {
	finding := Finding{severity, place, subject, redact.Text(fmt.Sprintf(format, args...))}
	if !slices.Contains(*f, finding) {
		*f = append(*f, finding)
	}
}

// Fail adds an error, at its own place if it has one.
func (f *Findings) Fail(err error) {
	if placed, ok := errors.AsType[*tree.Error](err); ok {
		f.Addf(Failed, placed.Place, "", "%s", placed.Message)
	} else {
		f.Addf(Failed, tree.Place{}, "", "%v", err)
	}
}

// Element is a transform or an action that is being converted.
type Element struct {
	*tree.Node
	Name string
	// Scope is that of its pipeline or workflow.
	Scope *Scope

	remarks, refusals []string
}

// NewElement returns the element that a node describes.
func NewElement(node *tree.Node, scope *Scope) Element {
	return Element{Node: node, Name: node.Text("name"), Scope: scope}
}

func (e *Element) find(severity Severity, list *[]string, prefix, text string) {
	e.Scope.Project.Findings.Addf(severity, e.Place(), e.Name, "%s", text)
	if !slices.Contains(*list, prefix+text) {
		*list = append(*list, prefix+text)
	}
}

// Differsf says that the element does not behave as in Hop, and why.
func (e *Element) Differsf(format string, args ...any) {
	e.find(Differs, &e.remarks, "Note: ", fmt.Sprintf(format, args...))
}

// Bugf says what the element got wrong in Hop, and what was done about it.
func (e *Element) Bugf(format string, args ...any) {
	e.find(Mistake, &e.remarks, "Bug found: ", fmt.Sprintf(format, args...))
}

// Refusef says what cannot be converted. The element will not compile until someone has dealt with it.
func (e *Element) Refusef(format string, args ...any) {
	e.find(Unsupported, &e.refusals, "", fmt.Sprintf(format, args...))
}

// RefuseIf refuses an option that is switched on.
func (e *Element) RefuseIf(path, what string) {
	if e.Flag(path) {
		e.Refusef("%s is not supported", what)
	}
}

// Fail reports a file that the element needs, and refuses the element.
func (e *Element) Fail(err error) {
	e.Scope.Project.Findings.Fail(err)
	e.refusals = append(e.refusals, err.Error())
}

// Template returns a text of Hop's with its variables as ${names}.
func (e *Element) Template(text string) string { return e.Scope.template(text, e) }

// Setting returns a text of Hop's that Sluice must know at compile time, with its variables at their defaults.
func (e *Element) Setting(text string) string { return e.Scope.setting(text, e) }

// CheckUnread reports the options that the conversion has not looked at. A switch that is on surely changes something.
func (e *Element) CheckUnread() {
	e.Ignore("type", "description", "attributes", "attributes_hac", "GUI", "xloc", "yloc", "nr", "draw")
	for _, option := range e.Unread() {
		if option.IsSwitch {
			e.Refusef("the option %s is not supported", option.Path)
		} else {
			e.Differsf("the option %s is not known to the importer, and is left out", option.Path)
		}
	}
}

// HasFindings reports whether there is anything for [Element.Annotate] to say.
func (e *Element) HasFindings() bool { return len(e.remarks)+len(e.refusals) > 0 }

// Annotate puts the element's findings on its step or action. No schema has the key of a refusal.
func (e *Element) Annotate(m *emit.Map) {
	m.Comment = strings.Join(e.remarks, "\n")
	m.Option("unsupported", strings.Join(e.refusals, "; "))
}

// LogLevel returns Sluice's name for one of Hop's levels, or "" if that is the usual one.
func LogLevel(level, usual string) string {
	level = strings.TrimPrefix(strings.ToUpper(level), "LOG_LEVEL_")
	switch level {
	case usual:
		return ""
	case "NOTHING":
		return "ROWLEVEL"
	case "ERROR", "MINIMAL", "BASIC", "DETAILED", "DEBUG", "ROWLEVEL":
		return level
	}
	return ""
}
