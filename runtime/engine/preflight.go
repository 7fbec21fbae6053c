package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// A preflight builds a run, and in place of its phases calls the checks that its parts have registered. A check
// changes nothing, takes no lock that others would wait for, and reads no stream.

type check struct {
	step      int
	do        func() error
	templates []string
}

// OnPreflight registers, while the run is built, a check of what a step will need; the step is -1 for the pipeline as
// a whole. The check returns its problems, joined by [errors.Join], and may put [Uncheckedf] among them. It is left
// out, aloud, if one of the templates has a value that only a running workflow could give.
func (r *Run) OnPreflight(step int, do func() error, templates ...string) {
	if r.Preflight != nil {
		r.checks = append(r.checks, check{step, do, templates})
	}
}

// Prober is a [Source] that a preflight checks by starting and stopping it, once for each of its inputs.
type Prober interface {
	Probe(Source) error
}

// Expect notes what the pipeline would make, for the actions that follow it.
func (r *Run) Expect(product Product) { r.products = append(r.products, product) }

// standIns are values for the parameters that are not known, so that the run can be built.
var standIns = map[spec.Kind]string{
	spec.Bool: "true", spec.Date: "2000-01-01", spec.Timestamp: "2000-01-01 12:00:00", spec.Bytes: `\x00`,
}

// RunPreflight adds the pipeline's findings to config.Preflight. Unknown names the parameters that have no value yet.
func (p *Pipeline) RunPreflight(ctx context.Context, config Config, unknown map[string]bool) {
	given := map[string]string{}
	maps.Copy(given, config.Given)
	for _, param := range p.Params {
		if unknown[param.Name] {
			given[param.Name] = cmp.Or(standIns[param.Type.Kind], "1")
		}
	}
	config.Given = given
	r := p.Start(ctx, config)
	defer r.Leave()
	r.unknown = unknown
	switch {
	case r.ending == nil && r.Preflight.Visit != nil:
		r.Preflight.Visit(r, len(unknown) == 0)
	case r.ending == nil:
		r.runChecks()
	case len(unknown) > 0:
		names := strings.Join(slices.Sorted(maps.Keys(unknown)), ", ")
		r.note(noStep, Uncheckedf("the pipeline, since only a run gives a value to %s", names))
	default:
		cause := r.ending.Cause
		r.Preflight.Note(cmp.Or(cause.Step, p.Name), r.refusal(), func(error) *report.Cause { return cause })
	}
}

func (r *Run) runChecks() {
	for _, phase := range r.Phases {
		if prober, ok := phase.Source.(Prober); ok {
			r.OnPreflight(phase.Step, func() error { return prober.Probe(phase.Source) })
		}
	}
	slices.SortStableFunc(r.checks, func(a, b check) int { return cmp.Compare(a.step, b.step) })
	for _, c := range r.checks {
		if r.Context.Err() != nil {
			return
		}
		err := r.Known(c.templates...)
		if err == nil {
			err = c.do()
		}
		r.note(c.step, err)
	}
	for _, product := range r.products {
		r.Preflight.Expect(product)
	}
}

func (r *Run) note(step int, err error) {
	subject, kind := r.pipeline.Name, report.System
	if step != noStep {
		subject = r.Step(step).Name
		if r.Step(step).Access == spec.Reads {
			kind = report.BadInput
		}
	}
	r.Preflight.Note(subject, err, func(err error) *report.Cause { return r.EndingBy(step, err, kind).Cause })
}

// Known returns an [Uncheckedf] if a template has a parameter whose value a preflight does not know.
func (r *Run) Known(templates ...string) error {
	for _, template := range templates {
		for piece := range spec.Pieces(template) {
			if piece.IsName && r.unknown[piece.Text] {
				return Uncheckedf("what depends on ${%s}, since only a run gives it a value", piece.Text)
			}
		}
	}
	return nil
}

// Outline expands a template, with a star for each hole and for each value that a preflight does not know.
func (r *Run) Outline(template string) string {
	return spec.Expand(strings.ReplaceAll(template, spec.Hole, "*"), func(name string) string {
		if r.unknown[name] {
			return "*"
		}
		return r.Params.Text(name)
	})
}
