package kubernetes

import (
	"io"
	"strconv"
	"strings"
	"text/template"

	"github.com/sluice-etl/sluice/templates"
)

// Write prints the manifests.
func (d *Deployment) Write(w io.Writer) error {
	all := template.New("")
	all.Funcs(template.FuncMap{
		// Go's escapes are among YAML's, and leave no line break of any kind.
		"quote": strconv.Quote,
		// The kubelet expands $(NAME) in an argument, and reads $$ as $.
		"argument": func(text string) string { return strconv.Quote(strings.ReplaceAll(text, "$", "$$")) },
		"prefix":   continueWith,
		"indent":   func(n int, text string) string { return continueWith(strings.Repeat(" ", n), text) },
		"include": func(name string, data any) (string, error) {
			var text strings.Builder
			err := all.ExecuteTemplate(&text, name, data)
			return strings.TrimSuffix(text.String(), "\n"), err
		},
	})
	if _, err := all.ParseFS(templates.Kubernetes, "kubernetes/*.tmpl"); err != nil {
		return err
	}
	switch {
	case d.Shards > 0:
		return all.ExecuteTemplate(w, "shards.yaml.tmpl", d)
	case d.Schedule != "":
		return all.ExecuteTemplate(w, "cronjob.yaml.tmpl", d.Jobs[0])
	}
	return all.ExecuteTemplate(w, "job.yaml.tmpl", d.Jobs[0])
}

// continueWith starts every line but the first with a prefix.
func continueWith(prefix, text string) string { return strings.ReplaceAll(text, "\n", "\n"+prefix) }
