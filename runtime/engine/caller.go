package engine

import (
	"context"
	"errors"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Handover is what passes between a pipeline and the workflow that runs it.
type Handover struct {
	// Given holds the rows for read_result.
	Given Result
	// Result and Variables are filled in by write_result and set_variables.
	Result    Result
	Variables map[string]string

	// MayRetry says that another attempt may follow if the run fails. Its rejects may then come back as Held.
	MayRetry bool
	Held     *HeldRejects
	// AddedRejects says that the run has published rejects which another would add again.
	AddedRejects bool
}

// Result holds rows as text, in which a null is empty.
type Result struct {
	Fields []string
	Rows   [][]string
}

// Check returns the reason for which the pipeline would refuse its parameters, or nil. It touches nothing.
func (p *Pipeline) Check(ctx context.Context, config Config) error {
	r := p.Start(ctx, config)
	r.Leave()
	return r.refusal()
}

// Bind gives parameters and built-ins their values, in a run that has no steps.
func Bind(ctx context.Context, params []spec.Param, zone *value.Zone, config Config) (*Run, error) {
	p := Pipeline{Pipeline: spec.Pipeline{Params: params}, Zone: zone, Build: func(*Run) []Phase { return nil }}
	r := p.Start(ctx, config)
	return r, r.refusal()
}

// CountCommitted records how many rows a step has by now committed to its tables.
func (r *Run) CountCommitted(step int, rows int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.steps[step].committed = rows
}

// RowsCommitted returns that number, which a later failure does not undo.
func (r *Run) RowsCommitted(step int) int64 { return r.steps[step].committed }

func (r *Run) refusal() error {
	if r.ending == nil {
		return nil
	}
	return errors.New(r.ending.cause.Message)
}

// Err puts the faults of the current row into words, for an expression that is evaluated outside any phase.
func (b *Block) Err() error {
	if !b.Faulty() {
		return nil
	}
	return errors.New(b.join(b.faults, "; ", (*fault).appendMessage))
}
