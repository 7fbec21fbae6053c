package workflow

import "github.com/sluice-etl/sluice/internal/hop/emit"

func deleteFile(a *action) {
	a.becomes("files", emit.Line("delete", a.Template(a.Text("filename"))).Option("allow_missing", !a.Flag("fail_if_file_not_exists")))
}
