package report

import "strconv"

// Action is the account of one action of a workflow. Its figures add up all the times that it ran.
type Action struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Status is failed if the action ever failed, and otherwise that of its last run.
	Status Status `json:"status"`
	// Answer is that of a check or file_exists.
	Answer *bool  `json:"answer,omitempty"`
	Cause  *Cause `json:"cause,omitempty"`
	// Recovered marks a failure whose path went on to a success action.
	Recovered bool `json:"recovered,omitempty"`
	// Attempts counts every start, retries included.
	Attempts int     `json:"attempts"`
	Seconds  float64 `json:"seconds"`
	Totals
	Hops []ActionHop `json:"hops"`
	// Runs holds the reports of the pipeline or workflow that the action calls. RunsOmitted counts any more.
	Runs        []*Run `json:"runs,omitempty"`
	RunsOmitted int    `json:"runs_omitted,omitempty"`
}

// Totals sums up pipelines: the rows of their sources, of their sinks other than reject sinks, and their rejects.
type Totals struct {
	Read     int64 `json:"read"`
	Written  int64 `json:"written"`
	Rejected int64 `json:"rejected"`
}

// Add adds other to the totals.
func (t *Totals) Add(other Totals) {
	t.Read, t.Written, t.Rejected = t.Read+other.Read, t.Written+other.Written, t.Rejected+other.Rejected
}

// ActionHop is a hop out of an action. Its kind is the key that declares it, such as on_failure.
type ActionHop struct {
	To       string `json:"to"`
	Kind     string `json:"kind"`
	Followed bool   `json:"followed"`
}

// Outcome returns the status, or the answer where there is one.
func (a Action) Outcome() string {
	switch {
	case a.Recovered:
		return "recovered"
	case a.Status != Success || a.Answer == nil:
		return string(a.Status)
	}
	return strconv.FormatBool(*a.Answer)
}

// Totals sums up the actions of a workflow.
func (r *Run) Totals() (totals Totals) {
	for _, action := range r.Actions {
		totals.Add(action.Totals)
	}
	return totals
}
