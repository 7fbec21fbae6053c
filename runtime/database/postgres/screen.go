package postgres

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// screenedBatches is the number of batches without a duplicate after which screening stops.
const screenedBatches = 8

// screen predicts which rows have a duplicate key. A failed COPY wastes the work on every row before the bad one,
// and leaves them as dead rows, whereas asking the index is cheap. It starts once a duplicate has been met.
//
// A row that it picks out is still sent, alone, so that the server decides. Only a step that ignores refused
// rows drops it unsent.
type screen struct {
	keys []uniqueKey
	// left counts down the batches to be screened.
	left int
	// batch is memory to use again.
	batch []driver.Row
}

type uniqueKey struct {
	places []int
	// sql gives the place of each key that the table has.
	sql     string
	refusal driver.Refusal
}

func newScreen(load *driver.Load) (s screen) {
	if load.Keys != nil || !load.Lenient || load.Table.Indirect {
		return s
	}
	for _, key := range load.Table.Unique {
		var places []int
		var columns []*driver.Column
		for _, i := range key {
			if k := slices.Index(load.Columns, &load.Table.Columns[i]); k >= 0 {
				places, columns = append(places, k), append(columns, load.Columns[k])
			}
		}
		if len(places) < len(key) {
			continue
		}
		values, from := unnest(columns)
		var tests, names []string
		for i, column := range columns {
			tests, names = append(tests, "held."+driver.Quote(column.Name)+" = "+values[i]), append(names, column.Name)
		}
		// With a subquery in place of a join, the planner cannot choose to read the whole table.
		sql := "SELECT place FROM " + from + " WHERE (SELECT true FROM " + load.Table.Quoted(driver.Quote) +
			" held WHERE " + strings.Join(tests, " AND ") + " LIMIT 1)"
		message := "duplicate key value: the table already has a row with this (" + strings.Join(names, ", ") + ")"
		s.keys = append(s.keys, uniqueKey{places, sql, driver.Refusal{Code: driver.DuplicateKey, Message: message}})
	}
	return s
}

func (s *screen) on() bool { return s.left > 0 && s.keys != nil }

func (s *screen) note(refusal *driver.Refusal) {
	if refusal.Code == driver.DuplicateKey {
		s.left = screenedBatches
	}
}

// suspicion is what the screen knows of a row.
type suspicion struct {
	// taken is set if the table has one of the row's keys, and repeated if an earlier row of the batch has.
	taken    *uniqueKey
	repeated bool
}

func (l *loader) suspect(ctx context.Context, rows []driver.Row) ([]suspicion, error) {
	suspicions := make([]suspicion, len(rows))
	if err := l.Exec(ctx, beforeBatch); err != nil {
		return nil, err
	}
	for i := range l.screen.keys {
		key := &l.screen.keys[i]
		result := l.withArrays(ctx, key.sql, arrays(l.load, key.places, rows))
		if result.Err != nil {
			// A key is malformed, or the user may not read the table. If it is worse, the next statement will say so.
			l.screen.left = 0
			return suspicions, l.ExecLater(ctx, undoBatch)
		}
		for _, found := range result.Rows {
			suspicions[driver.Number(string(found[0]))-1].taken = key
		}
		seen := make(keySet, len(rows))
		for i := range rows {
			suspicions[i].repeated = !seen.add(rows[i].Encoded, key.places) || suspicions[i].repeated
		}
	}
	return suspicions, l.ExecLater(ctx, keepBatch)
}

func (l *loader) writeScreened(ctx context.Context, rows []driver.Row) error {
	l.screen.left--
	suspicions, err := l.suspect(ctx, rows)
	if err != nil {
		return err
	}
	table := l.load.Table
	trusted := l.load.Ignoring && !table.Triggers
	// A suspect need not break the batch in two if it cannot bear on the rows that follow it.
	canWait := table.OneKey && !table.Triggers && !table.Recursive
	batch := l.screen.batch[:0]
	var later []driver.Row
	for i, s := range suspicions {
		switch {
		case s == suspicion{}:
			batch = append(batch, rows[i])
		case s.taken != nil && trusted:
			err = l.narrower.Refuse(&rows[i], &s.taken.refusal)
		case canWait:
			later = append(later, rows[i])
		default:
			if err = l.write(batch); err == nil {
				batch, err = batch[:0], l.narrower.Alone(rows[i:i+1])
			}
		}
		if err != nil {
			return err
		}
	}
	l.screen.batch, err = batch, l.write(batch)
	if trusted && later != nil && err == nil { // by now their keys are taken
		return l.writeScreened(ctx, later)
	}
	for i := 0; i < len(later) && err == nil; i++ {
		err = l.narrower.Alone(later[i : i+1])
	}
	return err
}

// keySet holds the hashes of keys. A collision only costs a batch more.
type keySet map[uint64]struct{}

var seed = maphash.MakeSeed()

// add reports whether the key of an encoded row is new. One with a null in it always is.
func (s keySet) add(row []byte, places []int) bool {
	var hash uint64
	for _, k := range places {
		part := cell(row, k)
		if wire.Uint32(part) == nullLength {
			return true
		}
		hash = 31*hash + maphash.Bytes(seed, part)
	}
	before := len(s)
	s[hash] = struct{}{}
	return len(s) > before
}
