package draft

import (
	"fmt"
	"slices"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/database"
	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// laterSuffix ends the name of the pipeline that fills in a table's references.
const laterSuffix = "_links"

// mostActions is what one workflow may have.
const mostActions = 1000

func writeCopy(tables []*copiedTable, source, target *side) (*Copy, error) {
	c := &Copy{Files: map[string][]byte{}}
	workflow := &emit.Map{Spaced: true}
	workflow.Note("Drafted to copy each table after those that it refers to. It is safe to run again.")
	workflow.Set("version", 1).Set("workflow", "copy")
	params := emit.Block()
	for _, s := range []*side{source, target} {
		params.Set(s.name, emit.Word(spec.Escape(s.address)))
		if s.variable != "" {
			c.Passwords = append(c.Passwords, s.variable)
		}
	}
	workflow.Set("params", params)

	var actions []any
	if statements := target.missingSchemas(tables); statements != nil {
		connections := emit.Block()
		target.declare(params, connections)
		workflow.Set("connections", connections)
		actions = append(actions,
			emit.Block("name", "schemas", "sql", emit.Block("connection", target.name, "statements", statements)))
	}
	call := func(name string, pipeline []byte) {
		file := "tables/" + name + ".yaml"
		c.Files[file] = pipeline
		passed := emit.Line("source", "${source}", "target", "${target}")
		if workflow.Has("connections") && target.variable != "" {
			passed.Set("target_password", "${target_password}")
		}
		actions = append(actions,
			emit.Block("name", emit.Word(name), "pipeline", emit.Line("file", file, "params", passed)))
	}
	for _, t := range tables {
		now := lists.Filter(t.columns, func(c database.Column) bool { return !slices.Contains(t.later, c.Name) })
		if now == nil {
			c.Doubts = append(c.Doubts, oneLine(t.from.String())+" is left out, since it has no column to copy")
			continue
		}
		call(t.name, t.pipeline(t.name, now, t.checks, source, target))
		for _, doubt := range append((&Pipeline{fields: fieldsOf(t.columns)}).Doubts(), t.checks...) {
			c.Doubts = append(c.Doubts, t.name+": "+doubt)
		}
	}
	for _, t := range tables {
		if t.later != nil {
			call(t.name+laterSuffix, t.pipeline(t.name+laterSuffix, t.columns, nil, source, target))
		}
	}
	if len(actions) > mostActions {
		return nil, fmt.Errorf("the copy would take %d actions, and a workflow may have %d; "+
			"draft it in parts, each with its own --tables and -o", len(actions), mostActions)
	}
	c.Files[CopyWorkflow] = workflow.Set("actions", actions).Document()
	return c, nil
}

// missingSchemas returns the statements that make the schemas which the tables need.
func (s *side) missingSchemas(tables []*copiedTable) (statements []any) {
	for _, t := range tables {
		if schema := t.to.Schema; schema != s.Home && !slices.Contains(s.Schemas, schema) {
			statements = lists.AppendNew(statements,
				any(emit.Word("CREATE SCHEMA IF NOT EXISTS "+spec.Escape(driver.Quote(schema)))))
		}
	}
	return statements
}

// declare adds the side's connection, and the parameter of its password.
func (s *side) declare(params, connections *emit.Map) {
	connection := emit.Line("driver", s.driver.Name, "url", "${"+s.name+"}")
	if s.variable != "" {
		params.Set(s.name+"_password", emit.Line("secret", true, "env", s.variable))
		connection.Set("password", "${"+s.name+"_password}")
	}
	connections.Set(s.name, connection)
}

// options returns those by which a step names a table.
func (s *side) options(table driver.Name) *emit.Map {
	name := s.spelling(table)
	return emit.Block("connection", s.name).Option("schema", emit.Word(name.Schema)).Set("table", emit.Word(name.Table))
}

// pipeline returns the definition that copies some columns. It has no on_error: a copy is whole, or fails.
func (t *copiedTable) pipeline(name string, columns []database.Column, checks []string, source, target *side) []byte {
	document := &emit.Map{Spaced: true}
	document.Note("Drafted from the columns of table "+quoted(t.from.String())+".").Set("version", 1)
	params, connections := emit.Block(), emit.Block()
	for _, s := range []*side{source, target} {
		params.Set(s.name, emit.Word(spec.Escape(s.address)))
		s.declare(params, connections)
	}
	document.Set("pipeline", emit.Word(name)).Set("params", params).Set("connections", connections)

	fields, declared := fieldsOf(columns), emit.Block()
	for _, f := range fields {
		declared.Set(emit.Word(f.Name), f.after(f.declaration()))
	}
	read := emit.Block("name", "source")
	if i := slices.IndexFunc(columns, func(c database.Column) bool { return c.Zoneless }); i >= 0 {
		read.Note("CHECK: " + quoted(columns[i].Name) + " has no time zone, and is taken for UTC. " +
			"If it is local time, give the pipeline that timezone.")
	}
	read.Set("read_table", source.options(t.from).Set("fields", declared))

	keys, renamed := keysAndColumns(columns, fields)
	options := target.options(t.to)
	if keys != nil {
		options.Set("mode", "upsert").Set("keys", keys)
	} else {
		options.Set("mode", "replace").Set("allow_empty", true)
	}
	write := emit.Block("name", "target")
	for _, check := range checks {
		write.Note("CHECK: " + check)
	}
	write.Set("write_table", options.Option("create", !t.exists).Option("columns", renamed))
	return document.Set("steps", []any{read, write}).Document()
}
