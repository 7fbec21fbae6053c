// Package suite runs the cases of compiled tests, and checks their results.
package suite

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Suite is one test file.
type Suite struct {
	File string
	// Home is the project folder of its definition.
	Home string
	// Params names the definition's parameters.
	Params []string
	Cases  []*Case
}

// Case is one run, and its expected results.
type Case struct {
	Name string
	Pos  diag.Pos
	// Program is the definition as the case has changed it. Cases that change it alike share one.
	Program *plan.Pipeline
	Params  map[string]string
	Now     time.Time

	Given        []Given
	Inputs       []Input
	Expectations []Expectation
	Outputs      []Output
	Actions      []Outcome

	GivenStates    []GivenState
	ExpectedStates []ExpectedState
	// FailsAction says that the case makes an action fail, which counts as a fault of the system.
	FailsAction bool
	Status      report.Status
	Message     string
}

// Rows says where a test has some rows, and how they are spelled.
type Rows struct {
	Pos diag.Pos
	// Step has the fields of the step, and Zone its time zone.
	Step []spec.Field
	Zone *value.Zone
	// Fields are those that the rows have. Nil leaves it to the file's header.
	Fields []spec.Field

	// The rows are in File if that is set, else in Text if that is, else in Inline.
	File   string
	Text   *string
	Inline []Row

	NoHeader bool
	SortBy   []string
}

// Row is the cells of a row, where nil is null, and the line that it was written on.
type Row struct {
	Cells []*string
	Line  int
}

// Given is the rows that a step gives in place of its own.
type Given struct {
	Rows
	// Slot is the file of the case's folder in which the program looks for them.
	Slot string
}

// Input is a file for a reader to read in place of its own.
type Input struct {
	// Variable is the environment variable in which the program looks for the path.
	Variable string
	// File is that path. Without one, Text goes into a file called Slot.
	File, Text, Slot string
}

// Expectation is the rows that one place must have.
type Expectation struct {
	Rows
	// Subject names the place, such as "the rejects of orders".
	Subject string
	// Slot is the file of the case's folder in which the program records them.
	Slot string
	// Action is the one that runs the step's pipeline, if a workflow is under test.
	Action string

	// OnlyCount says that no rows are stated.
	OnlyCount bool
	Count     *int
	Unordered bool
	Tolerance float64
}

// Output is the bytes that a sink must write.
type Output struct {
	Pos                diag.Pos
	Step, Slot, Golden string
}

// Outcome is how an action must end.
type Outcome struct {
	Pos             diag.Pos
	Action, Outcome string
}

// Result is how a case went.
type Result struct {
	File, Name string
	// Failures is empty if the case passed.
	Failures []string
	// Updated lists the golden files that were written.
	Updated []string
	Log     string
	Seconds float64
}

// String gives a line for the case, with its failures beneath.
func (r Result) String() string {
	status := "ok  "
	if len(r.Failures) > 0 {
		status = "FAIL"
	}
	text := fmt.Sprintf("%s  %s: %s\n", status, r.File, r.Name)
	for _, path := range r.Updated {
		text += "      wrote " + path + "\n"
	}
	for _, failure := range r.Failures {
		text += "      " + strings.ReplaceAll(failure, "\n", "\n        ") + "\n"
	}
	return text
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Log     string        `xml:"system-err,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes results as JUnit XML, with a suite for each file.
func WriteJUnit(w io.Writer, results []Result) error {
	var all struct {
		XMLName xml.Name      `xml:"testsuites"`
		Suites  []*junitSuite `xml:"testsuite"`
	}
	byFile := map[string]*junitSuite{}
	for _, r := range results {
		s := byFile[r.File]
		if s == nil {
			s = &junitSuite{Name: r.File}
			byFile[r.File], all.Suites = s, append(all.Suites, s)
		}
		c := junitCase{Name: r.Name, Class: r.File, File: r.File, Time: fmt.Sprintf("%.3f", r.Seconds)}
		if len(r.Failures) > 0 {
			message, _, _ := strings.Cut(r.Failures[0], "\n")
			c.Failure, c.Log = &junitFailure{message, strings.Join(r.Failures, "\n")}, r.Log
			s.Failures++
		}
		s.Cases = append(s.Cases, c)
		s.Tests++
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
