package cli

import (
	"bytes"
	"runtime/pprof"
	"slices"
	"sort"
	"strings"

	"github.com/sluice-etl/sluice/runtime/cli/internal/profile"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
)

// startProfile samples the CPU under --profile. Its stop fills in the time of each step.
func (s *session) startProfile(lines []LineMark) (stop func(*report.Run)) {
	if !s.profile {
		return func(*report.Run) {}
	}
	var recorded bytes.Buffer
	err := pprof.StartCPUProfile(&recorded)
	return func(account *report.Run) {
		var samples []profile.Sample
		if err == nil {
			pprof.StopCPUProfile()
			samples, err = profile.Read(&recorded)
		}
		if err != nil {
			s.profile = false
			s.log.Printf(logs.Minimal, s.subject, "WARNING: there is no profile: %v", err)
			return
		}
		attribute(account, samples, lines)
	}
}

// attribute gives each step its samples from the fused loops, and the stages that are its alone.
func attribute(account *report.Run, samples []profile.Sample, lines []LineMark) {
	for _, sample := range samples {
		if step := stepOf(sample.Stack, lines); step >= 0 {
			account.Steps[step].CPUSeconds += sample.Time.Seconds()
		}
	}
	for _, stage := range account.Stages {
		if stage.Fused {
			continue
		}
		for i := range account.Steps {
			if step := &account.Steps[i]; slices.Contains(stage.Steps, step.Name) {
				step.CPUSeconds += stage.Seconds / float64(len(stage.Steps))
			}
		}
	}
}

// stepOf returns the step of the innermost generated line that has one, or -1.
func stepOf(stack []profile.Frame, lines []LineMark) int {
	// Readers and outputs also call generated code, but that time is already in their stages.
	if !slices.ContainsFunc(stack, runsLoops) {
		return -1
	}
	for _, frame := range stack {
		if !strings.HasPrefix(frame.Function, "main.") || !strings.HasSuffix(frame.File, "/pipeline.go") {
			continue
		}
		next := sort.Search(len(lines), func(i int) bool { return lines[i].Line > frame.Line })
		if next > 0 && lines[next-1].Step >= 0 {
			return lines[next-1].Step
		}
	}
	return -1
}

func runsLoops(frame profile.Frame) bool {
	return strings.HasSuffix(frame.Function, "/engine.(*Block).process")
}
