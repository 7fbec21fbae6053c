package workflow

import (
	"cmp"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/project"
)

func writeToLog(a *action) {
	message := strings.TrimSpace(a.Text("logmessage"))
	if subject := a.Text("logsubject"); subject != "" {
		message = strings.TrimSuffix(subject+" - "+message, " - ")
	}
	options := emit.Block("message", a.Template(cmp.Or(message, a.Name))).Option("level", project.LogLevel(a.Text("loglevel"), "BASIC"))
	a.becomes("log", options.Short("message"))
}
