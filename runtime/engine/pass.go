package engine

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"
)

// mostBlocks is the room that a position has for the number of a block. The slices of a phase share it.
const mostBlocks = 1 << 31

// FirstPosition returns a position that is after every row of the earlier slices, and not after any of this one.
func FirstPosition(slice, slices int) int64 {
	return int64(slice) * int64(mostBlocks/slices) << positionShift
}

// pass is the state that the workers share while they read a source once.
type pass struct {
	*Phase
	ledger *Ledger
	// firstPosition is that of the first row, and room the number of blocks that may follow it.
	firstPosition, room int64
	// spin is set when every worker has a thread, so that polling delays nobody.
	spin bool

	// commitOrder is the judge's turnstile. It guards the ledger and ending.
	commitOrder Turnstile
	ending      *Ending

	halt     chan struct{}
	haltOnce sync.Once
	mu       sync.Mutex
	// abandoned is the first fault of the system. It outranks the ending, whose outputs it may have cut short.
	abandoned *Ending
}

// Work carries every block of the started source through the loops, and returns what ended the run, if anything did.
// The source gives one of so many slices of the phase's input.
func (p *Phase) Work(slice, slices int) *Ending {
	return p.newPass(p.run.Ledger, slice, slices).work()
}

func (p *Phase) newPass(ledger *Ledger, slice, slices int) *pass {
	shared := &pass{
		Phase: p, ledger: ledger, halt: make(chan struct{}),
		firstPosition: FirstPosition(slice, slices), room: int64(mostBlocks / slices),
	}
	if p.ahead != nil { // these rows follow those that have been taken ahead
		shared.firstPosition, shared.room = p.blocks<<positionShift, shared.room-p.blocks
	}
	shared.commitOrder.next.Store(p.blocks)
	return shared
}

func (p *pass) work() *Ending {
	r := p.run
	blocks := make([]*Block, r.Threads)
	p.spin = len(blocks) <= min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	for i := range blocks {
		blocks[i] = p.newBlock()
	}

	stop := context.AfterFunc(r.Context, func() { p.abandon(fatal(r.interruption())) })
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
	return p.conclude(blocks)
}

// conclude follows the last block of every worker.
func (p *pass) conclude(blocks []*Block) *Ending {
	p.ledger.timeWorkers(p.Phase, blocks)
	p.blocks = p.commitOrder.next.Load()

	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.abandoned, p.ending)
}

// cacheLineCounts pads each worker's counters, so that no two workers write to one cache line.
const cacheLineCounts = 16

func counters(n int) []int64 { return make([]int64, n, n+cacheLineCounts) }

func (p *pass) newBlock() *Block {
	l := p.run.Ledger
	b := &Block{pass: p, Counts: counters(len(l.counts)), wake: make(chan struct{}, 1)}
	for step := range l.steps {
		if partitions := l.steps[step].partitions; partitions != nil {
			b.partitions = append(b.partitions, make([][]int64, step+1-len(b.partitions))...)
			b.partitions[step] = counters(len(partitions))
		}
	}
	b.loops = p.Worker(b)
	b.clock.spent = make([]time.Duration, firstLoopStage+len(p.Loops)+len(b.commits))
	return b
}

func (b *Block) work() {
	p := b.pass
	defer func() {
		b.clock.enter(sourceStage)
		if thrown := recover(); thrown != nil && thrown != (halted{}) {
			p.abandon(fatal(p.run.panicked(thrown)))
		}
	}()
	b.clock.since = elapsed()
	for !p.halted() {
		b.clock.enter(sourceStage)
		b.forget()
		if !b.next() {
			return
		}
		b.carry()
	}
}

// forget clears what the source has said of the block before.
func (b *Block) forget() { b.Bytes, b.sourceErr, b.replaying, b.passedOver = 0, nil, false, false }

// carry takes a block that the source has filled through the loops, the judge and the commits.
func (b *Block) carry() {
	p := b.pass
	if b.Number >= p.room {
		b.Abandon(p.Step, fmt.Errorf("the input, or one shard's slice of it, takes more than %d blocks; "+
			"raise --row-set-size", p.room))
	}
	b.firstPosition = p.firstPosition + b.Number<<positionShift
	b.Number += p.blocks
	b.process(b.Rows)
	goOn := p.judge(b)
	b.commit()
	if !goOn {
		p.stop()
	}
}

func (p *pass) halted() bool {
	select {
	case <-p.halt:
		return true
	default:
		return false
	}
}

// stop also stops the later phases that are running ahead, whose blocks may be waiting for one that will never come.
func (p *pass) stop() {
	p.haltOnce.Do(func() {
		close(p.halt)
		for _, later := range p.run.order[p.turn()+1:] {
			if later.ahead != nil {
				later.ahead.pass.stop()
			}
		}
	})
}

func (p *pass) abandon(e *Ending) {
	p.mu.Lock()
	if p.abandoned == nil {
		p.abandoned = e
	}
	p.mu.Unlock()
	p.stop()
}
