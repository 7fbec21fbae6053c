package suite

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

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
