package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Run is one run of a pipeline. Its parts find their settings and shared services here.
type Run struct {
	Config
	// Context ends when the run is interrupted. Long work outside the loops checks it.
	Context context.Context
	// Pool is the memory that steps may fill with rows before they spill.
	Pool Pool
	// Stretch multiplies the bytes that a reader puts in a block. It is 1, so that blocks stay in the processor's
	// cache, unless the constructor of a part that pays a round trip for each block raises it.
	Stretch int

	pipeline   *Pipeline
	params     map[string]string
	phases     []Phase
	steps      []stepRun
	budgets    []*budget
	counts     []int64
	logRejects bool
	// mostRows is the RowSetSize that was asked for. A phase may have a lower one.
	mostRows int
	progress progress
	sharing  sharing
	// pathSecrets holds the secrets that the paths of readers and writers have.
	pathSecrets logs.Secrets
	witnesses   witnesses

	nextPhase int
	completed []bool
	ending    *ending
	started   time.Time
	stages    []report.Stage
	serial    time.Duration

	// shared holds the values of [Shared].
	shared sync.Map

	// mu guards what parts report from any goroutine.
	mu        sync.Mutex
	warnings  []string
	spilled   int64
	claims    map[string]int
	enlisted  []enlisted
	epilogues []epilogue
	cleanups  []func()
	publication
	// publicWarnings holds the public form of each warning.
	publicWarnings []string
}

type stepRun struct {
	*spec.Step
	budget           *budget
	copies           int
	minRows, maxRows int64
	lastPhase        int

	rejected, silenced, skipped, committed int64
	lanes                                  []int64
	errors                                 []report.Code
}

const defaultMemory = 1 << 30

// Run runs the pipeline from start to end. A failure is told by the report.
func (p *Pipeline) Run(ctx context.Context, config Config) *report.Run {
	r := p.Start(ctx, config)
	for r.Next() {
	}
	return r.Finish()
}

// Start checks the parameters and builds the run, without touching any input or output.
// The caller then calls [Run.Next] until it returns false, and [Run.Finish].
func (p *Pipeline) Start(ctx context.Context, config Config) (r *Run) {
	r = &Run{
		Config: config.withDefaults(), Context: ctx, Stretch: 1,
		pipeline: p, started: time.Now(), counts: make([]int64, p.Counters), claims: map[string]int{},
	}
	defer r.recoverPanic()
	r.Pool.limit = r.Memory / 4 * 3 // the rest is for blocks in flight and the garbage collector
	r.mostRows = r.RowSetSize
	r.logRejects = r.Log.Enabled(logs.RowLevel)
	r.steps = make([]stepRun, len(p.Steps))
	for i := range p.Steps {
		r.steps[i].Step = &p.Steps[i]
	}
	if r.bindParams(); r.ending != nil {
		return r
	}
	r.hidePathSecrets()
	if r.bindStorage(); r.ending != nil {
		return r
	}
	if r.bindSteps(); r.ending != nil {
		return r
	}
	r.phases = p.Build(r)
	r.completed = make([]bool, len(r.phases))
	r.findLastPhases()
	return r
}

func (c Config) withDefaults() Config {
	c.Threads = cmp.Or(c.Threads, runtime.GOMAXPROCS(0))
	c.AutoCopies = cmp.Or(c.AutoCopies, c.Threads)
	c.RowSetSize = cmp.Or(c.RowSetSize, DefaultRowSetSize)
	c.Memory = cmp.Or(c.Memory, defaultMemory)
	c.TempDir = cmp.Or(c.TempDir, os.TempDir())
	c.Project = cmp.Or(c.Project, ".")
	if c.Now.IsZero() {
		c.Now = time.Now()
	}
	if c.Stdin == nil {
		c.Stdin = strings.NewReader("")
	}
	if c.Stdout == nil {
		c.Stdout = io.Discard
	}
	if c.Log == nil {
		c.Log = logs.New(io.Discard, logs.Nothing, false) // it still masks secrets in the report
	}
	return c
}

func (r *Run) bindSteps() {
	for i := range r.steps {
		s := &r.steps[i]
		s.minRows = r.optionalInt(i, "expect.min_rows", s.MinRows)
		s.maxRows = r.optionalInt(i, "expect.max_rows", s.MaxRows)
		s.copies = r.countCopies(i)
		if s.Partition != nil {
			s.lanes = make([]int64, s.copies)
		}
	}
	for _, limits := range r.pipeline.Budgets {
		g := r.newBudget(limits)
		r.budgets = append(r.budgets, g)
		for _, step := range g.Steps {
			r.steps[step].budget = g
		}
	}
}

func (r *Run) findLastPhases() {
	for number, phase := range r.phases {
		for _, loop := range phase.Loops {
			for _, step := range loop {
				s := &r.steps[step]
				if s.lastPhase = number; s.budget != nil {
					s.budget.lastPhase = number
				}
			}
		}
	}
}

// Workers returns the number of blocks that are in flight at once.
func (r *Run) Workers() int { return r.Threads }

// Step describes a step of the pipeline.
func (r *Run) Step(step int) *spec.Step { return r.steps[step].Step }

func (r *Run) stepNames(steps []int) []string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = r.steps[step].Name
	}
	return names
}

// Logf logs a message about a step.
func (r *Run) Logf(level logs.Level, step int, format string, args ...any) {
	subject := r.pipeline.Name
	if step != noStep {
		subject = r.steps[step].Name
	}
	r.Log.Printf(level, subject, format, args...)
}

// Warnf logs a warning about a step, and keeps it for the report.
func (r *Run) Warnf(step int, format string, args ...any) {
	message := r.Log.Mask(fmt.Sprintf(format, args...))
	r.Logf(logs.Minimal, step, "WARNING: %s", message)
	r.keepWarning(r.steps[step].Name, message, report.Publicf(format, args...))
}

// CountSkipped adds to the lines that a reader passed over: titles, comments and blank rows.
func (r *Run) CountSkipped(step int, lines int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.steps[step].skipped += lines
}

// CountSpilled adds to the bytes that were written to temporary files.
func (r *Run) CountSpilled(bytes int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spilled += bytes
}
