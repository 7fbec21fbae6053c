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
	m := metrics{owner: "pipeline=" + labelValue(account.Pipeline)}
	if account.Workflow != "" {
		m.owner = "workflow=" + labelValue(account.Workflow)
	}

	m.gauge("run_status", "1 for the status with which the last run ended.")
	m.status([]report.Status{report.Success, report.Stopped, report.Failed}, account.Status)
	m.gauge("run_finished_timestamp_seconds", "When the last run ended.")
	m.sample(float64(account.Finished.Unix()))
	m.gauge("run_duration_seconds", "How long the last run took.")
	m.sample(account.Seconds)
	m.gauge("run_warnings", "Warnings of the last run.")
	m.sample(float64(len(account.Warnings)))
	m.gauge("run_spilled_bytes", "Bytes that the last run wrote to temporary files.")
	m.sample(float64(account.SpilledBytes))

	if account.Workflow != "" {
		m.actions(account.Actions)
	} else {
		m.steps(account)
	}
	return m.text
}

func (m *metrics) actions(actions []report.Action) {
	m.gauge("action_status", "1 for the status with which an action ended.")
	all := []report.Status{report.Success, report.Stopped, report.Failed, report.Skipped}
	for _, action := range actions {
		m.status(all, action.Status, "action", action.Name)
	}
	m.gauge("action_duration_seconds", "How long an action took, retries included.")
	for _, action := range actions {
		m.sample(action.Seconds, "action", action.Name)
	}
	m.gauge("action_rows", "Rows that the pipelines of an action read, wrote and rejected.")
	for _, action := range actions {
		if len(action.Runs) > 0 {
			m.sample(float64(action.Read), "action", action.Name, "figure", "read")
			m.sample(float64(action.Written), "action", action.Name, "figure", "written")
			m.sample(float64(action.Rejected), "action", action.Name, "figure", "rejected")
		}
	}
}

// status gives every status a sample, so that no series comes and goes.
func (m *metrics) status(all []report.Status, actual report.Status, labels ...string) {
	for _, status := range all {
		var is float64
		if status == actual {
			is = 1
		}
		m.sample(is, append(labels, "status", string(status))...)
	}
}

func (m *metrics) steps(account *report.Run) {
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

	// Paths may hold a date, and would then start a new series every day.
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
}

type metrics struct {
	// owner is the label that every sample has.
	owner string
	name  string
	text  []byte
}

func (m *metrics) gauge(name, help string) {
	m.name = "sluice_" + name
	m.text = fmt.Appendf(m.text, "# HELP %s %s\n# TYPE %[1]s gauge\n", m.name, help)
}

// sample adds a value to the latest gauge. Labels alternate between name and value.
func (m *metrics) sample(value float64, labels ...string) {
	m.text = fmt.Appendf(m.text, "%s{%s", m.name, m.owner)
	for i := 0; i < len(labels); i += 2 {
		m.text = fmt.Appendf(m.text, ",%s=%s", labels[i], labelValue(labels[i+1]))
	}
	m.text = fmt.Appendf(m.text, "} %s\n", strconv.FormatFloat(value, 'f', -1, 64))
}

func labelValue(text string) string {
	text = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text)
	return `"` + strings.ToValidUTF8(text, "?") + `"`
}
