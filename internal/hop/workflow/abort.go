package workflow

import (
	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/project"
)

func abort(a *action) {
	a.Ignore("always_log_rows")
	options := emit.Line().Option("message", a.Template(a.Text("message"))).Option("level", project.LogLevel(a.Text("loglevel", "message_log_level"), "ERROR"))
	a.becomes("abort", options.Short("message"))
}
