package database

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// noStep stands for the run as a whole in the log.
const noStep = -1

// verb returns the first word of a statement, in upper case. Comments before it are passed over.
func verb(statement string) string {
	statement = strings.TrimSpace(statement)
	for open, end := range map[string]string{"--": "\n", "/*": "*/"} {
		if strings.HasPrefix(statement, open) {
			_, rest, _ := strings.Cut(statement, end)
			return verb(rest)
		}
	}
	return strings.ToUpper(append(strings.Fields(statement), "")[0])
}

// rowVerbs start the statements that a rollback undoes in every database.
var rowVerbs = []string{"INSERT", "UPDATE", "DELETE", "REPLACE", "SELECT", "WITH"}

// commitWords finds a script's own end of the transaction. A false match only costs a retry.
var commitWords = regexp.MustCompile(`(?i)\bCOMMIT\b|(^|;)\s*END\b`)

// mayCommit reports whether a statement can change something for good. It can even if it fails: it may be a script
// or a procedure that got half way, its answer may be lost, and MySQL commits before it tries a CREATE.
func mayCommit(options spec.SQL, statement string) bool {
	return options.AutoCommit || commitWords.MatchString(statement) ||
		options.DefinitionsCommit && !slices.Contains(rowVerbs, verb(statement))
}

// Execute runs statements in a session of their own, and binds each ${name} as a value: that of the run's parameter
// if it is among options.Params, and else null. It calls committed once anything may have changed for good.
func (c *Connection) Execute(options spec.SQL, committed func()) error {
	ctx := c.run.Context
	c.settings.Create = verb(options.Statements[0]) == "CREATE"
	c.settings.Lasting = slices.ContainsFunc(options.Statements, func(statement string) bool {
		return mayCommit(options, statement)
	})
	session, err := c.begin(ctx, noStep, true)
	if err != nil {
		return err
	}
	defer session.Close()
	switch {
	case options.AutoCommit:
		err = session.Exec(ctx, "COMMIT")
	case options.DefinitionsCommit: // or else each statement behind a CREATE would commit by itself
		err = session.Exec(ctx, "SET autocommit = 0")
	}
	if err != nil {
		return report.Errorf("connection %s: %w", report.Safe(c.name), err)
	}
	for i, statement := range options.Statements {
		if mayCommit(options, statement) {
			committed()
		}
		if err := c.execute(session, statement, options.Params); err != nil {
			return report.Errorf("statement %d on connection %s: %w", i+1, report.Safe(c.name), err)
		}
	}
	if options.AutoCommit {
		return nil
	}
	if err = session.Verify(ctx); err == nil {
		committed()
		err = session.Exec(context.WithoutCancel(ctx), "COMMIT")
	}
	if err != nil {
		return report.Errorf("connection %s failed to commit: %w", report.Safe(c.name), err)
	}
	return nil
}

func (c *Connection) execute(session driver.Session, statement string, params []spec.Param) error {
	binder := Reader{Connection: c, options: spec.ReadTable{Params: params}}
	var args []driver.Value
	sql := spec.Expand(statement, func(name string) string {
		arg := driver.Value{Kind: driver.Null}
		if slices.ContainsFunc(params, func(p spec.Param) bool { return p.Name == name }) {
			arg = binder.argument(name)
		}
		args = append(args, arg)
		return c.driver.Placeholder(len(args))
	})
	return session.ExecBound(c.run.Context, sql, args)
}
