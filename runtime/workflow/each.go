package workflow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// rows returns those that the callee gets. Days and files are listed once, so that a retry resumes in the same list
// even if the callee has moved some files away.
func (t callTask) rows(a *Attempt) (rows engine.Result, err error) {
	switch {
	case t.Rows != "":
		return a.run.latest(t.Rows).result, nil
	case t.CallerRows && a.run.config.Handover != nil:
		return a.run.config.Handover.Given, nil
	case a.listed.Fields != nil:
	case t.Days.From != "":
		a.listed, err = daysOf(a, t.Days)
	case t.Files.Paths != nil:
		a.listed, err = filesOf(a, t.Files)
	}
	return a.listed, err
}

// takeRow gives ${row.FIELD} the values of the row whose turn it is.
func (a *Attempt) takeRow(rows engine.Result) {
	a.row = map[string]engine.Path{}
	for i, field := range rows.Fields {
		a.row[field] = rows.Path(rows.Rows[a.done][i])
	}
}

// describeRow names the row whose turn it is: in the log, and in public, where a file's name is data.
func (t callTask) describeRow(a *Attempt, rows engine.Result) (private, public string) {
	place, first := fmt.Sprintf("%d of %d", a.done+1, len(rows.Rows)), rows.Rows[a.done]
	switch {
	case t.Days.From != "":
		day := fmt.Sprintf("%s, day %s", first[0], place)
		return day, day
	case t.Files.Paths != nil:
		return fmt.Sprintf("%s, file %s", first[0], place), "file " + place
	}
	return "row " + place, "row " + place
}

// validateRows refuses a range or a path that is known to be wrong before the run starts.
func (t callTask) validateRows(a *Attempt) (err error) {
	if t.Days.From != "" && a.Known(t.Days.From, t.Days.To) == nil {
		_, err = daysOf(a, t.Days)
	}
	for _, template := range t.Files.Paths {
		if a.Known(template) == nil {
			_, refusal := a.reach(a.Expand(template))
			err = errors.Join(err, refusal)
		}
	}
	return err
}

// foresee returns the rows of a for_each, if a preflight can know them.
func (t callTask) foresee(a *Attempt) (engine.Result, error) {
	if t.Rows != "" || !t.ForEach {
		return engine.Result{}, nil
	}
	if err := a.Known(append([]string{t.Days.From, t.Days.To}, t.Files.Paths...)...); err != nil {
		return engine.Result{}, err
	}
	rows, err := t.rows(a)
	for _, template := range t.Files.Paths {
		if awaited := inputs.AwaitsFile(a.run.config.Preflight, a.Expand(template), err != nil); awaited != nil {
			return engine.Result{}, awaited
		}
	}
	return rows, err
}

func daysOf(a *Attempt, days spec.Days) (engine.Result, error) {
	from, to := a.Expand(days.From), a.Expand(days.To)
	first, count, err := spec.CountDays(from, to)
	if err != nil {
		return engine.Result{}, failf(report.BadInput, "for_each: %v", err)
	}
	rows := engine.Result{Fields: spec.Names(spec.DayFields)}
	for i := range count {
		day := first.AddDate(0, 0, i)
		rows.Rows = append(rows.Rows, []string{day.Format(time.DateOnly), day.AddDate(0, 0, 1).Format(time.DateOnly)})
	}
	return rows, nil
}

func filesOf(a *Attempt, files spec.Files) (engine.Result, error) {
	var list inputs.FileList
	for _, template := range files.Paths {
		if err := a.checkFilled(template); err != nil {
			return engine.Result{}, err
		}
		path := a.path(template)
		ctx, err := a.reach(path.Text)
		if err == nil {
			err = list.Add(ctx, path, files.AllowEmpty)
		}
		if _, isInput := errors.AsType[*engine.InputError](err); isInput {
			return engine.Result{}, failf(report.BadInput, "%v", err)
		} else if err != nil {
			return engine.Result{}, err
		}
	}
	rows := engine.Result{Fields: spec.Names(spec.FileFields), Plain: true}
	for _, file := range list.Files {
		rows.Rows = append(rows.Rows, inputs.Describe(file))
	}
	return rows, nil
}

// reach returns a context under which a path can be searched.
func (a *Attempt) reach(path string) (context.Context, error) {
	if err := storage.CheckPath(path); err != nil || !storage.Remote(path) {
		return a.Context, err
	}
	store, err := (&engine.Pipeline{Storage: a.run.Storage}).Store(a.run.config, path)
	if bucket, ok := store.(storage.Bucket); ok && err == nil {
		return storage.With(a.Context, bucket), nil
	}
	return a.Context, err
}
