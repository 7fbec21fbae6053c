package workflow

import (
	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func dummy(a *action) {
	if a.kind == "dummy" {
		a.IgnoreAll()
	}
	a.becomes("log", emit.Line("message", spec.Escape(a.Name), "level", "DEBUG"))
}
