package workflow

import "github.com/sluice-etl/sluice/internal/hop/emit"

func success(a *action) { a.becomes("success", emit.Line()) }
