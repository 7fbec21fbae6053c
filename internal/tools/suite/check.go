package suite

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/interrupt"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// checkRows returns how the recorded rows fall short of an expectation, or nil.
func (t *caseRun) checkRows(e Expectation) error {
	recorded, err := readRecording(filepath.Join(t.folder, e.Slot))
	switch {
	case err != nil:
		return err
	case e.Count != nil && *e.Count != len(recorded):
		return fmt.Errorf("%s: %s, but %d expected", e.Subject, report.Plural(int64(len(recorded)), "row"), *e.Count)
	case e.OnlyCount:
		return nil
	}
	golden, err := e.load(t.resolve)
	if err == nil {
		err = e.compare(golden, recorded)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no %s; --update writes it", t.resolve(e.File))
	}
	if err == nil || e.File == "" || !t.updating {
		return err
	}
	text, err := e.newGolden(golden, recorded)
	if err != nil {
		return err
	}
	return t.update(e.File, text)
}

func readRecording(path string) (rows [][]*string, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // the run ended before the step
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); err == nil && decoder.More(); {
		var run [][]*string
		err = decoder.Decode(&run)
		rows = append(rows, run...)
	}
	return rows, err
}

func (e Expectation) compare(golden *table, recorded [][]*string) error {
	want, got, err := e.readBoth(golden, recorded)
	if err != nil {
		return err
	}
	find := align
	if e.Unordered {
		find = alignUnordered
	}
	edits := find(want, got, e.Tolerance)
	if !slices.ContainsFunc(edits, func(e edit) bool { return e.sign != same }) {
		return nil
	}
	summary := fmt.Sprintf("%s: %s (+), %d expected (-)", e.Subject, report.Plural(int64(len(got)), "row"), len(want))
	if e.File != "" {
		summary += " in " + golden.file
	}
	if !e.Unordered && len(alignUnordered(want, got, 0)) == 0 {
		summary += "; only their order differs"
	}
	return errors.New(summary + "\n" + render(Names(golden.fields), edits, e.Tolerance))
}

// readBoth returns the expected and the recorded rows, with the golden table's fields in the step's types.
func (e Expectation) readBoth(golden *table, recorded [][]*string) (want, got []record, err error) {
	want, got = make([]record, len(golden.rows)), make([]record, len(recorded))
	for _, field := range golden.fields {
		at := IndexOf(e.Step, field.Name)
		written, actual := newCodec(field, e.Zone), newCodec(spec.Field{Type: e.Step[at].Type}, e.Zone)
		add := func(r *record, d datum) {
			if golden.isCSV {
				d = d.asInCSV()
			}
			r.values = append(r.values, d)
		}
		for i, row := range golden.rows {
			add(&want[i], actual.convert(written.read(row.Cells[len(want[i].values)])))
		}
		for i, cells := range recorded {
			add(&got[i], actual.read(cells[at]))
		}
	}
	return want, got, golden.sortBy(e.SortBy, want, got)
}

// sortBy sorts lists of rows that have the table's fields.
func (t *table) sortBy(keys []string, lists ...[]record) error {
	places := make([]int, len(keys))
	for i, key := range keys {
		places[i] = IndexOf(t.fields, key)
		if places[i] < 0 {
			return fmt.Errorf("sort_by names %q, which the rows do not have; %s", key, advise(key, Names(t.fields)))
		}
	}
	for _, rows := range lists {
		slices.SortStableFunc(rows, func(a, b record) int { return a.compareBy(b, places) })
	}
	return nil
}

// newGolden returns the golden file of the recorded rows. It keeps the columns of the old one, if that could be read.
func (e Expectation) newGolden(old *table, recorded [][]*string) ([]byte, error) {
	golden := &table{fields: e.Fields, isCSV: true}
	switch {
	case old != nil:
		golden.fields = old.fields
	case golden.fields == nil:
		golden.fields = e.Step
	}
	if err := golden.bind(Rows{Fields: golden.fields, NoHeader: true}); err != nil {
		return nil, err
	}
	_, got, err := e.readBoth(golden, recorded)
	rows := make([][]string, len(got))
	for k, field := range golden.fields {
		written, plain := newCodec(field, e.Zone), newCodec(spec.Field{Type: field.Type}, e.Zone)
		for i, row := range got {
			rows[i] = append(rows[i], written.write(plain.convert(row.values[k])))
		}
	}
	return golden.format(rows, !e.NoHeader), err
}

// checkOutput returns how the file that a sink wrote differs from its golden file, or nil.
func (t *caseRun) checkOutput(o Output) error {
	got, err := os.ReadFile(filepath.Join(t.folder, o.Slot))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s published no file", o.Step)
	} else if err != nil {
		return err
	}
	want, err := os.ReadFile(t.resolve(o.Golden))
	switch {
	case err == nil && bytes.Equal(want, got):
		return nil
	case t.updating:
		return t.update(o.Golden, got)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no %s; --update writes it", t.resolve(o.Golden))
	case err != nil:
		return err
	}
	summary := fmt.Sprintf("the file of %s (+) differs from %s (-)", o.Step, t.resolve(o.Golden))
	unixLines := func(text []byte) string { return strings.ReplaceAll(string(text), "\r\n", "\n") }
	switch {
	case bytes.IndexByte(got, 0) >= 0:
		return fmt.Errorf("%s: %d bytes, %d expected", summary, len(got), len(want))
	case unixLines(want) == unixLines(got):
		return fmt.Errorf("%s, but only in its line ends; if git converts them, mark the file -text in .gitattributes",
			summary)
	}
	return errors.New(summary + "\n" + render([]string{"line"}, align(linesOf(want), linesOf(got), 0), 0))
}

func linesOf(text []byte) (lines []record) {
	for line := range strings.SplitSeq(string(text), "\n") {
		lines = append(lines, record{values: []datum{{text: line, kind: spec.String}}})
	}
	return lines
}

func (t *caseRun) update(golden string, text []byte) error {
	defer interrupt.Postpone()()
	path := t.resolve(golden)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	t.result.Updated = append(t.result.Updated, path)
	return os.WriteFile(path, text, 0o666)
}

// checkEnding returns how the run's ending differs from the expected one, or nil.
func (c *Case) checkEnding(ran *report.Run) error {
	var cause string
	if ran.Cause != nil {
		cause = ran.Cause.Message
		if ran.Cause.Step != "" && !strings.Contains(cause, ran.Cause.Step) {
			cause = ran.Cause.Step + ": " + cause
		}
	}
	isBadUsage := ran.Cause != nil && ran.Cause.Kind == report.BadUsage
	switch {
	case isBadUsage && (c.Message == "" || !strings.Contains(cause, c.Message)):
		// A case that expects a failure must not pass because its run never began.
		return fmt.Errorf("the run could not start: %s", cause)
	case ran.Status != c.Status:
		message := fmt.Sprintf("the status is %s, but %s expected\n%s", ran.Status, c.Status, cause)
		return errors.New(strings.TrimSpace(message))
	case !strings.Contains(cause, c.Message):
		return fmt.Errorf("the cause does not contain %q\n%s", c.Message, cause)
	case c.Message == "" && c.isOutsideFailure(ran.Cause):
		return fmt.Errorf("the run failed, but not by a rule of the definition; if this is the cause to expect, "+
			"put some of its words in message\n%s", cause)
	}
	return nil
}

// isOutsideFailure reports whether a run would have failed whatever the definition checks, as for want of a file.
func (c *Case) isOutsideFailure(cause *report.Cause) bool {
	if cause == nil || !slices.Contains([]report.CauseKind{report.BadInput, report.System, report.Panic}, cause.Kind) {
		return false
	}
	return cause.Kind != report.System || !c.FailsAction
}

// checkReached fails an expectation of a pipeline that never ran, unless the case expects it to be skipped.
func (c *Case) checkReached(e Expectation, ran *report.Run) error {
	skipped := string(report.Skipped)
	foreseen := slices.ContainsFunc(c.Actions, func(o Outcome) bool {
		return o.Outcome == skipped && strings.HasPrefix(e.Action+"/", o.Action+"/")
	})
	if e.Action == "" || foreseen || outcomeOf(ran.Actions, e.Action) != skipped {
		return nil
	}
	return fmt.Errorf("%s: nothing to compare, since %s was skipped; "+
		"if it should be, add expect_actions: {%[2]s: skipped}",
		e.Subject, e.Action)
}

// outcomeOf returns that of an action, or of one in the last run of a workflow that it calls.
func outcomeOf(actions []report.Action, name string) string {
	for _, action := range actions {
		if action.Name == name {
			return action.Outcome()
		}
		if inner, ok := strings.CutPrefix(name, action.Name+"/"); ok && len(action.Runs) > 0 {
			return outcomeOf(action.Runs[len(action.Runs)-1].Actions, inner)
		}
	}
	return string(report.Skipped)
}
