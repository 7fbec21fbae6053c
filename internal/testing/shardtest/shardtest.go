// Package shardtest takes a binary through the rounds of a sharded run, as a cluster would.
package shardtest

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// Run is a sharded run.
type Run struct {
	Shards   int
	Work, ID string
	// Order, if set, returns the shards of a round in the order in which they are to run.
	Order func(shards int) []int
}

// UpToFinish runs each shard of every round but the last, given what the binary prints for --describe. The caller's
// run must give the flags to the binary, and wait for it.
func (r Run) UpToFinish(description []byte, run func(round string, flags []string) error) error {
	var described struct{ Phases []string }
	if err := json.Unmarshal(description, &described); err != nil {
		return fmt.Errorf("--describe: %w", err)
	}
	for _, round := range described.Phases {
		if round == spec.FinishRound {
			return nil
		}
		var order []int
		if r.Order != nil {
			order = r.Order(r.Shards)
		}
		for shard := range r.Shards {
			if order != nil {
				shard = order[shard]
			}
			if err := run(round, append(r.flags(round), "--shard", strconv.Itoa(shard))); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("the rounds %q do not end with %s", described.Phases, spec.FinishRound)
}

// Finish returns the flags of the last round, which has one process.
func (r Run) Finish() []string { return r.flags(spec.FinishRound) }

func (r Run) flags(round string) []string {
	return []string{"--shards", strconv.Itoa(r.Shards), "--work", r.Work, "--run-id", r.ID, "--phase", round}
}
