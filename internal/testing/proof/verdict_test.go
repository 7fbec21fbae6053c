package proof

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
)

// explains checks that a result is one of those that the model allows.
func (p *pipeline) explains(got result, outcomes []outcome) error {
	if slices.ContainsFunc(p.unmodelled, func(name string) bool { return outcomes[0].params[name] != p.defaults[name] }) {
		return nil
	}
	if p.shared {
		tripped, err := p.checkShared(got, outcomes)
		if tripped || err != nil {
			return err
		}
	}
	var objections []error
	for _, o := range outcomes {
		check := p.checkComplete
		if o.ending != nil {
			check = p.checkEnded
		}
		err := check(got, o)
		if err == nil {
			return nil
		}
		objections = append(objections, err)
	}
	return errors.Join(append(objections, fmt.Errorf("the status is %s, and the cause %+v", got.Status, got.Cause))...)
}

func (e event) caused(got result) bool {
	status := report.Failed
	if strings.HasPrefix(e.mode, "stop") {
		status = report.Stopped
	}
	return got.Status == status && string(got.Cause.Kind) == e.kind && got.Cause.Step == e.step &&
		(got.Cause.Line == e.line || e.anyLine && got.Cause.Line == 0)
}

func (p *pipeline) checkComplete(got result, o outcome) error {
	if o.stops == nil && got.Status != report.Success || o.stops != nil && !slices.ContainsFunc(o.stops, func(e event) bool { return e.caused(got) }) {
		return fmt.Errorf("the model publishes everything, with the stops %+v", o.stops)
	}
	if p.shared && o.overBudget(inOwnPass) {
		return errors.New("the model is over its shared budget")
	}
	for _, s := range p.sinks {
		if err := s.check(got, o.rows[s.stream], len(o.rows[s.stream])); err != nil {
			return err
		}
	}
	for _, s := range got.Steps {
		want, known := o.counts[s.Name]
		if known && want != (counts{int(s.Read), int(s.Added), int(s.Written), int(s.Rejected), int(s.Merged)}) {
			return fmt.Errorf("%s counts %+v, and the model %+v", s.Name, s.Counts, want)
		}
		var sides [2][4]int
		for i, side := range s.Sides {
			sides[i] = [4]int{int(side.Read), int(side.Rejected), int(side.Matched), int(side.Unmatched)}
		}
		if sides != o.sides[s.Name] {
			return fmt.Errorf("the sides of %s count %v, and in the model %v", s.Name, sides, o.sides[s.Name])
		}
	}
	return nil
}

// checkEnded is for a run that publishes only rejects: all that come before the row that ended it, and none after.
func (p *pipeline) checkEnded(got result, o outcome) error {
	e := o.ending
	if !e.caused(got) {
		return fmt.Errorf("the model ends with %+v", *e)
	}
	for _, s := range p.sinks {
		rows := o.rows[s.stream]
		before := func(at int) int {
			return len(slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.at > at }))
		}
		var err error
		switch _, published := got.files[s.file()]; {
		case !s.rejects && published:
			err = fmt.Errorf("%s was published", s.step)
		case s.rejectsOf == e.step:
			err = s.check(got, rows[:e.records], e.records)
		case s.inStep && s.pass == e.pass:
			err = s.check(got, rows[:before(e.at)], before(e.at-1))
		case s.inStep && e.pass.follows(s.pass):
			err = s.check(got, rows, len(rows))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s sink) file() string { return s.step + "." + s.format.kind }

// check compares the sink's file with some rows, of which it must have the least, and may lack the rest.
func (s sink) check(got result, rows []row, least int) error {
	text, published := got.files[s.file()]
	if !published {
		return fmt.Errorf("%s was not published", s.step)
	}
	text, ok := s.format.body(s.fields, text)
	if !ok {
		return fmt.Errorf("%s does not hold the fields %v in its layout: %.200q", s.step, names(s.fields), text)
	}
	for i, r := range rows {
		if text == "" && i >= least {
			break
		}
		values := make([]value, len(s.fields))
		for k, f := range s.fields {
			values[k] = r.cells[f.name]
			if t, ok := values[k].(instant); ok {
				values[k] = instant{t.In(s.zone)}
			}
		}
		rest, ok := s.format.cutRow(text, s.fields, values)
		if !ok {
			return fmt.Errorf("%s, row %d of %d: %v should be\n%.1000q, but there is\n%.1000q",
				s.step, i+1, len(rows), names(s.fields), csvRow(s.fields, values), text)
		}
		text = rest
	}
	if text != "" {
		return fmt.Errorf("%s should end after %d rows, but goes on with %.200q", s.step, len(rows), text)
	}
	return nil
}
