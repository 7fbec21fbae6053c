package plan

// Summary is what a part keeps of each group, where no state of a fixed size can give the result.
type Summary struct {
	Keys []*Column
	// Ranked holds the arguments of percentiles, and Distinct those of distinct counts.
	Ranked, Distinct []*Column
	// Rows counts the rows of a group. Results holds the other columns, in the order in which the part gives them.
	Rows    *Column
	Results []*Column
}

// Collect adds the row to the summary of its group.
type Collect struct{ Part *Part }

func (op *Collect) reach(needed columnSet) bool {
	summary := op.Part.Summary
	needed.keep(summary.Keys...)
	needed.keep(summary.Ranked...)
	needed.keep(summary.Distinct...)
	return true
}

// Summaries gives the keys and the results of a summary.
type Summaries struct{ Part *Part }

// Provider implements [Source].
func (s *Summaries) Provider() *Part { return s.Part }
