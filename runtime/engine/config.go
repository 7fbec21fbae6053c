package engine

import (
	"cmp"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/logs"
)

// DefaultRowSetSize is the most rows in a block, unless [Config] says otherwise.
const DefaultRowSetSize = 10_000

// Config holds everything that a run takes from outside. Its zero value is usable.
type Config struct {
	// Given holds the values given for parameters. Environment, whose values are templates over the built-ins,
	// serves those that are not given, and then Getenv those that name a variable.
	Given, Environment map[string]string
	Getenv             func(name string) (string, bool)

	Threads    int   // default: GOMAXPROCS
	RowSetSize int   // default: DefaultRowSetSize
	Memory     int64 // bytes; default: 1 GiB
	TempDir    string
	// AutoCopies is the number that auto stands for in copies and partitions; default: Threads.
	AutoCopies int
	// Project is the value of ${PROJECT_HOME}; default: the working directory.
	Project string

	// Now fixes ${run.date}, ${run.time} and now(); default: the clock. RunDate, as yyyy-MM-dd, overrides the date.
	Now     time.Time
	RunDate string
	// RunID is the value of ${run.id}; default: a random one.
	RunID string
	// Handover is shared with the workflow that runs the pipeline; nil if there is none.
	Handover *Handover
	// Reserve, if set, is asked before a step writes to a destination, and may refuse it.
	Reserve func(step string, destination Destination) error

	Stdin  io.Reader
	Stdout io.Writer
	Log    *logs.Logger
}

const defaultMemory = 1 << 30

// WithDefaults fills in what is not set, and so fixes the clock.
func (c Config) WithDefaults() Config {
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
