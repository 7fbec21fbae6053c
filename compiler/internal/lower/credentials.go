package lower

import (
	"regexp"
	"strings"

	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/internal/diag"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// urlPassword finds the password in a URL, or in the other forms that the drivers take.
var urlPassword = regexp.MustCompile(`^(?:\w+://)?[^:/@]*:([^/].*)@|password=([^&\s]+)`)

func (p *Pipeline) checkCredentials(options *load.Node, driver string) {
	if driver == "sqlite" {
		for _, key := range []string{"user", "password"} {
			if options.Has(key) {
				p.Diags.Errorf(options.KeyPos(key), diag.Conflict, "a SQLite database has no %s", key).Fixf("remove it, or name the driver: postgres or mysql")
			}
		}
		if url := options.Get("url"); strings.Contains(url.Text(), "://") {
			p.Errorf(url, diag.Conflict, "the url of a SQLite database is the path of its file").Fixf("write a path, or name the driver: postgres or mysql")
		}
		return
	}
	for key, text := range map[string]string{"password": options.Get("password").Text(), "url": passwordIn(p.fixedPart(options.Get("url").Text()))} {
		if strings.Trim(p.fixedPart(text), spec.Hole) != "" {
			p.Diags.Warnf(options.KeyPos(key), diag.Secret, "anyone who has the binary can read this password").
				Fixf("write \"password: ${password}\" in the connection, and this under params:\n  password: {secret: true, env: DB_PASSWORD}")
		}
	}
}

func passwordIn(url string) string {
	if found := urlPassword.FindStringSubmatch(url); found != nil {
		return found[1] + found[2]
	}
	return ""
}

// fixedPart expands a template with the defaults of its parameters, and a hole for each that has none.
func (p *Pipeline) fixedPart(template string) string {
	return spec.Expand(template, func(name string) string {
		if param := p.params[name]; param != nil && param.Default != "" {
			return spec.Expand(param.Default, func(string) string { return spec.Hole })
		}
		return spec.Hole
	})
}
