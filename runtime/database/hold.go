package database

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// A run that reads a table and then replaces or updates it would undo what others have committed in between. So such
// tables are locked before the read.

// writersByRun lets a reader find the writers of other connections, which may lead to the same database.
var writersByRun = struct {
	sync.Mutex
	of map[*engine.Run][]*Writer
}{of: map[*engine.Run][]*Writer{}}

func enrol(w *Writer) {
	writersByRun.Lock()
	defer writersByRun.Unlock()
	writersByRun.of[w.run] = append(writersByRun.of[w.run], w)
	w.run.Cleanup(func() {
		writersByRun.Lock()
		defer writersByRun.Unlock()
		delete(writersByRun.of, w.run)
	})
}

func writersOf(run *engine.Run) []*Writer {
	writersByRun.Lock()
	defer writersByRun.Unlock()
	return slices.Clone(writersByRun.of[run])
}

// holdTables locks the tables that later steps may write on the strength of what this one reads.
func (r *Reader) holdTables() error {
	writers := writersOf(r.run)
	// Runs that lock in the same order cannot wait for each other.
	slices.SortStableFunc(writers, func(a, b *Writer) int {
		return cmp.Compare(a.router.name.Table, b.router.name.Table)
	})
	for _, w := range writers {
		if w.opened || w.held || w.spool != nil {
			continue
		}
		feeds, err := r.feeds(w)
		if err != nil {
			return err
		}
		if !feeds {
			continue
		}
		w.held = true
		if err := w.lockTables(); err != nil {
			return err
		}
	}
	return nil
}

// feeds reports whether a writer may overwrite what the reader reads. No shard runs such a reader.
func (r *Reader) feeds(w *Writer) (bool, error) {
	switch {
	case w.options.Mode == spec.Append || w.driver.Name != r.driver.Name:
		return false, nil
	case w.options.Mode == spec.Replace || r.driver.Local || r.names(w): // a file is locked whole anyway
		return true, nil
	}
	return r.readsAView()
}

// names reports whether the read has the name of one of a writer's tables in it.
func (r *Reader) names(w *Writer) bool {
	read := strings.ToLower(r.options.Query + " " + r.tableName(r.options.TableName).Table)
	words := strings.FieldsFunc(read, func(c rune) bool { return strings.ContainsRune(" \t\r\n.,;()\"`[]", c) })
	return slices.ContainsFunc(w.router.known(), func(key string) bool {
		name := strings.ToLower(w.router.nameOf(key).Table)
		return slices.Contains(words, name) || strings.Contains(read, r.driver.Quote(name)) || read == " "+name
	})
}

// sourceName finds what may be the name of a table in a query, with its schema if it has one.
var sourceName = regexp.MustCompile("(?i)(?:\\bfrom\\b|\\bjoin\\b|,)[\\s(]*(?:" + sqlName + "\\.)?" + sqlName)

const sqlName = "(\"[^\"]+\"|`[^`]+`|[\\pL_][\\pL\\pN_$]*)"

// readsAView reports whether a view may hide the names of the tables that are read.
func (r *Reader) readsAView() (bool, error) {
	names := []driver.Name{r.tableName(r.options.TableName)}
	if r.options.Query != "" {
		names = nil
	}
	for _, found := range sourceName.FindAllStringSubmatch(r.options.Query, -1) {
		schema, table := strings.Trim(found[1], "\"`"), strings.Trim(found[2], "\"`")
		names = append(names, driver.Name{Schema: schema, Table: table},
			driver.Name{Schema: strings.ToLower(schema), Table: strings.ToLower(table)})
	}
	// A session of its own keeps a name that is none from spoiling the run's transaction.
	session, err := r.begin(r.run.Context, r.step, false)
	if err != nil {
		return false, err
	}
	defer session.Close()
	for _, name := range slices.Compact(names) {
		if table, err := session.Describe(r.run.Context, name); err != nil || table != nil && table.View {
			return true, nil // what cannot be described may be a view
		}
	}
	return false, nil
}

func (w *Writer) lockTables() error {
	session, err := w.open(w.step)
	if err != nil {
		return err
	}
	for _, key := range w.router.known() {
		name := w.router.nameOf(key)
		table, err := session.Describe(w.run.Context, name)
		if table != nil && err == nil {
			err = session.Lock(w.run.Context, table)
		}
		if err != nil {
			return report.Errorf("cannot lock table %s: %w", report.Safe(name.String()), err)
		}
	}
	return nil
}
