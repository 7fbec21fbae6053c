// Package workflow converts a Hop workflow. Each kind of action has a function, and a line in the table of converters.
package workflow

import (
	"path/filepath"
	"slices"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/internal/hop/pipeline"
	"github.com/sluice-etl/sluice/internal/hop/project"
	"github.com/sluice-etl/sluice/internal/hop/tree"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// converters has the kinds of action by their ids, in lower case.
var converters = map[string]func(*action){
	"abort":            abort,
	"delete_file":      deleteFile,
	"dummy":            dummy,
	"file_exists":      fileExists,
	"mail":             mail,
	"pipeline":         call,
	"runpipelinetests": runTests,
	"set_variables":    setVariables,
	"simple_eval":      simpleEvaluation,
	"special":          start,
	"sql":              sql,
	"success":          success,
	"workflow":         call,
	"write_to_log":     writeToLog,
}

// Library finds the other files of the project, converted.
type Library interface {
	// Definition returns the pipeline or workflow in one of Hop's files, and the path of its new file.
	Definition(path string) (*pipeline.Definition, string, error)
	// Test returns the path of the new file of a unit test, or "" if the test is one that Hop does not run.
	Test(name string) (string, error)
}

// converter holds one workflow while it is converted.
type converter struct {
	*pipeline.Definition
	library Library
	// folder is that of the new file.
	folder string
	// actions are those that run, each after all that lead to it.
	actions []*action
	taken   map[string]bool
}

// action is an action of Hop's, and the one that it is becoming.
type action struct {
	project.Element
	c       *converter
	kind    string
	in, out []*hop

	key     string
	options any
	// assigns has the variables that it sets, and result the fields of the rows that it hands up.
	assigns []string
	result  []pipeline.Field
}

// Convert converts the root element of a .hwf file, for a new file in a folder.
func Convert(root *tree.Node, scope *project.Scope, library Library, folder string) (*pipeline.Definition, error) {
	c := &converter{
		Definition: &pipeline.Definition{Scope: scope}, library: library, folder: folder, taken: map[string]bool{},
	}
	scope.Declare(root.All("parameters/parameter"))
	if err := c.readGraph(root); err != nil {
		return nil, err
	}
	for _, a := range c.actions {
		a.convert()
	}
	scope.Assigned = nil
	c.startReassigned()
	actions := c.emitActions()
	c.Document = scope.Document("workflow", root, root).Set("actions", actions)
	return c.Definition, nil
}

func (a *action) convert() {
	a.Scope.Assigned = nil
	for _, earlier := range a.earlier() {
		a.Scope.Assigned = append(a.Scope.Assigned, earlier.assigns...)
	}
	if convert, known := converters[a.kind]; known {
		convert(a)
	} else {
		a.Refusef("the action %s is not supported", a.Text("type"))
		a.IgnoreAll()
	}
	if a.key == "" {
		a.becomes("log", a.Text("type"))
	}
	a.Ignore("parallel")
	a.CheckUnread()
	a.c.Variables = append(a.c.Variables, a.assigns...)
	if a.result != nil {
		a.c.Result = a.result
	}
}

func (a *action) becomes(key string, options any) { a.key, a.options = key, options }

// startReassigned finds the variables that are both parameters and set, and has Start give them their first values.
func (c *converter) startReassigned() {
	first, p := c.actions[0], c.Scope.Project
	values := emit.Block()
	for _, name := range c.Variables {
		_, isGiven := p.Variable(name)
		if c.Scope.Param(name) == nil && !isGiven {
			continue
		}
		if !slices.Contains(p.Reassigned, name) {
			p.Reassigned = append(p.Reassigned, name)
		}
		values.Set(p.AssignedName(name), c.Scope.Use(project.Param{Name: name}, first.Place()))
		first.Differsf("a parameter never changes, so %s goes by the name %s once it has been set",
			name, p.AssignedName(name))
	}
	if values.Len() > 0 {
		first.becomes("set", values)
	}
}

// freeName returns a name that no action has yet, and takes it.
func (c *converter) freeName(name string) string {
	for c.taken[name] {
		name += "'"
	}
	c.taken[name] = true
	return name
}

// relative returns a path as the new file refers to it.
func (c *converter) relative(path string) string {
	if relative, err := filepath.Rel(c.folder, path); err == nil {
		path = relative
	}
	return spec.Escape(filepath.ToSlash(path))
}
