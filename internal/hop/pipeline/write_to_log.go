package pipeline

import (
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/project"
)

func writeToLog(t *transform) {
	t.read()
	t.Ignore("displayHeader")
	message := strings.TrimSpace(t.Template(t.Text("logmessage")))
	fields := namesOf(t.fields("fields/field/name"))
	if message != "" && len(fields) == 0 {
		fields = t.rows.names()
	}
	options := emit.Line().Option("message", message).Option("fields", fields).Option("level", project.LogLevel(t.Text("loglevel"), "BASIC"))
	if limit := t.Int(0, "limitRowsNumber"); t.Flag("limitRows") {
		options.Option("limit", max(limit, 0))
	}
	t.step("log", options)
}
