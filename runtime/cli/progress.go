package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
)

const (
	barInterval  = 200 * time.Millisecond
	lineInterval = 10 * time.Second
	barWidth     = 16
)

// showProgress draws a bar on a terminal, and elsewhere logs a line now and then.
func (s *session) showProgress(run *engine.Run) (stop func()) {
	if !s.log.Enabled(logs.Basic) {
		return func() {}
	}
	interval, show := lineInterval, func(p engine.Progress) {
		run.Log.Printf(logs.Basic, p.Step, "%s", describeProgress(p, time.Since(p.Started)))
	}
	if s.console.columns != nil && !s.jsonLog {
		interval, show = barInterval, func(p engine.Progress) {
			s.console.status(logs.Printable(p.Step) + " " + bar(p) + describeProgress(p, time.Since(p.Started)))
		}
	}
	ticker, done := time.NewTicker(interval), make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				show(run.Progress())
			}
		}
	}()
	return func() {
		ticker.Stop()
		done <- struct{}{}
		s.console.status("")
	}
}

func shareDone(p engine.Progress) float64 { return min(float64(p.Done)/float64(p.Total), 1) }

func bar(p engine.Progress) string {
	if p.Total == 0 {
		return ""
	}
	full := int(shareDone(p) * barWidth)
	return "[" + strings.Repeat("=", full) + strings.Repeat(" ", barWidth-full) + "] "
}

// describeProgress puts first what a narrow terminal should not cut off.
func describeProgress(p engine.Progress, elapsed time.Duration) string {
	var parts []string
	if p.Total > 0 && p.Done > 0 {
		share := shareDone(p)
		left := time.Duration(float64(elapsed) * (1 - share) / share)
		parts = append(parts, fmt.Sprintf("%d%%", int(100*share)), left.Round(time.Second).String()+" left")
	}
	if elapsed > 0 {
		parts = append(parts, report.Count(int64(float64(p.Rows)/elapsed.Seconds()))+" rows/s")
	}
	parts = append(parts, report.Plural(p.Rows, "row"))
	if p.Phases > 1 {
		parts = append(parts, fmt.Sprintf("phase %d of %d", p.Phase, p.Phases))
	}
	return strings.Join(parts, ", ")
}
