package engine

// Advise replaces the problem of the fault that was noted last, for a source that knows its cause better.
func (b *Block) Advise(problem string) { b.faults[len(b.faults)-1].problem = problem }
