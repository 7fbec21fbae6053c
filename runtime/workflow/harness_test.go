package workflow

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// act makes an action. Each hop is spelled as trigger:target.
func act(name string, task Task, hops ...string) Action {
	action := Action{Action: spec.Action{Name: name, Kind: "test"}, Task: task}
	for _, hop := range hops {
		on, to, _ := strings.Cut(hop, ":")
		action.Hops = append(action.Hops, spec.ActionHop{On: spec.Trigger(on), To: to})
	}
	return action
}

func (a Action) with(change func(*spec.Action)) Action {
	change(&a.Action)
	return a
}

func (a Action) parallel() Action { return a.with(func(s *spec.Action) { s.Parallel = true }) }

func (a Action) waitingFor(names ...string) Action {
	return a.with(func(s *spec.Action) { s.WaitFor = names })
}

func (a Action) retried(times string) Action {
	return a.with(func(s *spec.Action) { s.Retry = spec.Retry{Times: times, Delay: "1s"} })
}

var (
	succeed = TaskFunc(func(*Attempt) error { return nil })
	fail    = TaskFunc(func(*Attempt) error { return errors.New("it broke") })
	hang    = TaskFunc(func(a *Attempt) error {
		<-a.Context.Done()
		return a.Context.Err()
	})
)

func answering(yes bool) Task {
	return Check(func(Scope, *engine.Block) bool { return yes }, "it is not so")
}

type outcome struct {
	*report.Run
	// order names the actions of the top workflow, once for each attempt.
	order, log string
}

func (o outcome) action(name string) (found report.Action) {
	for _, action := range o.Actions {
		if action.Name == name {
			found = action
		}
	}
	return found
}

func (o outcome) want(t *testing.T, status report.Status, order string) {
	t.Helper()
	if o.Status != status || o.order != order {
		t.Errorf("got %s after %q, want %s after %q\n%s", o.Status, o.order, status, order, o.log)
	}
}

func (o outcome) wantCause(t *testing.T, kind report.CauseKind, action, message string) {
	t.Helper()
	if c := o.Cause; c == nil || c.Kind != kind || c.Action != action || !strings.Contains(c.Message, message) {
		t.Errorf("got the cause %+v, want %s at %q with %q", c, kind, action, message)
	}
}

func play(t *testing.T, actions ...Action) outcome {
	return playWith(t.Context(), Workflow{Actions: actions}, engine.Config{}, "")
}

func playWith(ctx context.Context, w Workflow, config engine.Config, start string) outcome {
	var (
		mu    sync.Mutex
		order []string
		log   strings.Builder
	)
	actions := w.Actions
	w.Actions = nil
	for _, action := range actions {
		if _, rehearses := action.Task.(validator); !rehearses {
			task := action.Task
			action.Task = TaskFunc(func(a *Attempt) error {
				mu.Lock()
				order = append(order, action.Name)
				mu.Unlock()
				return task.Do(a)
			})
		}
		w.Actions = append(w.Actions, action)
	}
	config.Log = logs.New(&log, logs.Basic, false)
	account := w.Run(ctx, config, start, nil)
	return outcome{account, strings.Join(order, " "), log.String()}
}

// source has one row, and calls a function as it starts.
type source func() error

func (s source) Start() error { return s() }

func (source) Stop() {}

// onePhase returns a real pipeline of one row. Start is called as its source starts, and loops on the row.
func onePhase(start func(*engine.Run) error, loops func(*engine.Block), params ...spec.Param) *engine.Pipeline {
	return &engine.Pipeline{
		Pipeline: spec.Pipeline{
			Name: "callee", Params: params, Counters: 1,
			Steps: []spec.Step{{Name: "rows", Kind: "rows", Read: []int{0}, Written: []int{0}}},
		},
		Build: func(r *engine.Run) []engine.Phase {
			var dispenser engine.Dispenser
			left := 1
			take := func() (rows int, _ error) {
				rows, left = left, 0
				return rows, nil
			}
			return []engine.Phase{{Loops: [][]int{{0}}, Source: source(func() error { return start(r) }), Worker: func(b *engine.Block) func() {
				b.ReadFrom(func() bool { return dispenser.Take(b, take) })
				return func() {
					if b.Counts[0]++; loops != nil {
						loops(b)
					}
				}
			}}}
		},
	}
}

func stopping() Task {
	stop := func(b *engine.Block) { b.Abort(0, 0, engine.Origin{}, spec.AbortStop, "enough") }
	return RunPipeline(onePhase(func(*engine.Run) error { return nil }, stop), spec.Call{})
}
