package workflow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/project"
	"github.com/sluice-etl/sluice/internal/hop/tree"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func start(a *action) {
	a.RefuseIf("repeat", "repeating the workflow")
	if a.Int(0, "schedulerType") != 0 {
		a.Differsf("its schedule is left out; start the binary from cron or another scheduler")
	}
	a.Ignore("start", "schedulerType", "intervalSeconds", "intervalMinutes", "hour", "minutes",
		"weekDay", "DayOfMonth", "doNotWaitOnFirstExecution")
	dummy(a)
}

func success(a *action) { a.becomes("success", emit.Line()) }

func abort(a *action) {
	a.Ignore("always_log_rows")
	options := emit.Line().Option("message", a.Template(a.Text("message"))).
		Option("level", project.LogLevel(a.Text("loglevel", "message_log_level"), "ERROR"))
	a.becomes("abort", options.Short("message"))
}

func dummy(a *action) {
	if a.kind == "dummy" {
		a.IgnoreAll()
	}
	a.becomes("log", emit.Line("message", spec.Escape(a.Name), "level", "DEBUG"))
}

func writeToLog(a *action) {
	message := strings.TrimSpace(a.Text("logmessage"))
	if subject := a.Text("logsubject"); subject != "" {
		message = strings.TrimSuffix(subject+" - "+message, " - ")
	}
	options := emit.Block("message", a.Template(cmp.Or(message, a.Name))).
		Option("level", project.LogLevel(a.Text("loglevel"), "BASIC"))
	a.becomes("log", options.Short("message"))
}

func fileExists(a *action) { a.becomes("file_exists", a.Template(a.Text("filename"))) }

func deleteFile(a *action) {
	path := a.Template(a.Text("filename"))
	if strings.ContainsAny(path, "*?[") {
		a.Refusef("Hop took %s for the name of one file, but here it would delete every file that matches", path)
	}
	a.becomes("files", emit.Line("delete", path).Option("allow_missing", !a.Flag("fail_if_file_not_exists")))
}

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
	isOn := func(option string) bool { return a.Flag(option) || a.Word(option) == "t" } // old files have T and F
	script := a.Query(a.Text("sql"), file, isOn("useVariableSubstitution"))
	statements := []string{script}
	if !isOn("sendOneStatement") {
		statements = slices.DeleteFunc(statement.FindAllString(script, -1), onlyComments.MatchString)
	}
	var texts []any
	for _, text := range statements {
		texts = append(texts, strings.TrimSpace(text))
	}
	a.becomes("sql", emit.Block("connection", connection, "statements", emit.OneOrList(texts), "transaction", false))
}

// runTests calls the compiler, since no binary holds its own tests. Under sluice run, $SLUICE is the one at work.
func runTests(a *action) {
	compiler := a.Scope.Use(project.Param{
		Name: "sluice", Default: "sluice", HasDefault: true, Env: "SLUICE",
		Description: "The compiler, which runs the unit tests.",
	}, a.Place())
	args := []string{compiler, "test", "-j", "${PROJECT_HOME}"}
	fixed := len(args)
	for _, n := range a.All("test_names/test_name") {
		file, err := a.c.library.Test(n.Text("name"))
		if err != nil {
			a.Fail(tree.Errorf(n.Place(), "%v", err))
		} else if file != "" {
			args = append(args, file)
		}
	}
	if len(args) == fixed {
		dummy(a)
		return
	}
	a.Differsf("it runs sluice test, so the compiler and the definitions must be where the workflow runs; " +
		"CI is the better place for that")
	a.becomes("command", args)
}
