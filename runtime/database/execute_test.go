package database_test

import (
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestExecute(t *testing.T) {
	onEach(t, func(b *fixture) {
		const note = `'); DROP TABLE loads; --`
		params := []spec.Param{
			{Name: "id", Type: spec.Type{Kind: spec.Int}, Default: "7"},
			{Name: "note", Type: spec.Type{Kind: spec.String}, Default: note},
			{Name: "day", Type: spec.Type{Kind: spec.Date}, Default: "2026-02-27"},
		}
		execute := func(autoCommit bool, statements ...string) (committed bool, err error) {
			run, err := engine.Idle(b.Context(), params, nil, b.config)
			need(b.T, err)
			options := spec.SQL{Statements: statements, Params: params, AutoCommit: autoCommit, DefinitionsCommit: b.Driver == "mysql"}
			err = b.connect(run).Execute(options, func() { committed = true })
			return committed, err
		}
		b.exec("CREATE TABLE loads (id INTEGER PRIMARY KEY, note VARCHAR(50), day DATE, total INTEGER)")
		const insert = "INSERT INTO loads VALUES (${id}, ${note}, ${day}, ${nothing})"
		if committed, err := execute(false, insert); err != nil || !committed {
			b.Fatal(committed, err)
		}
		const kept = "SELECT note FROM loads WHERE id = 7 AND day = '2026-02-27' AND total IS NULL"
		b.holds(kept, note)

		if committed, err := execute(false, "UPDATE loads SET note = 'new'", insert); err == nil || committed {
			b.Error(committed, err)
		}
		b.holds(kept, note)
		if committed, err := execute(false, "CREATE TABLE other (id INTEGER)", insert); err == nil || committed != (b.Driver == "mysql") {
			b.Error(committed, err)
		}
		if committed, err := execute(true, "UPDATE loads SET note = 'new'", insert); err == nil || !committed {
			b.Error(committed, err)
		}
		b.holds(kept, "new")

		// A statement that fails may still have committed.
		if committed, err := execute(true, "UPDATE loads SET total = NULL; DELETE FROM missing"); err == nil || !committed {
			b.Error(committed, err)
		}
		if committed, err := execute(false, "UPDATE loads SET note = 'own'", "commit;", insert); err == nil || !committed {
			b.Error(committed, err)
		}
		b.holds(kept, "own")
		committed, err := execute(false, "UPDATE loads SET note = 'before'", "CREATE TABLE loads (id INTEGER)")
		if err == nil || committed != (b.Driver == "mysql") {
			b.Error(committed, err)
		}
		b.holds(kept, map[bool]string{true: "before", false: "own"}[committed])
	})
}
