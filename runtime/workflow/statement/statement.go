// Package statement is the sql action of a workflow.
package statement

import (
	"github.com/sluice-etl/sluice/runtime/database"
	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/workflow"
)

// Execute returns the task of a sql action. The zone is that of the connection; nil is UTC.
func Execute(options spec.SQL, connection spec.Connection, d driver.Driver, zone *value.Zone) workflow.Task {
	execute := func(a *workflow.Attempt) error {
		run, present, err := a.Bind(options.Params)
		if err != nil {
			return err
		}
		bound := options
		bound.Params = present
		return database.NewConnection(run, connection, d, zone).Execute(bound, a.NoteCommit)
	}
	check := func(a *workflow.Attempt) error {
		if err := a.Known(connection.URL, connection.User, connection.Password); err != nil {
			a.Expect(engine.Product{AnyTable: true})
			return err
		}
		run, _, err := a.Bind(nil)
		if err != nil {
			return err
		}
		return database.NewConnection(run, connection, d, zone).CheckStatements(options)
	}
	return workflow.Checked{Task: workflow.TaskFunc(execute), Check: check}
}
