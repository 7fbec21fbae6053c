// Package templates holds the text that Sluice writes and that is not Go.
package templates

import _ "embed"

// Report is the html/template of a run's page.
//
//go:embed report.html
var Report string
