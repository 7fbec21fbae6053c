package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
)

// prometheus renders a report for the node exporter's textfile collector. Every metric is a gauge, since each run
// replaces the file.
func prometheus(account *report.Run) []byte {
	m := metrics{pipeline: account.Pipeline}

	m.gauge("run_status", "1 for the status with which the last run ended.")
	for _, status := range []report.Status{report.Success, report.Stopped, report.Failed} {
		var is float64
		if status == account.Status {
			is = 1
		}
		m.sample(is, "status", string(status))
	}
	m.gauge("run_finished_timestamp_seconds", "When the last run ended.")
	m.sample(float64(account.Finished.Unix()))
	m.gauge("run_duration_seconds", "How long the last run took.")
	m.sample(account.Seconds)
	m.gauge("run_warnings", "Warnings of the last run.")
	m.sample(float64(len(account.Warnings)))
	m.gauge("run_spilled_bytes", "Bytes that the last run wrote to temporary files.")
	m.sample(float64(account.SpilledBytes))

	m.gauge("step_rows", "Rows of a step: read + added = written + rejected + filtered + merged.")
	for _, step := range account.Steps {
		for _, figure := range step.Figures() {
			m.sample(float64(figure.Rows), "step", step.Name, "figure", figure.Name)
		}
	}
	m.gauge("step_errors", "Faults that a step found, by error code.")
	for _, step := range account.Steps {
		for _, code := range step.Errors {
			m.sample(float64(code.Count), "step", step.Name, "code", code.Code)
		}
	}
	m.gauge("stage_seconds", "Time that all threads spent in a stage.")
	for _, stage := range account.Stages {
		m.sample(stage.Seconds, "phase", strconv.Itoa(stage.Phase), "stage", stage.Name)
	}

	// Paths may hold a date, and would then start a new series every night.
	m.gauge("published_bytes", "Bytes in the files that a step published.")
	published := map[string]int64{}
	for _, file := range account.Files {
		published[file.Step] += file.Bytes
	}
	for _, step := range account.Steps {
		if bytes, ok := published[step.Name]; ok {
			m.sample(float64(bytes), "step", step.Name)
		}
	}
	return m.text
}

type metrics struct {
	pipeline string
	name     string
	text     []byte
}

func (m *metrics) gauge(name, help string) {
	m.name = "sluice_" + name
	m.text = fmt.Appendf(m.text, "# HELP %s %s\n# TYPE %[1]s gauge\n", m.name, help)
}

// sample adds a value to the latest gauge. Labels alternate between name and value.
func (m *metrics) sample(value float64, labels ...string) {
	m.text = fmt.Appendf(m.text, "%s{pipeline=%s", m.name, labelValue(m.pipeline))
	for i := 0; i < len(labels); i += 2 {
		m.text = fmt.Appendf(m.text, ",%s=%s", labels[i], labelValue(labels[i+1]))
	}
	m.text = fmt.Appendf(m.text, "} %s\n", strconv.FormatFloat(value, 'f', -1, 64))
}

func labelValue(text string) string {
	for _, escape := range [][2]string{{`\`, `\\`}, {`"`, `\"`}, {"\n", `\n`}} {
		text = strings.ReplaceAll(text, escape[0], escape[1])
	}
	return `"` + strings.ToValidUTF8(text, "?") + `"`
}
