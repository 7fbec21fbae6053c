package workflow

import (
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
)

func deleteFile(a *action) {
	path := a.Template(a.Text("filename"))
	if strings.ContainsAny(path, "*?[") {
		a.Refusef("Hop took %s for the name of one file, but here it would delete every file that matches", path)
	}
	a.becomes("files", emit.Line("delete", path).Option("allow_missing", !a.Flag("fail_if_file_not_exists")))
}
