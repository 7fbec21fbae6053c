package lower

import (
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/plan"
)

// drivers holds every kind of database, by its name in the schema.
var drivers = map[string]plan.Driver{
	"sqlite":   {Package: "database/sqlite", Title: "SQLite", IsFile: true},
	"postgres": {Package: "database/postgres", Title: "PostgreSQL"},
	"mysql":    {Package: "database/mysql", Title: "MySQL", DefinitionsCommit: true},
}

// checkCredentials refuses a login for a database that is a file.
func (p *Pipeline) checkCredentials(options *load.Node, driver plan.Driver) {
	if !driver.IsFile {
		return
	}
	const orServer = ", or name the driver: postgres or mysql"
	for _, key := range []string{"user", "password"} {
		if options.Has(key) {
			p.Diags.Errorf(options.KeyPos(key), diag.Conflict, "a %s database has no %s", driver.Title, key).
				Fixf("remove it" + orServer)
		}
	}
	if url := options.Get("url"); strings.Contains(url.Text(), "://") {
		p.Errorf(url, diag.Conflict, "the url of a %s database is the path of its file", driver.Title).
			Fixf("write a path" + orServer)
	}
}
