package compiler

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/internal/redact"
	"github.com/sluice-etl/sluice/runtime/cli"
	"github.com/sluice-etl/sluice/runtime/cli/environment"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value/zone"
)

// Params holds the parameters that some files of a project declare. The zero value holds none.
type Params struct {
	byName map[string][]declaredParam
	// Incomplete says that a file has a mistake, and so may declare more.
	Incomplete bool
}

type declaredParam struct {
	spec.Param
	// of is nil for a parameter of the project's file.
	of *plan.Pipeline
}

func (p *Params) add(params ...declaredParam) {
	if p.byName == nil {
		p.byName = map[string][]declaredParam{}
	}
	for _, param := range params {
		p.byName[param.Name] = append(p.byName[param.Name], param)
	}
}

// Merge adds the parameters of other files.
func (p *Params) Merge(other Params) {
	p.Incomplete = p.Incomplete || other.Incomplete
	for _, params := range other.byName {
		p.add(params...)
	}
}

// Has reports whether a parameter is declared.
func (p Params) Has(name string) bool { return p.byName[name] != nil }

// IsSecret reports whether a name is declared as a secret anywhere, or sounds like one.
func (p Params) IsSecret(name string) bool {
	return redact.IsCredentialName(name) || redact.IsPasswordName(name) ||
		slices.ContainsFunc(p.byName[name], func(param declaredParam) bool { return param.Secret })
}

// paramsOf returns the parameters of a definition and of all that it calls. The definition is nil after a mistake.
func paramsOf(definition *plan.Pipeline) Params {
	params := Params{Incomplete: definition == nil}
	if definition == nil {
		return params
	}
	all, _ := lists.Reach([]*plan.Pipeline{definition}, (*plan.Pipeline).Callees)
	for _, p := range all {
		for _, param := range p.Params {
			params.add(declaredParam{param, p})
		}
	}
	return params
}

func paramsOfProject(declared *load.Node) Params {
	params := Params{Incomplete: declared == nil || declared.Broken()}
	for _, e := range declared.Get("params").Entries() {
		params.add(declaredParam{Param: spec.Param{Name: e.Key, Secret: e.Value.Get("secret").Bool()}})
	}
	return params
}

// ReadEnvironment reads an environment file as a binary does. It returns nil if it has added an error to diags.
func ReadEnvironment(path string, diags *diag.List) *environment.File {
	file, _ := readEnvironment(path, diags)
	return file
}

// keyOfLine matches the part of a line that is surely no value.
var keyOfLine = regexp.MustCompile(`^([ \t]*)(?:[\w.-]+:[ \t]+)?`)

func readEnvironment(path string, diags *diag.List) (*environment.File, *diag.Source) {
	text, err := environment.Read(path)
	source := &diag.Source{Name: path, Text: bytes.TrimPrefix(text, []byte("\uFEFF"))}
	pos := diag.Pos{Source: source}
	if err != nil {
		diags.Errorf(pos, diag.Unreadable, "this cannot be read: %v", err).Fixf("check the path and its permissions")
		return nil, nil
	}
	file, err := environment.Parse(text)
	if err == nil {
		return file, source
	}
	message := err.Error()
	if placed, ok := errors.AsType[*environment.LineError](err); ok {
		// Nobody knows what a line that cannot be read holds, so no value on it is shown.
		match := keyOfLine.FindSubmatchIndex(source.Text[source.LineStarts()[placed.Line-1]:])
		pos.Line, pos.Column, message = placed.Line, match[3]+1, placed.Message
		diag.Pos{Source: source, Line: pos.Line, Column: match[1] + 1}.Conceal("")
	}
	message, fix, ok := strings.Cut(message, "; ")
	if !ok {
		fix = "write \"version: 1\", then \"params:\", and under that one \"name: value\" for each name"
	}
	diags.Errorf(pos, diag.Syntax, "%s", message).Fixf("%s", fix)
	return nil, nil
}

// CheckEnvironment reports the mistakes of an environment file, for a project that has some parameters. Only what
// would fail a run is an error.
func CheckEnvironment(path string, params Params, diags *diag.List) {
	file, source := readEnvironment(path, diags)
	if file == nil {
		return
	}
	tree := load.Positions(source)
	written, usedInFile := map[string]load.Entry{}, paramsUsedBy(tree)
	for _, e := range variablesOf(tree) {
		written[e.Key] = e
		if !params.Has(e.Key) || params.IsSecret(e.Key) {
			cmp.Or(e.Value.Pos(), e.Pos).Conceal("")
		}
	}
	orWhole := func(pos diag.Pos) diag.Pos {
		pos.Source = source
		return pos
	}
	for _, name := range slices.Sorted(maps.Keys(file.Params)) {
		for _, param := range params.byName[name] {
			if !checkValue(param, file.Params[name], orWhole(written[name].Value.Pos()), diags) {
				break
			}
		}
		if !params.Has(name) && !params.Incomplete && !slices.Contains(usedInFile, name) {
			d := diags.Notef(orWhole(written[name].Pos), diag.UnknownParam,
				"no definition of the project has a parameter %q, so a run ignores it", name)
			d.Fixf("remove it, or declare it under params")
			if near, ok := diag.Nearest(name, slices.Sorted(maps.Keys(params.byName))); ok {
				d.Fixf("did you mean %q?", near)
			}
		}
	}
	for _, config := range file.RunConfigs {
		if err := cli.CheckRunConfig(config); err != nil {
			message, fix, _ := strings.Cut(err.Error(), "; ")
			pos := orWhole(tree.Get("run_configs").KeyPos(config.Name))
			diags.Errorf(pos, diag.BadValue, "%s", message).Fixf("%s", fix)
		}
	}
}

// variablesOf returns where each name and value of an environment file is written, in our form or in Apache Hop's.
func variablesOf(tree *load.Node) []load.Entry {
	entries := slices.Clone(tree.Get("params").Entries())
	for _, variable := range slices.Concat(tree.Get("config").Get("variables").Items(), tree.Get("variables").Items()) {
		name := variable.Get("name")
		entries = append(entries, load.Entry{Key: name.Text(), Pos: name.Pos(), Value: variable.Get("value")})
	}
	return entries
}

// sampleClock holds values of the built-in names whose form is known before a run.
var sampleClock = map[string]string{"run.date": "2026-01-31", "run.time": "120000"}

// checkValue reports whether a run would take a template as the value of a parameter. No message quotes the value,
// which may have been made from a secret.
func checkValue(param declaredParam, template string, pos diag.Pos, diags *diag.List) bool {
	if param.of == nil {
		return true
	}
	text := template
	if !param.Secret {
		isKnown := true
		for piece := range spec.Pieces(template) {
			if piece.IsName && !slices.Contains(engine.BuiltIns, piece.Text) {
				diags.Errorf(pos, diag.UnknownParam,
					"the value of %s has ${%s}, which is not set above it", param.Name, piece.Text).
					Fixf("set it on a line above, or use one of: %s", strings.Join(engine.BuiltIns, ", "))
				return false
			}
			isKnown = isKnown && (!piece.IsName || sampleClock[piece.Text] != "")
		}
		if !isKnown {
			return true
		}
		text = spec.Expand(template, func(name string) string { return sampleClock[name] })
	}
	rules, _ := zone.Load(param.of.Zone) // the definition has compiled
	fault := engine.CheckText(text, param.Type, rules)
	if fault != 0 {
		diags.Errorf(pos, diag.TypeMismatch, "the value of %s %s", param.Name, fault.Problem()).
			Fixf("write a value of the type %s, which %s declares", param.Type, param.of.File)
	}
	return fault == 0
}
