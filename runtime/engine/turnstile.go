package engine

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Turnstile lets the blocks of one phase through one at a time, by number. Every block must pass it, even an empty
// one. Its zero value waits for number 0.
type Turnstile struct {
	next atomic.Int64

	mu      sync.Mutex
	waiting []waiter

	// byBlock says that the number inside is that of a block.
	byBlock bool
	entered time.Duration
	held    time.Duration
}

type waiter struct {
	number int64
	wake   chan<- struct{}
}

// halted unwinds a worker whose phase has ended while it waited, which spares generated code an error check.
type halted struct{}

// spinTime is how long a worker polls before it sleeps. Most waits are shorter than waking a thread takes.
const spinTime = 50 * time.Microsecond

// Enter waits for the block's turn. If the phase ends first, it does not return.
func (b *Block) Enter(t *Turnstile) {
	b.EnterAs(t, b.Number)
	t.byBlock = true
}

// EnterAs is Enter for a source that orders pieces of its input before it can number blocks.
func (b *Block) EnterAs(t *Turnstile, number int64) {
	now := elapsed()
	if t.next.Load() != number {
		b.await(t, number, now)
		waited := elapsed() - now
		b.clock.discount(waited)
		now += waited
	}
	t.entered, t.byBlock = now, false
}

func (b *Block) await(t *Turnstile, number int64, since time.Duration) {
	for b.pass.spin && elapsed()-since < spinTime {
		if t.next.Load() == number {
			return
		}
	}
	t.mu.Lock()
	if t.next.Load() == number {
		t.mu.Unlock()
		return
	}
	t.waiting = append(t.waiting, waiter{number, b.wake})
	t.mu.Unlock()
	select {
	case <-b.wake:
	case <-b.pass.halt:
		b.clock.discount(elapsed() - since)
		panic(halted{})
	}
}

// Leave lets the next block in, unless more of this one is to come.
func (b *Block) Leave(t *Turnstile) {
	t.held += elapsed() - t.entered
	b.NoteSerial(t.held)
	if b.holding && t.byBlock {
		return
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	next := t.next.Add(1)
	for i, w := range t.waiting {
		if w.number == next {
			w.wake <- struct{}{}
			t.waiting = slices.Delete(t.waiting, i, i+1)
			return
		}
	}
}

// CatchUp makes a turnstile that nobody has come to wait for the same block as another.
func (t *Turnstile) CatchUp(with *Turnstile) { t.next.Store(with.next.Load()) }

// Lock lets workers in one at a time, in any order. The time inside counts as serial.
type Lock struct {
	mu      sync.Mutex
	entered time.Duration
	held    time.Duration
}

// Lock waits until no other worker has the lock.
func (b *Block) Lock(l *Lock) {
	if !l.mu.TryLock() {
		b.Idle(l.mu.Lock)
	}
	l.entered = elapsed()
}

// Unlock lets another worker in.
func (b *Block) Unlock(l *Lock) {
	l.held += elapsed() - l.entered
	b.NoteSerial(l.held)
	l.mu.Unlock()
}

// Dispenser numbers the blocks of a source that can only be read by one worker at a time.
type Dispenser struct {
	lock  Lock
	next  int64
	ended bool
}

// Take calls fill while no other worker does, and numbers the block. Fill returns the rows that it took; none
// ends the input. So does an error, which fails the run after those rows.
func (d *Dispenser) Take(b *Block, fill func() (rows int, err error)) bool {
	b.Lock(&d.lock)
	defer b.Unlock(&d.lock)
	if d.ended {
		return false
	}
	d.ended = true // stays so if fill panics
	rows, err := fill()
	if rows == 0 && err == nil {
		return false
	}
	d.ended = err != nil
	b.Number, b.Rows = d.next, rows
	b.FailAfter(err)
	d.next++
	return true
}

// Sequence numbers the rows that reach one point of a phase, from 0 and in input order.
type Sequence struct {
	turnstile Turnstile
	next      atomic.Int64
}

// NewSequence returns a sequence that starts at 0.
func NewSequence() *Sequence { return &Sequence{} }

// Numbering is a worker's handle on a [Sequence].
type Numbering struct {
	sequence *Sequence
	block    *Block
	first    int64
}

// Attach returns the worker's handle.
func (s *Sequence) Attach(b *Block) *Numbering { return &Numbering{sequence: s, block: b} }

// Resolve reserves numbers for the block's rows.
func (n *Numbering) Resolve(rows int) {
	if n.block.Replaying() {
		return
	}
	s := n.sequence
	n.block.Enter(&s.turnstile)
	n.first = s.next.Add(int64(rows)) - int64(rows)
	n.block.Leave(&s.turnstile)
}

// At returns the number of the block's ith row.
func (n *Numbering) At(i int) int64 { return n.first + int64(i) }

// Quota tells a worker whether a [Sequence] had numbered so many rows when its block began.
type Quota struct{ Met bool }

// Quota returns that of as many rows as some terms add up to. None is negative.
func (s *Sequence) Quota(b *Block, terms ...int64) *Quota {
	q := new(Quota)
	b.OnReset(func() {
		if b.Replaying() { // by now the block's own rows have been numbered
			return
		}
		rest := s.next.Load()
		for _, term := range terms {
			rest = max(rest-term, -1)
		}
		q.Met = rest >= 0
	})
	return q
}
