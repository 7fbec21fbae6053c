package engine

import (
	"sync"
	"time"
)

// Progress says how far the current phase has come.
type Progress struct {
	Phase, Phases int // Phase counts from 1
	Step          string
	Started       time.Time
	Rows          int64
	// Done and Total measure the input in a unit of the source's choosing. Total is 0 when it is not known.
	Done, Total int64
}

type progress struct {
	mu sync.Mutex
	Progress
}

// Progress may be called from any goroutine.
func (r *Run) Progress() Progress {
	r.progress.mu.Lock()
	defer r.progress.mu.Unlock()
	return r.progress.Progress
}

// SetInputSize lets a source that starts give the sum that [Block.Bytes] will reach.
func (r *Run) SetInputSize(total int64) {
	r.progress.mu.Lock()
	defer r.progress.mu.Unlock()
	r.progress.Total = total
}

// ShowProgress makes the phase the one that [Run.Progress] tells of.
func (p *Phase) ShowProgress() {
	r := p.run
	r.progress.mu.Lock()
	defer r.progress.mu.Unlock()
	r.progress.Progress = Progress{
		Phase: p.Number + 1, Phases: len(r.Phases), Step: r.Step(p.Step).Name, Started: time.Now(),
	}
}

func (p *progress) add(b *Block) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Rows += int64(b.Rows)
	p.Done += b.Bytes
}
