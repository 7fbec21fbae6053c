// Demo stands in for a generated program: it numbers blocks of one row, and spends CPU time on them in two steps.
package main

import (
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/sluice-etl/sluice/runtime/cli"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var pipeline = engine.Pipeline{
	Pipeline: spec.Pipeline{
		Name:     "demo",
		Params:   []spec.Param{{Name: "rows", Default: "1"}, {Name: "work", Default: "0"}, {Name: "cleanup", Default: "0"}},
		Steps:    []spec.Step{step("numbers"), step("light"), step("heavy")},
		Counters: 1,
	},
	Build: build,
}

func step(name string) spec.Step { return spec.Step{Name: name, Read: []int{0}, Written: []int{0}} }

type source struct{}

func (source) Start() error { return nil }
func (source) Stop()        {}

func build(r *engine.Run) []engine.Phase {
	rows, work := r.IntSetting(0, "rows", "${rows}", 0), r.IntSetting(0, "work", "${work}", 0)
	r.Cleanup(func() {
		fmt.Fprintln(os.Stderr, "cleaning up")
		time.Sleep(time.Duration(r.IntSetting(0, "cleanup", "${cleanup}", 0)) * time.Second)
	})
	workers := 0
	return []engine.Phase{{Source: source{}, Loops: [][]int{{0, 1, 2}}, Worker: func(b *engine.Block) func() {
		var next int64
		if workers++; workers > 1 { // the first reads all the rows
			next = rows
		}
		r.SetInputSize(rows)
		b.ReadFrom(func() bool {
			b.Number, b.Rows, b.Bytes = next, 1, 1
			next++
			return next <= rows
		})
		b.OnCommit(2, func() error {
			_, err := fmt.Fprintln(r.Stdout, b.Number)
			return err
		})
		return func() { loop(b, work) }
	}}}
}

var stepLines = []cli.LineMark{{Line: beforeLoop, Step: 1}, {Line: beforeLoop + 5, Step: 2}, {Line: beforeLoop + 6, Step: -1}}

var _, _, beforeLoop, _ = runtime.Caller(0)

func loop(b *engine.Block, work int64) {
	b.Counts[0]++
	spin(work)
	spin(9 * work)
}

func spin(turns int64) {
	for n := turns; n > 0; n-- {
		sink = sink*31 + n
	}
}

var sink int64
