package lower

import "github.com/sluice-etl/sluice/compiler/plan"

// drivers holds every kind of database, by its name in the schema.
var drivers = map[string]plan.Driver{
	"sqlite":   {Package: "database/sqlite", Title: "SQLite", IsFile: true},
	"postgres": {Package: "database/postgres", Title: "PostgreSQL"},
	"mysql":    {Package: "database/mysql", Title: "MySQL", DefinitionsCommit: true},
}
