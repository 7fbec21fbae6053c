package engine

import (
	"fmt"
	"strconv"
)

// A setting is an option of a step that is a template, so its value is known only once the parameters are.

// MaxCopies is the most copies or partitions that a step may have.
const MaxCopies = 1024

// unset marks a limit that the definition does not give.
const unset = -1

// IntSetting expands a template that must give a whole number of at least min, and refuses the run if it does not.
func (r *Run) IntSetting(step int, setting, template string, min int64) int64 {
	text := r.Params.Expand(template)
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < min {
		r.Refuse(step, fmt.Errorf("%s is %q, from %s; give a whole number of at least %d",
			setting, text, template, min))
		return min
	}
	return n
}

func (r *Run) optionalInt(step int, setting, template string) int64 {
	if template == "" {
		return unset
	}
	return r.IntSetting(step, setting, template, 0)
}

// Copies returns the number of copies or partitions of a step; 1 if it has neither.
func (r *Run) Copies(step int) int64 { return int64(r.Ledger.steps[step].copies) }

// PartitionNames returns the name of each partition of a step.
func (r *Run) PartitionNames(step int) []string {
	s := &r.Ledger.steps[step]
	if s.Partition.Names != nil {
		return s.Partition.Names
	}
	names := make([]string, s.copies)
	for i := range names {
		names[i] = "Partition-" + strconv.Itoa(i+1)
	}
	return names
}

func (r *Run) countCopies(step int) int {
	s := r.Step(step)
	setting, template := "copies", s.Copies
	if s.Partition != nil {
		if s.Partition.Names != nil {
			return len(s.Partition.Names)
		}
		setting, template = "partitions", s.Partition.Count
	}
	switch {
	case template == "":
		return 1
	case r.Params.Expand(template) == "auto":
		return min(r.AutoCopies, MaxCopies)
	}
	n := r.IntSetting(step, setting, template, 1)
	if n > MaxCopies {
		r.Refuse(step, fmt.Errorf("%s is %d; the limit is %d", setting, n, MaxCopies))
		return 1
	}
	return int(n)
}
