package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
)

// everyStep is the value of a bare --reset-state.
const everyStep = "*"

func (o *options) resetState(step string) (err error) {
	o.state.Reset = true
	if step != everyStep {
		o.state.Step, err = word(step)
	}
	return err
}

func (o *options) checkStateFlags() error {
	request := o.state
	switch {
	case request.Show && request.Reset, request.DropUnpublished && (request.Show || request.Reset):
		return errors.New("give only one of --show-state, --reset-state and --drop-unpublished")
	case request != engine.StateRequest{} && (o.sharding != sharding{} || o.startAction != "" || o.preflighting):
		return errors.New("the flags for the state run nothing, so they go with no shards, --startaction or --preflight")
	}
	return nil
}

// serveState shows or changes the state of a pipeline, or of those that a workflow runs.
func (s *session) serveState(ctx context.Context, p Program) int {
	s.logfile = ""
	closeLog, _ := s.openLog() // only a file can fail
	defer closeLog()
	check := p.Pipeline.Check
	if p.Workflow != nil {
		check = p.Workflow.Check
	}
	// The first pass finds any mistake in the parameters, before a state is changed.
	err := s.applyEnvironment(p.definition())
	config := s.configure()
	if err == nil {
		err = check(ctx, config)
	}
	found, exit := false, ExitSuccess
	config.Inspect = func(action string, pipeline *engine.Pipeline, run *engine.Run) {
		request, concerned := within(s.state, action)
		if !pipeline.Remembers || !concerned {
			return
		}
		found = true
		if err := s.serve(request, run); err != nil {
			s.log.Printf(logs.Error, pipeline.Name, "%v", err)
			exit = ExitFailure
		}
	}
	if err == nil {
		err = check(ctx, config)
	}
	switch {
	case err != nil || found:
	case p.Workflow != nil && s.state.Step != "":
		err = fmt.Errorf("%q is no action whose pipeline has a state; write ACTION or ACTION/STEP", s.state.Step)
	default:
		err = errors.New("the definition has no state")
	}
	if err != nil {
		s.log.Printf(logs.Error, s.subject, "%v", err)
		return ExitUsage
	}
	return exit
}

// within returns a request as the pipeline of an action is to take it, and whether it is meant for that at all.
func within(request engine.StateRequest, action string) (_ engine.StateRequest, concerned bool) {
	if request.Step == "" || action == "" {
		return request, true
	}
	if strings.HasPrefix(action+"/", request.Step+"/") {
		request.Step = ""
		return request, true
	}
	request.Step, concerned = strings.CutPrefix(request.Step, action+"/")
	return request, concerned
}

func (s *session) serve(request engine.StateRequest, run *engine.Run) error {
	if run == nil {
		return errors.New("only a running workflow knows its parameters; to reach its state, run the pipeline by itself")
	}
	answer, err := run.State.Serve(request)
	if err == nil {
		_, err = fmt.Fprintln(s.stdout, s.log.Mask(answer))
	}
	return err
}

// stateTable shows how far each step that remembers has got.
func stateTable(prefix string, state *report.State) string {
	if state == nil {
		return ""
	}
	t := table{figures: []int{3}}
	t.add("state of", "before", "after", "already loaded")
	for _, step := range state.Steps {
		after := step.After.String()
		if step.Backfill {
			after += " (a backfill)"
		}
		t.add(prefix+step.Step, step.Before.String(), after, report.Count(step.AlreadyLoaded))
	}
	return t.unlessEmpty()
}

func (s *session) logState(state *report.State) {
	if state == nil {
		return
	}
	for _, step := range state.Steps {
		s.log.Printf(logs.Basic, step.Step, "state_before=%q state_after=%q already_loaded=%d",
			step.Before, step.After, step.AlreadyLoaded)
	}
}
