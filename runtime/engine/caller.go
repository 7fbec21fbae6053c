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

// Idle starts a run that has parameters and no steps, for using a reader or a connection outside a pipeline.
func Idle(ctx context.Context, params []spec.Param, zone *value.Zone, config Config) (*Run, error) {
	p := Pipeline{Pipeline: spec.Pipeline{Params: params}, Zone: zone, Build: func(*Run) []Phase { return nil }}
	r := p.Start(ctx, config)
	return r, r.refusal()
}

func (r *Run) refusal() error {
	if r.ending == nil {
		return nil
	}
	return errors.New(r.ending.Cause.Message)
}
