package report

import "strings"

// State is the account of what a pipeline remembers from run to run.
type State struct {
	Name string `json:"name"`
	// Location says where it is kept.
	Location string `json:"location"`
	// Finished is the id of an earlier run that was cut off, and whose files this one has published.
	Finished string      `json:"finished_run,omitempty"`
	Steps    []StepState `json:"steps"`
}

// StepState is what one step remembered before the run, and does after it.
type StepState struct {
	Step   string   `json:"step"`
	Before Progress `json:"before"`
	After  Progress `json:"after"`
	// Backfill says that the step has read a range, and left its mark alone.
	Backfill bool `json:"backfill,omitempty"`
	// AlreadyLoaded counts the rows or files that it has met again, and passed over. They do not count as read.
	AlreadyLoaded int64 `json:"already_loaded"`
	// NewFiles names the files that it has added to those that it knows, up to [MostNewFiles].
	NewFiles []string `json:"new_files,omitempty"`
}

// MostNewFiles is the most files that a [StepState] names.
const MostNewFiles = 1000

// Progress is how far a step has got.
type Progress struct {
	// Mark is the greatest value of by that has been loaded.
	Mark string `json:"mark,omitempty"`
	// Rows counts those that the next run reads again, and must pass over.
	Rows  int `json:"rows,omitempty"`
	Files int `json:"files,omitempty"`
}

func (p Progress) String() string {
	var parts []string
	if p.Mark != "" {
		parts = append(parts, p.Mark)
	}
	if p.Files > 0 {
		parts = append(parts, Plural(int64(p.Files), "file"))
	}
	if parts == nil {
		return "nothing"
	}
	return strings.Join(parts, ", ")
}
