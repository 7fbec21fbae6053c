package engine

import "fmt"

// Claim reserves a destination, such as a resolved path, for one step. It fails if another step has it.
func (r *Run) Claim(step int, destination string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if other, taken := r.claims[destination]; taken && other != step {
		return fmt.Errorf("steps %q and %q both write %s; give each its own path, or merge their rows with from",
			r.steps[other].Name, r.steps[step].Name, destination)
	}
	r.claims[destination] = step
	return nil
}
