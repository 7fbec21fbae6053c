package pipeline

import (
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
)

func abort(t *transform) {
	t.read()
	options := emit.Block()
	if threshold := t.Text("row_threshold"); strings.Contains(threshold, "${") || t.Int(0, "row_threshold") > 0 {
		options.Set("threshold", t.count(threshold))
	}
	options.Option("message", t.Template(t.Text("message")))
	mode := t.Word("abort_option")
	if withError := t.FlagOr(true, "abort_with_error"); mode == "abort" || mode == "safe_stop" || mode == "" && !withError {
		options.Set("mode", "stop")
		t.Differsf("a run that it stops still exits 0, but publishes no output other than rejects")
	}
	t.step("abort", options.Option("always_log_rows", t.Flag("always_log_rows")))
	t.rows.filled = false
}
