package cli

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
	"github.com/sluice-etl/sluice/runtime/value"
)

// standardOutput is the path that stands for standard output.
const standardOutput = "-"

// checkReport finds out whether a report could be written, and creates its folder.
func checkReport(path string) error {
	if path == "" || path == standardOutput {
		return nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return reportError(path, errors.New("it is a folder"))
	}
	if isStream(path) {
		return nil
	}
	file, err := createBeside(followLinks(path))
	if err != nil {
		return reportError(path, err)
	}
	return reportError(path, errors.Join(file.Close(), os.Remove(file.Name())))
}

func writeReport(path string, account *report.Run, stdout io.Writer) error {
	text, err := encodeReport(path, account)
	switch {
	case err != nil:
	case path == standardOutput:
		_, err = stdout.Write(text)
	case isStream(path):
		err = appendTo(path, text)
	default:
		err = replaceFile(path, text)
	}
	return reportError(path, err)
}

func reportError(path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*os.PathError](err); ok {
		err = inner.Err // its path may be that of the temporary file
	}
	return fmt.Errorf("cannot write the report %s: %w", path, err)
}

func encodeReport(path string, account *report.Run) ([]byte, error) {
	if filepath.Ext(path) == ".prom" {
		return prometheus(account), nil
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(account)
	return text.Bytes(), err
}

// isStream reports whether a path is a pipe, a device, or a file that the process was given open, as /dev/stderr
// may be. Such a one is written to, and never replaced.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (!info.Mode().IsRegular() || storage.NamesDescriptor(path))
}

func appendTo(path string, text []byte) error {
	file, err := openForAppend(path)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

// replaceFile writes by rename, so that whoever polls the file never sees half of it.
func replaceFile(path string, text []byte) (err error) {
	path = followLinks(path)
	defer func() {
		if err != nil {
			_ = os.Remove(path) // an earlier run's report must not pass for this one's
		}
	}()
	file, err := createBeside(path)
	if err != nil {
		return err
	}
	if old, err := os.Stat(path); err == nil {
		_ = file.Chmod(old.Mode().Perm()) // not every file system has permissions
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// createBeside differs from os.CreateTemp in leaving the permissions to the umask: a collector must read the file.
func createBeside(path string) (*os.File, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, ".report-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// pathTemplate reads the path of the report or the log. Both must have one even if a parameter is wrong, so it can
// name only those that are built in.
func pathTemplate(text string) (string, error) {
	for piece := range spec.Pieces(text) {
		if piece.IsName && !slices.Contains(engine.BuiltIns, piece.Text) {
			return "", fmt.Errorf("${%s} has no value here; use one of %s, or $${ for a plain ${",
				piece.Text, strings.Join(engine.BuiltIns, ", "))
		}
	}
	return localPath(text)
}

// fillInPaths fixes the run's identifier, and puts the built-in parameters into the paths of the report and the log.
func (s *session) fillInPaths(zone *value.Zone) {
	config := engine.Config{Project: s.project, RunDate: s.runDate, RunID: s.runID, Now: s.now}
	builtIns, _ := engine.BindParams(nil, zone, config) // the flags have been checked
	s.runID, s.reportTemplate = builtIns.Text("run.id"), s.report
	s.report, s.logfile = builtIns.Expand(s.report), builtIns.Expand(s.logfile)
}

// reservePaths returns the check that refuses an output that the report would replace, or that would replace the log.
func (s *session) reservePaths() func(step string, destination engine.Destination) error {
	flags := map[string]report.Safe{}
	for flag, path := range map[report.Safe]string{"--report": s.report, "--logfile": s.logfile} {
		if path != "" && path != standardOutput {
			flags[engine.ResolvedPath(path)] = flag
		}
	}
	return func(_ string, destination engine.Destination) error {
		if flag, taken := flags[destination.Key]; taken {
			return report.Errorf("%s is also the file of %s; give one of them another path", destination.Name, flag)
		}
		return nil
	}
}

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
