package pipeline

import "github.com/sluice-etl/sluice/internal/emit"

func dummy(t *transform) {
	t.read()
	t.step("pass", emit.Line())
}
