//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// command is a process to run. Its env adds to this process's environment.
type command struct {
	args, env []string
	dir       string
}

// measure is one run of a whole process.
type measure struct {
	time, cpu time.Duration
	// peak is of resident memory, and size is that of the output. Both are in bytes.
	peak, size int64
}

// run returns what the process has printed, even if it fails.
func (c command) run(ctx context.Context) (string, error) {
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.Env, cmd.Dir = append(os.Environ(), c.env...), c.dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%.200s: %w\n%s", strings.Join(c.args, " "), err, output)
	}
	return strings.TrimSpace(string(output)), err
}

// measure runs the process under the stopwatch. A process that fails is measured too.
func (c command) measure(ctx context.Context) (m measure, err error) {
	c.args = append([]string{"stopwatch"}, c.args...)
	output, err := c.run(ctx)
	_, scanErr := fmt.Sscan(output[strings.LastIndex(output, "\n")+1:], &m.time, &m.cpu, &m.peak)
	return m, cmp.Or(err, scanErr)
}

func run(ctx context.Context, args ...string) (string, error) { return command{args: args}.run(ctx) }

func timeProcess(ctx context.Context, args []string) (measure, error) {
	return command{args: args}.measure(ctx)
}

// python returns a command line that leaves no bytecode, and on which a script cannot hide a module of its name.
func python(args ...string) []string { return append([]string{"python3", "-B", "-P"}, args...) }

// summarize returns the median time, and the highest peak and size.
func summarize(runs []measure) (m measure) {
	var times []time.Duration
	for _, run := range runs {
		times, m.peak, m.size = append(times, run.time), max(m.peak, run.peak), max(m.size, run.size)
	}
	slices.Sort(times)
	m.time = (times[(len(times)-1)/2] + times[len(times)/2]) / 2
	return m
}
