package workflow

import "github.com/sluice-etl/sluice/internal/emit"

func success(a *action) { a.becomes("success", emit.Line()) }
