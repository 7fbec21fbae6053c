package pipeline

import "github.com/sluice-etl/sluice/internal/hop/emit"

func dummy(t *transform) {
	t.read()
	t.step("pass", emit.Line())
}
