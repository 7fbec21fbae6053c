package engine

import (
	"strconv"

	"github.com/sluice-etl/sluice/runtime/logs"
)

// RowLog logs rows of a step, in input order.
type RowLog struct {
	step      int
	level     logs.Level
	turnstile Turnstile
	// left is the number of rows that may still be logged; negative for no limit.
	left int64
}

// NewRowLog returns the log of a step. A limit of 0 is none.
func NewRowLog(step int, level logs.Level, limit int64) *RowLog {
	if limit == 0 {
		limit = -1
	}
	return &RowLog{step: step, level: level, left: limit}
}

// RowLines is a worker's handle on a [RowLog].
type RowLines struct {
	// On is false when the level is off or the limit is reached, and no line need be put together.
	On    bool
	lines []rowLine
}

type rowLine struct {
	copy int64
	text string
}

// Attach returns the worker's handle.
func (l *RowLog) Attach(b *Block) *RowLines {
	r := b.Run()
	w := &RowLines{On: r.Log.Enabled(l.level)}
	if !w.On {
		return w
	}
	b.OnReset(func() { w.lines = w.lines[:0] })
	b.OnCommit(l.step, func() error {
		b.Enter(&l.turnstile)
		defer b.Leave(&l.turnstile)
		for _, line := range w.lines {
			if l.left == 0 {
				break
			}
			l.left--
			r.Log.Printf(l.level, r.Step(l.step).Name+"."+strconv.FormatInt(line.copy, 10), "%s", line.text)
		}
		w.On = l.left != 0
		return nil
	})
	return w
}

// Add logs a row on behalf of a copy of the step.
func (w *RowLines) Add(copy int64, text string) { w.lines = append(w.lines, rowLine{copy, text}) }
