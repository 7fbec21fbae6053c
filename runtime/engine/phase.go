package engine

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/sluice-etl/sluice/runtime/report"
)

// phaseRun is the shared state of a phase's workers.
type phaseRun struct {
	*Phase
	pass
	run    *Run
	number int
	// spin is set when every worker has a thread, so that polling delays nobody.
	spin bool

	// bench is the judge's turnstile, and guards the run's totals and ending.
	bench  Turnstile
	ending *ending

	halt     chan struct{}
	haltOnce sync.Once
	mu       sync.Mutex
	// abandoned is the first fault of the system. It outranks the ending, whose outputs it may have cut short.
	abandoned *report.Cause
}

// work carries every block of the source through the loops, and returns what ended the run, if anything did.
// It leaves the pass with the number of the block that would come next.
func (r *Run) work(number int, over *pass) *ending {
	p := &phaseRun{Phase: &r.phases[number], pass: *over, run: r, number: number, halt: make(chan struct{})}
	p.bench.next.Store(p.first)
	blocks := make([]*Block, r.Workers())
	if p.Serial {
		blocks = blocks[:1]
	}
	p.spin = len(blocks) <= min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	for i := range blocks {
		blocks[i] = p.newBlock()
	}

	stop := context.AfterFunc(r.Context, func() { p.abandon(r.interruption()) })
	defer stop()
	var workers sync.WaitGroup
	for _, b := range blocks {
		workers.Go(b.work)
	}
	workers.Wait()
	for _, b := range blocks {
		for _, end := range b.ends {
			end()
		}
	}
	r.recordStages(number, blocks)
	over.first = p.bench.next.Load()

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.abandoned != nil {
		return tornBy(p.abandoned)
	}
	return p.ending
}

// cacheLineCounts pads each worker's counters, so that no two workers write to one cache line.
const cacheLineCounts = 16

func counters(n int) []int64 { return make([]int64, n, n+cacheLineCounts) }

func (p *phaseRun) newBlock() *Block {
	r := p.run
	b := &Block{phase: p, Counts: counters(len(r.counts)), wake: make(chan struct{}, 1)}
	for step := range r.steps {
		if lanes := r.steps[step].lanes; lanes != nil {
			b.lanes = append(b.lanes, make([][]int64, step+1-len(b.lanes))...)
			b.lanes[step] = counters(len(lanes))
		}
	}
	b.loops = p.Worker(b)
	b.clock.spent = make([]time.Duration, firstLoopStage+len(p.Loops)+len(b.commits))
	return b
}

func (b *Block) work() {
	p := b.phase
	defer func() {
		b.clock.enter(sourceStage)
		if thrown := recover(); thrown != nil && thrown != (halted{}) {
			p.abandon(p.run.panicked(thrown))
		}
	}()
	b.clock.since = time.Now()
	for !p.halted() {
		b.clock.enter(sourceStage)
		b.Bytes, b.sourceErr, b.replaying = 0, nil, false
		if !b.next() {
			return
		}
		if b.Number >= p.room {
			b.Abandon(p.Step, p.overflow())
		}
		b.firstPosition = (p.base + b.Number) << positionShift
		b.Number += p.first
		b.process(b.Rows)
		goOn := p.judge(b)
		b.commit()
		if !goOn {
			p.stop()
		}
	}
}

func (p *phaseRun) halted() bool {
	select {
	case <-p.halt:
		return true
	default:
		return false
	}
}

func (p *phaseRun) stop() { p.haltOnce.Do(func() { close(p.halt) }) }

func (p *phaseRun) abandon(cause *report.Cause) {
	p.mu.Lock()
	if p.abandoned == nil {
		p.abandoned = cause
	}
	p.mu.Unlock()
	p.stop()
}

func (r *Run) interruption() *report.Cause {
	cause := r.cause(report.Interrupted, noStep, Origin{}, fmt.Sprint("interrupted: ", cmp.Or(context.Cause(r.Context), context.Canceled)))
	cause.Transient = true
	return cause
}

func (r *Run) panicked(thrown any) *report.Cause {
	message := fmt.Sprintf("internal error, which is a fault in Sluice: %v\n%s", thrown, debug.Stack())
	return r.cause(report.Panic, noStep, Origin{}, strings.TrimSpace(message))
}
