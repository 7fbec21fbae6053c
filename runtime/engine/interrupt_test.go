package engine_test

import (
	"context"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// startWith is a source that does some work before its first block.
type startWith func() error

func (s startWith) Start() error { return s() }
func (startWith) Stop()          {}

type publishFunc func()

func (publishFunc) Describe() report.File { return report.File{} }
func (publishFunc) Reversible() bool      { return false }
func (publishFunc) Undo() error           { return nil }

func (f publishFunc) Apply(bool) error {
	f()
	return nil
}

// A part that spills or merges learns of a signal as the error of its context, often before the engine does.
func TestAPartThatMeetsAnInterruptionIsNotBlamed(t *testing.T) {
	for _, meets := range []string{"start", "commit"} {
		ctx, cancel := context.WithCancel(t.Context())
		work := func(stage string) func() error {
			return func() error {
				if stage == meets {
					cancel()
				}
				return ctx.Err()
			}
		}
		phase := func(start, commit func() error) engine.Phase {
			var blocks engine.Dispenser
			rows := 2
			return engine.Phase{Source: startWith(start), Loops: [][]int{{0}}, Worker: func(b *engine.Block) func() {
				b.ReadFrom(func() bool { return blocks.Take(b, func() (int, error) { rows--; return rows, nil }) })
				b.OnCommit(0, commit)
				return func() {}
			}}
		}
		pipeline := engine.Pipeline{
			Pipeline: spec.Pipeline{Name: "p", Steps: []spec.Step{{Name: "rejects", RejectSink: true}}},
			Build: func(run *engine.Run) []engine.Phase {
				run.Publisher.Stage(0, publishFunc(func() { t.Errorf("%s: an interrupted run published its rejects", meets) }))
				return []engine.Phase{phase(ctx.Err, ctx.Err), phase(work("start"), work("commit"))}
			},
		}
		account := pipeline.Run(ctx, engine.Config{Threads: 1})
		if cancel(); account.Cause == nil || account.Cause.Kind != report.Interrupted || len(account.Warnings) > 0 {
			t.Errorf("%s: the cause is %+v, with the warnings %q", meets, account.Cause, account.Warnings)
		}
	}
}
