package engine

import (
	"path/filepath"

	"github.com/sluice-etl/sluice/runtime/report"
)

// Destination is something that only one writer can have without the loss of another's rows.
type Destination struct {
	// Key is the same for all the names of one destination, and Name is for messages.
	Key, Name string
	// Pattern is the path of the step that has named a file, with a star for each hole.
	Pattern string
	// Stale is set for a file that is to be removed, and not written.
	Stale bool
	// Range is set if only some rows of a table are replaced. Whole is then the key of the table.
	Range Range
	Whole string
}

// Range is some of the rows that a table can have.
type Range interface{ Overlaps(Range) bool }

// StandardOutput is what a step claims for the path "-".
const StandardOutput = "standard output"

// Claim reserves a destination for one step. The key of a file is its [ResolvedPath]. It fails if another step has
// it, or the run's caller has other plans for it.
func (p *Publisher) Claim(step int, destination Destination) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if other, taken := p.claims[destination.Key]; taken && other != step {
		return report.Errorf("steps %q and %q both write %s; give each its own path, or merge their rows with from",
			report.Safe(p.outcome.Step(other).Name), report.Safe(p.outcome.Step(step).Name), destination.Name)
	}
	p.claims[destination.Key] = step
	if p.reserve == nil {
		return nil
	}
	return p.reserve(p.outcome.Step(step).Name, destination)
}

// Written reports whether the workflow that runs the pipeline has written the destination that has a key.
func (p *Publisher) Written(key string) bool { return p.written != nil && p.written(key) }

// ResolvedPath returns the one name of a local file whose folder exists: absolute, and through no symbolic link.
func ResolvedPath(path string) string {
	folder, name := filepath.Split(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		folder, name = filepath.Split(target)
	}
	// Links are followed before Abs, which would take "link/.." for nothing, and after it, for the working directory.
	for _, resolve := range []func(string) (string, error){filepath.EvalSymlinks, filepath.Abs, filepath.EvalSymlinks} {
		if resolved, err := resolve(folder); err == nil {
			folder = resolved
		}
	}
	return filepath.Join(folder, name)
}
