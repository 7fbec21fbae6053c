package pipeline

import "github.com/sluice-etl/sluice/internal/emit"

func detectEmptyStream(t *transform) {
	t.read()
	t.keepTogether(nil)
	t.rows.restart(t.Name, nil)
	t.rows.filled = false
	t.step("if_empty", emit.Line("keep_rows", false))
}
