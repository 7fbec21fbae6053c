package workflow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
)

// statement matches up to a semicolon that is outside quotes and comments.
var statement = regexp.MustCompile(`(?s)(?:'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$\$.*?\$\$|[^;])+`)

var onlyComments = regexp.MustCompile(`(?s)^(?:--[^\n]*|/\*.*?\*/|\s)*$`)

func sql(a *action) {
	connection, _ := a.Connection("connection")
	file := a.Text("sqlfilename")
	if !a.Flag("sqlfromfile") {
		file = ""
	}
	a.Ignore("sqlfilenameencoding", "sqlfilename_encoding")
	// Old files have T and F for these switches.
	script := a.Query(a.Text("sql"), file, a.Flag("useVariableSubstitution") || a.Word("useVariableSubstitution") == "t")
	statements := []string{script}
	if !a.Flag("sendOneStatement") && a.Word("sendOneStatement") != "t" {
		statements = slices.DeleteFunc(statement.FindAllString(script, -1), onlyComments.MatchString)
	}
	var texts []any
	for _, text := range statements {
		texts = append(texts, strings.TrimSpace(text))
	}
	options := emit.Block("connection", connection, "statements", texts)
	if len(texts) == 1 {
		options.Set("statements", texts[0])
	}
	a.becomes("sql", options.Set("transaction", false))
}
