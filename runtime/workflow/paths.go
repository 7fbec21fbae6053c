package workflow

import (
	"os"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// The name of a listed file never acts as a glob. So each value travels as an [engine.Path], which knows the wildcards
// in it that are only part of such a name.

// expandPath is Expand for a path. It also hides any secret in the forms that it takes once the path is cleaned.
func (a *Attempt) expandPath(template string) string {
	return spec.Expand(template, func(name string) string {
		if slices.ContainsFunc(a.run.Params, func(p spec.Param) bool { return p.Name == name && p.Secret }) {
			for _, spelling := range engine.PathSpellings(a.Value(name)) {
				a.Hide(spelling)
			}
		}
		return a.Value(name)
	})
}

// path expands a template.
func (a *Attempt) path(template string) engine.Path {
	return engine.Path{Text: a.expandPath(template), Blanked: spec.Expand(template, a.blanked)}
}

// blanked returns the [engine.Path.Blanked] of what ${name} stands for.
func (a *Attempt) blanked(name string) string {
	if field, ok := strings.CutPrefix(name, "row."); ok {
		return a.row[field].Blanked
	}
	if strings.HasPrefix(name, "failure.") {
		return a.Value(name)
	}
	if variable, set := a.run.variable(name); set {
		return variable.Blanked
	}
	return a.run.params.BlankedText(name)
}

// pattern returns a template's path as [find] is to search for it.
func (a *Attempt) pattern(template string) string {
	path := a.path(template)
	if _, err := os.Lstat(path.Text); err == nil {
		return path.Text
	}
	return path.Glob()
}

// assigned returns the value of an assignment. An expression is worked out a second time, from blanked values, to
// tell its own wildcards from those of a name.
func (a *Attempt) assigned(to Assignment) (engine.Path, error) {
	if to.Compute == nil {
		return engine.Path{Text: a.Expand(to.Template), Blanked: spec.Expand(to.Template, a.blanked)}, nil
	}
	text, err := to.Compute.evaluate(a)
	if plain := engine.PlainPath(text); err != nil || !plain.HasBlanks() {
		return plain, err
	}
	blanked := to.Compute(Scope{Params: a.run.params.Blanked(), state: a.run, blanked: true}, new(engine.Block))
	return engine.DerivedPath(text, blanked), nil
}

// markHanded keeps all that a pipeline hands up from acting as a glob, if a name with a wildcard may be in it.
func markHanded(config engine.Config) {
	h := config.Handover
	met := h.MetWildcard.Load()
	for name, text := range config.Given {
		met = met || config.Blanked[name] != text
	}
	hasBlanks := func(text string) bool { return h.Given.Path(text).HasBlanks() }
	for _, row := range h.Given.Rows {
		met = met || slices.ContainsFunc(row, hasBlanks)
	}
	if !met {
		return
	}
	h.Result.Plain, h.Blanked = true, map[string]string{}
	for name, text := range h.Variables {
		h.Blanked[name] = engine.PlainPath(text).Blanked
	}
}
