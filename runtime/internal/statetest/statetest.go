// Package statetest drives the parts that hold rows as generated code does, for their tests and benchmarks.
package statetest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// TinyMemory makes a few thousand rows spill.
const TinyMemory = 128 << 10

// EachConfig runs a test under settings that must not change its result, each with data of its own seed.
func EachConfig(t *testing.T, test func(t *testing.T, config engine.Config, random *rand.Rand)) {
	for seed, c := range []engine.Config{
		{Threads: 1, RowSetSize: 10_000, Memory: 1 << 30},
		{Threads: 2, RowSetSize: 1000, Memory: 1 << 30},
		{Threads: 7, RowSetSize: 13, Memory: 1 << 30},
		{Threads: 3, RowSetSize: 1, Memory: TinyMemory},
		{Threads: 1, RowSetSize: 100, Memory: TinyMemory},
		{Threads: 2, RowSetSize: 10_000, Memory: TinyMemory},
		{Threads: 16, RowSetSize: 300, Memory: TinyMemory},
		{Threads: 4, RowSetSize: 500, Memory: 1 << 20},
	} {
		t.Run(fmt.Sprintf("threads=%d,rows=%d,memory=%d", c.Threads, c.RowSetSize, c.Memory), func(t *testing.T) {
			test(t, c, rand.New(rand.NewPCG(uint64(seed), 1)))
		})
	}
}

// Try runs some phases, and checks that they leave no memory booked and no file behind.
func Try(ctx context.Context, t testing.TB, config engine.Config, build func(*engine.Run) []engine.Phase) *report.Run {
	t.Helper()
	if config.TempDir == "" {
		config.TempDir = filepath.Join(t.TempDir(), "spill")
	}
	pipeline := engine.Pipeline{Pipeline: spec.Pipeline{Name: "test", Steps: []spec.Step{{Name: "step"}}}, Build: build}
	run := pipeline.Start(ctx, config)
	for run.Next() {
	}
	account := run.Finish()
	if used := run.Pool.Used(); used != 0 {
		t.Errorf("%d bytes are still booked", used)
	}
	if files, _ := os.ReadDir(config.TempDir); len(files) > 0 {
		t.Errorf("%d temporary files are left", len(files))
	}
	return account
}

// Run is Try for phases that must not fail.
func Run(t testing.TB, config engine.Config, build func(*engine.Run) []engine.Phase) *report.Run {
	t.Helper()
	account := Try(t.Context(), t, config, build)
	if account.Status == report.Failed {
		t.Fatal(account.Cause.Message)
	}
	return account
}

// Loops processes the rows of a block, the first of which has the given number in the input.
type Loops func(first int)

// Feed returns a phase that gives numbered rows to some targets. Some of its blocks are empty.
func Feed(rows int, worker func(*engine.Block) Loops, targets ...engine.Target) engine.Phase {
	return FeedUntil(rows, -1, worker, targets...)
}

// FeedUntil is Feed with an abort that ends the input at a row, so that the row's block is replayed.
func FeedUntil(rows, last int, worker func(*engine.Block) Loops, targets ...engine.Target) engine.Phase {
	source := &counter{rows: rows}
	phase := engine.Phase{Source: source, Loops: [][]int{{0}}, Worker: func(b *engine.Block) func() {
		first, loops := source.attach(b), worker(b)
		return func() {
			loops(*first)
			if row := last - *first; row >= 0 && row < b.Rows {
				b.Abort(0, row, engine.Origin{}, spec.AbortStopInput, "enough")
			}
		}
	}}
	for _, target := range targets {
		phase.Targets = append(phase.Targets, engine.Output{Target: target})
	}
	return phase
}

// Drain returns a phase that appends the rows of a source to a list. The worker returns the reader of one row.
func Drain[T any](into *[]T, source engine.Source, worker func(*engine.Block) func(row int) T) engine.Phase {
	list := Collect(into)
	return engine.Phase{Source: source, Loops: [][]int{{0}}, Worker: func(b *engine.Block) func() {
		read, add := worker(b), list(b)
		return func() {
			if b.Rows > b.Run().RowSetSize {
				panic("the block has more rows than the row set size")
			}
			for row := range b.Rows {
				add(read(row))
			}
		}
	}}
}

// Discard returns a phase that reads the rows of a source and keeps nothing.
func Discard(source engine.Source, worker func(*engine.Block) (loops func())) engine.Phase {
	return engine.Phase{Source: source, Loops: [][]int{{0}}, Worker: worker}
}

// Collect returns a sink for one phase, which appends rows to a list in order. A row with a Clone method is cloned
// at the commit, when its strings must still be good.
func Collect[T any](into *[]T) func(*engine.Block) (add func(T)) {
	var turnstile engine.Turnstile
	return func(b *engine.Block) func(T) {
		var rows []T
		b.OnReset(func() { rows = rows[:0] })
		b.OnCommit(0, func() error {
			b.Enter(&turnstile)
			defer b.Leave(&turnstile)
			for _, row := range rows {
				if view, ok := any(row).(interface{ Clone() T }); ok {
					row = view.Clone()
				}
				*into = append(*into, row)
			}
			return nil
		})
		return func(row T) { rows = append(rows, row) }
	}
}

// Equal fails a test at the first row that differs.
func Equal[T comparable](t testing.TB, got, want []T) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d is %.300s, want %.300s", i, fmt.Sprintf("%#v", got[i]), fmt.Sprintf("%#v", want[i]))
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}

// Text is a string that may be null.
type Text struct {
	Value string
	Null  bool
}

// NewText takes what a decoder returns.
func NewText(v string, null bool) Text { return Text{v, null} }

// Clone returns a text that is not a view.
func (t Text) Clone() Text { return Text{strings.Clone(t.Value), t.Null} }

// TextOf returns the nth of a series of distinct texts: null, empty, short, long, with zeros and with shared heads.
func TextOf(n int) Text {
	switch {
	case n == 0:
		return Text{Null: true}
	case n < 20:
		return Text{Value: strings.Repeat("\x00", n-1)}
	case n%997 == 0:
		return Text{Value: fmt.Sprint(strings.Repeat("wide ", 1500), n)}
	}
	heads := [...]string{"", "C000", "\x01\xff", "ten bytes ", "a head that is longer than two prefixes "}
	return Text{Value: fmt.Sprint(heads[n%len(heads)], n)}
}
