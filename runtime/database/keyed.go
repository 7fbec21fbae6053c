package database

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// An update, a delete and scd2 first look at what the table has for each row, and returning looks afterwards. Both do
// so for a run of rows in which no key comes twice. Such rows cannot bear on each other, so the result is that of
// taking them one by one.

// keyed is how a step that looks rows up deals with one table.
type keyed struct {
	// keys holds the places of the values that find a row. It is nil if only the driver can find one.
	keys []int
	// before and after are the searches on either side of the writes. Either may be nil.
	before, after *driver.Finder
	// entangled says that rows with different keys may still bear on each other, and must be written one by one.
	entangled bool
	versions  *versions
	narrower  driver.Narrower
	seen      map[uint64]struct{}
}

// effect is what a row has done to its table.
type effect uint8

const (
	written effect = iota // in a mode that does not look, or until it has
	inserted
	changed
	unchanged
	deleted
	unmatched
	effects
)

// mostSearchBytes is the size of the largest run of rows.
const mostSearchBytes = 8 << 20

func (w *Writer) bindKeyed(session driver.Session, t *target) error {
	mode, load := w.options.Mode, t.load
	looks := mode == spec.Update || mode == spec.Delete || mode == spec.SCD2
	if !looks && w.options.Returning == nil {
		return nil
	}
	t.keyed, load.Once = &keyed{keys: load.Keys, seen: map[uint64]struct{}{}}, true
	search := driver.Finder{Load: load, Keys: load.Keys, Indexed: true, Lock: w.driver.RowLocks && mode.ByKeys()}
	if looks {
		indexes, err := session.Indexes(w.run.Context, load.Table)
		if err != nil {
			return err
		}
		search.Indexed, t.keyed.entangled = isIndexed(load, indexes), isEntangled(load, indexes)
		if !search.Indexed && !load.Table.View && !load.Table.Foreign {
			w.run.Warnf(w.step, "no index of table %s starts with a key, so it is read over and over; "+
				"create one on (%s)", w.publicName(load.Table.Name), keyNames(load))
		}
		t.keyed.before = new(search)
	}
	switch before := t.keyed.before; mode {
	case spec.Update:
		before.Lock = true
		if hasUniqueKeys(load) { // else the one row that is found says nothing of the others
			before.Compared = [][]int{otherPlaces(load)}
		}
	case spec.SCD2:
		if err := w.bindVersions(session, t); err != nil {
			return err
		}
		search.From, search.To, search.At = before.From, before.To, before.At
	}
	return w.bindReturning(t, search)
}

func keyNames(load *driver.Load) report.Safe {
	var names []string
	for _, k := range load.Keys {
		names = append(names, load.Columns[k].Name)
	}
	return report.Safe(strings.Join(names, ", "))
}

// placesIn returns the place among a row's values of each of some columns of the table, or -1.
func placesIn(load *driver.Load, columns []int) (places []int) {
	for _, i := range columns {
		places = append(places, slices.IndexFunc(load.Columns, func(c *driver.Column) bool {
			return i >= 0 && c == &load.Table.Columns[i]
		}))
	}
	return places
}

func containsAll(list, wanted []int) bool {
	return !slices.ContainsFunc(wanted, func(k int) bool { return !slices.Contains(list, k) })
}

// otherPlaces returns those of the values that are no keys.
func otherPlaces(load *driver.Load) (places []int) {
	for k := range load.Columns {
		if !slices.Contains(load.Keys, k) {
			places = append(places, k)
		}
	}
	return places
}

// hasUniqueKeys reports whether the keys match at most one row.
func hasUniqueKeys(load *driver.Load) bool {
	return slices.ContainsFunc(load.Table.Unique, func(key []int) bool {
		return containsAll(load.Keys, placesIn(load, key))
	})
}

func isIndexed(load *driver.Load, indexes []driver.Index) bool {
	return slices.ContainsFunc(indexes, func(index driver.Index) bool {
		return !index.Partial && slices.Contains(load.Keys, placesIn(load, index.Columns)[0])
	})
}

// isEntangled is true if one row may free a value of a unique index that another takes, or sets code or a foreign key
// going that may reach another.
func isEntangled(load *driver.Load, indexes []driver.Index) bool {
	if load.Table.Opaque() || load.Table.Recursive {
		return true
	}
	return load.Action != driver.Delete && slices.ContainsFunc(indexes, func(index driver.Index) bool {
		places := placesIn(load, index.Columns)
		stored := func(k int) bool { return k >= 0 && (load.Action == driver.Insert || !slices.Contains(load.Keys, k)) }
		computed := func(i int) bool { return i < 0 || load.Table.Columns[i].Generated }
		moves := index.Partial || slices.ContainsFunc(places, stored) || slices.ContainsFunc(index.Columns, computed)
		return index.Unique && moves && !containsAll(places, load.Keys)
	})
}

// applying is one call that gives rows to a keyed table.
type applying struct {
	*blockRows
	*target
	ctx     context.Context
	session driver.Session
	refuse  driver.Refuse
}

func (a applying) apply(rows []driver.Row) error {
	k := a.keyed
	if k.keys == nil {
		return a.insertAndShow(rows)
	}
	most := a.target.load.BatchSize
	if k.narrower.Refuse, k.narrower.Try = a.refuse, a.try; k.versions != nil {
		k.narrower.Try = a.tryVersions
	} else if k.entangled {
		most = 1
	}
	for len(rows) > 0 {
		count := a.distinct(rows[:min(len(rows), most)])
		if err := k.narrower.Write(rows[:count], most, mostSearchBytes); err != nil {
			return err
		}
		rows = rows[count:]
	}
	return nil
}

// distinct returns the number of rows before the first whose key may have come already.
func (a applying) distinct(rows []driver.Row) int {
	k := a.keyed
	if len(k.seen) < len(rows)/16 { // to clear a map takes as long as it once was
		k.seen = map[uint64]struct{}{}
	}
	clear(k.seen)
	for i := range rows {
		if i > 0 && k.versions != nil && k.versions.tie(rows[i-1].Values, rows[i].Values) {
			continue
		}
		before := len(k.seen)
		if k.seen[hashKeys(a.target.load.Columns, k.keys, rows[i].Values)] = struct{}{}; len(k.seen) == before {
			return i
		}
	}
	return len(rows)
}

var keySeed = maphash.MakeSeed()

const hashMultiplier = 0x9e3779b97f4a7c15

// hashKeys gives one hash to all the keys that a server may take for equal. So it takes only the letters and digits of
// a text, in lower case, as for a uuid. A collision only costs a statement more.
func hashKeys(columns []*driver.Column, keys []int, values []driver.Value) (hash uint64) {
	for _, k := range keys {
		v := &values[k]
		switch hash *= hashMultiplier; {
		case columns[k].ManySpellings:
		case v.Kind == driver.String:
			for _, c := range v.Text {
				if unicode.IsLetter(c) || unicode.IsDigit(c) {
					hash = (hash + uint64(unicode.ToLower(c))) * hashMultiplier
				}
			}
		case v.Kind == driver.Bytes:
			hash += maphash.String(keySeed, v.Text)
		case v.Kind != driver.Float || v.Float() != 0: // which has two signs
			hash += v.Number.Lo
		}
	}
	return hash
}

// findings holds what searches have found for the rows of a block.
type findings struct {
	driver.Cells
	// starts has, for each row, where its cells start after the one for its index; or 0.
	starts []int
}

// note takes in the cells that have been added since there were so many.
func (m *findings) note(since int, search *driver.Finder) {
	for at := since; at < len(m.All); at += search.Width() {
		m.starts[m.All[at].Number] = at + 1
	}
}

// of returns a row's cells, from the one for its index on; or nil.
func (m *findings) of(index int) []driver.Cell {
	if m.starts[index] == 0 {
		return nil
	}
	return m.All[m.starts[index]-1:]
}

func (a applying) search(search *driver.Finder, rows []driver.Row, into *findings) (*driver.Failure, error) {
	for i := range rows {
		into.starts[rows[i].Index] = 0
	}
	since := len(into.All)
	failure, err := a.session.Find(a.ctx, search, rows, &into.Cells)
	if failure == nil && err == nil {
		into.note(since, search)
	}
	return failure, err
}

// try is for the modes in which a row is one statement, so that the driver can refuse it by itself.
func (a applying) try(rows []driver.Row) (*driver.Failure, error) {
	wanted := rows
	if before := a.keyed.before; before != nil {
		into := &a.found
		if into.Reset(); before.Shown != nil {
			into = &a.returned
		}
		if failure, err := a.search(before, rows, into); failure != nil || err != nil {
			return failure, err
		}
		wanted = a.choose(rows, into)
	}
	var err error
	if len(wanted) > 0 {
		err = a.session.Load(a.ctx, a.target.load, wanted, a.refuse)
	}
	return nil, a.showAfter(rows, err)
}

// choose notes the effect of each row of an update or a delete, and returns those that have any.
func (a applying) choose(rows []driver.Row, found *findings) []driver.Row {
	wanted := a.chosen[:0]
	for _, row := range rows {
		does := changed
		switch cells := found.of(row.Index); {
		case cells == nil:
			does, a.faults[row.Index] = unmatched, a.miss(row)
		case a.options.Mode == spec.Delete:
			does = deleted
		case a.keyed.before.Compared != nil && cells[1].Number == 1:
			does = unchanged
		}
		if a.effects[row.Index] = does; does == changed || does == deleted {
			wanted = append(wanted, row)
		}
	}
	a.chosen = wanted
	return wanted
}

// passedOver is the fault of a row that on_miss drops.
var passedOver = &fault{code: "NO_MATCH", quiet: true}

func (a applying) miss(row driver.Row) *fault {
	switch a.options.OnMiss {
	case spec.MissKept:
		return nil
	case spec.MissDropped:
		return passedOver
	}
	var names, texts []string
	for _, k := range a.keyed.keys {
		names, texts = append(names, a.options.Fields[k].Name), append(texts, a.keyText(row, k))
	}
	return &fault{
		field: strings.Join(names, ", "), code: passedOver.code, text: strings.Join(texts, ", "),
		problem: "is not in table " + a.target.load.Table.String(),
	}
}

// keyText spells a value that has been fitted to its column.
func (a applying) keyText(row driver.Row, k int) string {
	v, column := row.Values[k], a.target.load.Columns[k]
	if v.Kind != driver.Timestamp || !column.Zoned {
		return string(v.AppendText(nil, nil))
	}
	v = driver.Whole(v.Kind, v.Int()-int64(column.Offset)*driver.Second)
	return string(v.AppendText(nil, a.run.Params.Zone))
}
