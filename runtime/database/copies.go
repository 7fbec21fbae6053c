package database

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
)

// longestWait is how long a block that was sent ahead may hold its locks while it waits for its turn.
const longestWait = 2 * time.Second

// copies is the sessions of a step that writes through several. Blocks are dealt to them in turn, sent at once,
// and committed in order.
//
// A block that is sent ahead may take a key that an earlier block needs. The earlier one then waits for its lock,
// while it waits for the earlier one's commit, and no server can see that deadlock. So after longestWait it rolls
// back, and is sent again in its turn.
type copies struct {
	sessions []driver.Session
	free     []engine.Turnstile
	// ahead is shared by the blocks that hold locks out of turn. A block that is sent in its turn has it alone, since
	// it cannot give way.
	ahead sync.RWMutex
	// clashed ends the sending ahead.
	clashed atomic.Bool
}

func (w *Writer) openCopies() error {
	// The other sessions must see the tables that this one has made.
	if err := w.shared.Exec(w.run.Context, "COMMIT"); err != nil {
		return err
	}
	w.copies = &copies{free: make([]engine.Turnstile, min(int(w.run.Copies(w.step)), w.run.Threads))}
	w.run.Cleanup(w.copies.close)
	for range w.copies.free {
		session, err := w.begin(w.run.Context, w.step, true)
		if err != nil {
			return err
		}
		w.copies.sessions = append(w.copies.sessions, session)
	}
	return w.shared.Begin(w.run.Context)
}

func (c *copies) take(b *engine.Block) driver.Session {
	n := int64(len(c.free))
	b.EnterAs(&c.free[b.Number%n], b.Number/n)
	return c.sessions[b.Number%n]
}

func (c *copies) release(b *engine.Block) { b.Leave(&c.free[b.Number%int64(len(c.free))]) }

func (c *copies) close() {
	for _, session := range c.sessions {
		session.Close()
	}
	c.sessions = nil
}

// sendAhead takes the block's session, and then the writer's turn. It reports whether the rows were sent in between.
func (e *Encoder) sendAhead(prepared bool) (sent bool, err error) {
	b := &e.rows
	e.session = b.copies.take(e.block)
	recursive := slices.ContainsFunc(b.groups, func(g group) bool {
		return prepared && g.load != nil && g.load.Table.Recursive
	})
	if !prepared || recursive || b.len() == 0 || b.copies.clashed.Load() {
		e.block.Enter(&b.turn)
		return false, nil
	}

	ctx, cancel := untilHalted(e.block)
	defer cancel()
	b.copies.ahead.RLock()
	unlock := sync.OnceFunc(b.copies.ahead.RUnlock)
	defer unlock()
	ownFaults, undone := slices.Clone(b.faults), make(chan error, 1)
	undo := func() {
		defer unlock()
		if !b.copies.clashed.Swap(true) {
			b.run.Logf(logs.Detailed, b.step, "the copies hold each other up, so they take turns from here on")
		}
		err := e.session.Exec(ctx, "ROLLBACK")
		if err == nil {
			err = e.session.Begin(ctx)
		}
		undone <- err
	}
	if e.session.ExecLater(ctx, beforeBlock) != nil || b.send(ctx, e.session, 0, b.len()) != nil {
		undo() // a fault that is not a clash will come again
		e.block.Enter(&b.turn)
	} else if e.enterWithin(longestWait, undo) {
		return true, nil
	}
	copy(b.faults, ownFaults)
	return false, <-undone
}

// enterWithin takes the writer's turn, and reports whether that was in time. If not, late has run meanwhile.
func (e *Encoder) enterWithin(limit time.Duration, late func()) (inTime bool) {
	done := make(chan struct{})
	timer := time.AfterFunc(limit, func() {
		defer close(done)
		late()
	})
	defer func() { // also if the phase ends, and Enter does not return
		inTime = timer.Stop()
		if !inTime {
			<-done
		}
	}()
	e.block.Enter(&e.rows.turn)
	return
}

// untilHalted returns a context that ends when the block's phase needs no more blocks.
func untilHalted(b *engine.Block) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(b.Run().Context)
	go func() {
		select {
		case <-b.Halted():
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
