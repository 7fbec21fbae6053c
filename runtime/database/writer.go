package database

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// defaultBatchSize is the most rows in one statement, unless the step says otherwise.
const defaultBatchSize = 10_000

// Each block costs a round trip, and a statement that the server must set up. So blocks are made up to mostStretch
// times as long: once for each stretchMemory bytes that a worker has.
const mostStretch, stretchMemory = 8, 4 << 20

// Writer is the [engine.Target] of a write_table step.
type Writer struct {
	*Connection
	step                  int
	options               spec.WriteTable
	router                router
	batchSize, commitSize int64
	// width is the number of values in a row: the fields, and then the one that chooses the table.
	width int

	mu sync.RWMutex
	// targets holds the tables by the text that completes their name.
	targets map[string]*target

	// turn is held by a block from when its rows are sent until it is committed. It guards the totals.
	turn                                engine.Turnstile
	arrived, accepted, ignored, dropped int64
	copies                              *copies
	// unmarked says that blocks get no savepoint. overrun is set if the table then has rows from past the
	// end of the run.
	unmarked, overrun bool
	// opened is set once the step has begun.
	opened bool
	// spool keeps the rows of a reject sink until the run is over.
	spool *runs.Spool
	// joined says that those have gone into the run's own transaction.
	joined bool
}

// NewWriter returns the target of a step. It touches nothing until Open.
func NewWriter(run *engine.Run, step int, c *Connection, options spec.WriteTable) *Writer {
	w := &Writer{
		Connection: c, step: step, options: options,
		batchSize: defaultBatchSize, width: len(options.Fields), targets: map[string]*target{},
	}
	run.Publisher.WillCommit()
	var err error
	if w.router, err = newRouter(c, options); err != nil {
		run.Refuse(step, err)
	}
	if w.router.split() {
		w.width++
	}
	if options.BatchSize != "" {
		w.batchSize = run.IntSetting(step, "batch_size", options.BatchSize, 1)
	}
	if options.CommitSize != "" {
		w.commitSize = run.IntSetting(step, "commit_size", options.CommitSize, 1)
	}
	// SQLite copies each page that changes after a savepoint, which doubles the time for a table with an index. Only an
	// abort step can end a run inside a block without failing it.
	w.unmarked = c.driver.Local && w.commitSize == 0 && !run.HasStep("abort")
	if run.Step(step).RejectSink {
		w.spool = runs.NewSpool(spill.New(run, 0))
	} else if !c.driver.Local {
		run.BlockScale = int(max(min(run.Memory/int64(run.Threads)/stretchMemory, mostStretch), 1))
	}
	c.settings.Create = c.settings.Create || options.Create
	c.settings.Replaces = c.settings.Replaces || options.Mode == spec.Replace
	c.writers = append(c.writers, w)
	c.register()
	run.OnPreflight(step, w.preflight)
	return w
}

// Open checks the tables that are known before the first row, and empties those that are to be replaced.
func (w *Writer) Open() error {
	session, err := w.share(w.step)
	if err != nil {
		return err
	}
	w.opened = true
	if w.spool != nil {
		return w.checkAhead(session)
	}
	if err := w.openTables(session); err != nil {
		return err
	}
	if copies := w.run.Step(w.step).Copies; copies != "" && copies != "1" {
		return w.openCopies()
	}
	return nil
}

func (w *Writer) openTables(session driver.Session) error {
	allowed, err := w.tablesReplacedLater(session)
	if err != nil {
		return err
	}
	for _, key := range w.router.known() {
		t, err := w.findKnown(session, key)
		if err == nil && w.options.Mode == spec.Replace {
			err = w.empty(session, t.load.Table, allowed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findKnown is find for a table that is known before the first row. It must exist, and is kept without rows.
func (w *Writer) findKnown(session driver.Session, key string) (*target, error) {
	t, err := w.find(session, key)
	if err != nil {
		return nil, err
	}
	if t.load == nil {
		return nil, report.Errorf("%s", report.Safe(t.fault.problem))
	}
	w.confirm(t)
	return t, nil
}

// Finish refuses to replace a table with nothing, and commits what commit_size has left.
func (w *Writer) Finish() error {
	if w.spool != nil {
		w.run.Publisher.Afterwards(w.step, func() error {
			if err := w.writeRejects(); err != nil {
				return report.Errorf("%w; the run's other outputs are not affected", err)
			}
			return nil
		})
		return nil
	}
	w.warnOfIgnored()
	if w.options.Mode == spec.Replace {
		if err := w.checkReplaced(w.shared); err != nil {
			return err
		}
	}
	if w.copies != nil {
		w.copies.close()
	}
	if w.commitSize > 0 {
		return w.commitSoFar(w.shared, 0)
	}
	return nil
}

func (w *Writer) warnOfIgnored() {
	if w.dropped > 0 {
		w.run.Warnf(w.step, "a trigger dropped %s, of %d", report.Safe(report.Plural(w.dropped, "row")), w.arrived)
	}
	if w.ignored > 0 {
		w.run.Warnf(w.step, "ignored %s that the table did not take, of %d", report.Plural(w.ignored, "row"), w.arrived)
	}
}

// announce logs what has been committed.
func (w *Writer) announce() {
	for _, key := range slices.Sorted(maps.Keys(w.targets)) {
		if t := w.targets[key]; t.load != nil {
			w.run.Logf(logs.Basic, w.step, "committed %s to table %s", report.Plural(t.rows, "row"), t.load.Table.Name)
		}
	}
}

// tablesReplacedLater returns the tables that later steps replace in the same transaction. This step's deletions may
// reach into those.
func (w *Writer) tablesReplacedLater(session driver.Session) (allowed []driver.Name, err error) {
	for _, later := range w.writers {
		if w.options.Mode != spec.Replace || later.options.Mode != spec.Replace || later.opened || later.spool != nil {
			continue
		}
		for _, key := range later.router.known() {
			table, err := session.Describe(w.run.Context, later.router.nameOf(key))
			if err != nil {
				return nil, err
			}
			if table != nil {
				allowed = append(allowed, table.Home)
			}
		}
	}
	return allowed, nil
}

// empty uses DELETE, so that others go on seeing the old rows until the commit.
func (w *Writer) empty(session driver.Session, table *driver.Table, allowed []driver.Name) error {
	if err := w.run.Publisher.ClaimTable(w.step, w.settings.User+"@"+w.settings.URL, table.Home.String()); err != nil {
		return err
	}
	err := session.Empty(w.run.Context, table, allowed)
	reach, ok := errors.AsType[driver.Overreach](err)
	if ok && table.Schema == "" && reach.Other.Schema == table.Home.Schema {
		err = driver.Overreach{Other: driver.Name{Table: reach.Other.Table}}
	}
	if err == nil && table.Opaque() {
		var left bool
		left, err = w.hasRows(session, table)
		if left {
			err = report.Errorf("a trigger, a rule or row security has kept some of its rows from being deleted")
		}
	}
	if err != nil {
		return report.Errorf("cannot empty table %s: %w", report.Safe(table.String()), err)
	}
	return nil
}

func (c *Connection) hasRows(session driver.Session, table *driver.Table) (bool, error) {
	rows, err := driver.Ask(c.run.Context, session, "SELECT 1 FROM "+table.Quoted(c.driver.Quote)+" LIMIT 1")
	return rows != nil, err
}

// checkReplaced looks at what the step's tables hold now that it has written them.
func (w *Writer) checkReplaced(session driver.Session) (err error) {
	for _, key := range w.router.known() {
		t := w.targets[key]
		table, filled := t.load.Table, t.rows > 0
		name := report.Safe(table.String())
		// Others could write between the commits. Where they can write at any time, their keys may keep rows out.
		shared := w.commitSize > 0 || w.driver.RowLocks && t.clashed
		switch {
		case table.Opaque() && !w.options.AllowEmpty:
			filled, err = w.hasRows(session, table)
		case !table.Opaque() && shared:
			err = w.checkAlone(session, t)
		}
		switch {
		case err != nil:
			return report.Errorf("table %s: %w", name, err)
		case filled || w.options.AllowEmpty:
		case t.rows > 0:
			return engine.InputErrorf("", 0, "table %s has kept none of the rows that were to replace its own; "+
				"to let it be emptied, set allow_empty", name)
		default:
			return engine.InputErrorf("", 0,
				"there is no row to replace those of table %s; to let it be emptied, set allow_empty", name)
		}
	}
	return nil
}

func (w *Writer) checkAlone(session driver.Session, t *target) error {
	rows, err := driver.Ask(w.run.Context, session, "SELECT count(*) FROM "+t.load.Table.Quoted(w.driver.Quote))
	if err == nil && rows[0][0] != strconv.FormatInt(t.rows, 10) {
		return report.Errorf("another session has written it during the run: it has %s rows, "+
			"and the step gave it %d; run again", report.Safe(rows[0][0]), t.rows)
	}
	return err
}
