package workflow

import (
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var intParam = spec.Param{Name: "n", Type: spec.Type{Kind: spec.Int}, Required: true}

func passing(template string) spec.Call {
	return spec.Call{Params: []spec.Setting{{Name: "n", Value: template}}}
}

func TestRetryNeverRepeatsWhatCannotBeUndone(t *testing.T) {
	for name, c := range map[string]struct {
		before func(*engine.Run)
		starts int
	}{
		"nothing":         {func(*engine.Run) {}, 3},
		"a commit":        {func(r *engine.Run) { r.Publisher.NoteCommit(0) }, 1},
		"standard input":  {func(r *engine.Run) { _, _ = io.ReadAll(r.Stdin) }, 1},
		"standard output": {func(r *engine.Run) { _, _ = io.WriteString(r.Stdout, "row") }, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			starts := 0
			load := onePhase(func(r *engine.Run) error {
				starts++
				c.before(r)
				return errors.New("lost the connection")
			}, nil)
			if o := play(t, act("load", RunPipeline(load, spec.Call{})).retried("2")); o.Status != report.Failed || starts != c.starts {
				t.Errorf("after %s: %s with %d starts", name, o.Status, starts)
			}
		})
	}
}

func TestWorkflowIsNotRetriedAfterItsLoadCommitted(t *testing.T) {
	load := onePhase(func(r *engine.Run) error { r.Publisher.NoteCommit(0); return nil }, nil)
	inner := &Workflow{Actions: []Action{act("load", RunPipeline(load, spec.Call{}), "on_success:archive"), act("archive", fail)}}
	o := play(t, act("inner", RunWorkflow(inner, spec.Call{})).retried("2"))
	o.wantCause(t, report.System, "inner/archive", "it broke")
	if a := o.action("inner"); a.Attempts != 1 || a.Read != 1 || !o.Committed {
		t.Errorf("%+v", a)
	}
}

func handingUp(values ...string) Task {
	return RunPipeline(onePhase(func(r *engine.Run) error {
		r.Handover.Result.Fields = []string{"n"}
		for _, v := range values {
			r.Handover.Result.Rows = append(r.Handover.Result.Rows, []string{v})
		}
		return nil
	}, nil), spec.Call{})
}

func TestRetryResumesAtTheRowThatFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen []string
		each := onePhase(func(r *engine.Run) error {
			if seen = append(seen, r.Params.Text("n")); len(seen) == 2 {
				return errors.New("busy")
			}
			r.Publisher.NoteCommit(0)
			return nil
		}, nil, intParam)
		call := passing("${row.n}")
		call.Rows, call.ForEach = "list", true
		o := play(t, act("list", handingUp("1", "2", "3", "x", "5"), "on_success:each"), act("each", RunPipeline(each, call)).retried("1"))
		o.wantCause(t, report.BadInput, "each", "for row 4 of 5: parameter n 'x'")
		if !slices.Equal(seen, []string{"1", "2", "2", "3"}) || o.action("each").Read != 3 {
			t.Errorf("ran for %v: %+v", seen, o.action("each"))
		}
	})
}

func TestReportKeepsTheFirstRunsAndTheLast(t *testing.T) {
	values := append(slices.Repeat([]string{"1"}, 2*maxReports), "x")
	call := passing("${row.n}")
	call.Rows, call.ForEach = "list", true
	callee := onePhase(func(*engine.Run) error { return nil }, nil, intParam)
	each := play(t, act("list", handingUp(values...), "on_success:each"), act("each", RunPipeline(callee, call))).action("each")
	if len(each.Runs) != maxReports || each.RunsOmitted != maxReports+1 || each.Runs[maxReports-1].Status != report.Failed || each.Read != 2*maxReports {
		t.Errorf("%d runs, %d omitted, %d rows", len(each.Runs), each.RunsOmitted, each.Read)
	}
}

func TestBadParameterOfACalleeIsFoundBeforeTheFirstAction(t *testing.T) {
	text := spec.Param{Name: "n", Type: spec.Type{Kind: spec.String}, Required: true}
	callee := onePhase(func(*engine.Run) error { return nil }, nil, intParam)
	inner := &Workflow{Workflow: spec.Workflow{Params: []spec.Param{text}}, Actions: []Action{act("load", RunPipeline(callee, passing("${n}")))}}
	outer := func(template string) Workflow {
		return Workflow{Workflow: inner.Workflow, Actions: []Action{
			act("first", Set(Assignment{Name: "later", Template: "${n}"}), "on_success:inner"), act("inner", RunWorkflow(inner, passing(template))),
		}}
	}
	config := engine.Config{Given: map[string]string{"n": "many"}}
	o := playWith(t.Context(), outer("${n}"), config, "")
	o.want(t, report.Failed, "")
	o.wantCause(t, report.BadUsage, "", "action inner: action load: parameter n 'many'")

	// A variable's value is not known so early, and by then it is too late to say that nothing was touched.
	o = playWith(t.Context(), outer("${later}"), config, "")
	o.want(t, report.Failed, "first")
	o.wantCause(t, report.BadInput, "inner", "parameter n 'many'")
}

func TestParallelBranchesShareTheMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shares, release := make(chan int64, 3), make(chan bool)
		measure := func(then func()) Task {
			return RunPipeline(onePhase(func(r *engine.Run) error { shares <- r.Memory; then(); return nil }, nil), spec.Call{})
		}
		w := Workflow{Actions: []Action{
			act("start", succeed, "always:fork", "always:after"), act("fork", succeed, "always:a", "always:b").parallel(),
			act("a", measure(func() { release <- true })), act("b", measure(func() { <-release })), act("after", measure(func() {})),
		}}
		playWith(t.Context(), w, engine.Config{Memory: 1000}, "")
		if got := []int64{<-shares, <-shares, <-shares}; !slices.Equal(got, []int64{500, 500, 1000}) {
			t.Error(got)
		}
	})
}

func TestTheLastRejectsOutlastATimeOutBetweenAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var attempts int
		var stored []int
		load := onePhase(func(r *engine.Run) error {
			attempts++
			attempt := attempts
			r.Publisher.Afterwards(0, func() error {
				stored = append(stored, attempt)
				return r.Context.Err()
			})
			return nil
		}, func(b *engine.Block) { b.Abort(0, 0, engine.Origin{}, spec.AbortFail, "too bad") })
		load.Steps[0].RejectSink = true
		inner := &Workflow{Actions: []Action{act("load", RunPipeline(load, spec.Call{})).retried("5")}}
		o := play(t, act("inner", RunWorkflow(inner, spec.Call{})).with(func(s *spec.Action) { s.Timeout = "1500ms" }))
		if !slices.Equal(stored, []int{2}) || len(o.Warnings) != 2 {
			t.Errorf("the rejects of the attempts %v are stored, with the warnings %q", stored, o.Warnings)
		}
	})
}
