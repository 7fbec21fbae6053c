package database

import (
	"errors"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// versions is how scd2 deals with its table. The server makes every comparison, in the types of its columns, and the
// only thing that a row is compared with is the first version of its key that ends after the row's effective value.
type versions struct {
	*spec.Versions
	keys []int
	// The writes run in this order, so that a constraint against overlaps always holds. The values of a whole version
	// are the fields, then its end, and then when it was last seen if that is kept.
	overwrite, end, correct, add write
	// copied holds the places, among those values, of the cells that the search copies.
	copied []int
	// latest is the last row that the table has taken. It has only the keys and the effective value.
	latest []driver.Value
	// current may be nil.
	current *current

	// The rest is memory to use again. held is the version that has been found, and made the one being made.
	held, made, values []driver.Value
	encoded            []byte
}

// write is the rows that wait for one statement, which takes some of the values of a whole version.
type write struct {
	load   *driver.Load
	places []int
	rows   []driver.Row
}

// The cells that the search gives before the copies.
const (
	sameTracked = 1 + iota
	sameOverwritten
	startOrder
	seenOrder
)

func (w *Writer) bindVersions(session driver.Session, t *target) error {
	v, load := &versions{Versions: w.options.Versions, keys: t.load.Keys}, t.load
	from, columns := load.Columns[v.Effective], slices.Concat(load.Columns, t.bounds)
	for _, bound := range t.bounds {
		if bound.Declared != from.Declared {
			return report.Errorf("column %q is %s, and %q is %s; give them the same type", report.Safe(from.Name),
				report.Safe(from.Declared), report.Safe(bound.Name), report.Safe(bound.Declared))
		}
	}
	if !t.bounds[0].Nullable {
		return report.Errorf("column %q must take a null, which marks the current version",
			report.Safe(t.bounds[0].Name))
	}
	if err := w.checkOrdered(w.options.Fields[v.Effective], from); err != nil {
		return err
	}
	if hasUniqueKeys(load) {
		return report.Errorf("a unique index lets it hold only one version of each (%s); add %s to that index",
			keyNames(load), report.Safe(from.Name))
	}

	var all []int
	for k := range columns {
		all = append(all, k)
	}
	bounds, identity := all[len(load.Columns):], append(slices.Clone(v.keys), v.Effective)
	v.overwrite = newWrite(load, columns, slices.Concat(v.keys, v.Overwritten), v.keys)
	v.end = newWrite(load, columns, slices.Concat(identity, bounds), identity)
	v.correct, v.add = newWrite(load, columns, all, identity), newWrite(load, columns, all, nil)
	v.held, v.made = make([]driver.Value, len(all)), make([]driver.Value, len(all))

	search := t.keyed.before
	search.From, search.To, search.At = from, t.bounds[0], v.Effective
	search.Compared, search.Ordered = [][]int{v.Tracked, v.Overwritten}, append([]*driver.Column{from}, t.bounds[1:]...)
	if v.copied = slices.Concat([]int{v.Effective}, bounds, v.Overwritten); v.LastSeen != "" {
		v.copied = all
	}
	for _, k := range v.copied {
		search.Copied = append(search.Copied, columns[k])
	}
	t.keyed.versions, v.current = v, w.newCurrent(session, t)
	return nil
}

// newWrite returns an update by some keys, or an insert if there are none.
func newWrite(like *driver.Load, columns []*driver.Column, places, keys []int) write {
	load := *like
	load.Columns, load.Keys, load.Ignoring = nil, nil, false
	for i, k := range places {
		load.Columns = append(load.Columns, columns[k])
		if slices.Contains(keys, k) {
			load.Keys, load.Action = append(load.Keys, i), driver.Update
		}
	}
	return write{load: &load, places: places}
}

// tie reports whether two rows are for the same key and time. The first then stands for both.
func (v *versions) tie(a, b []driver.Value) bool {
	return a != nil && !slices.ContainsFunc(v.keys, func(k int) bool { return a[k] != b[k] }) &&
		a[v.Effective] == b[v.Effective]
}

func (v *versions) remember(row []driver.Value) {
	v.latest = make([]driver.Value, len(row))
	for _, k := range append(slices.Clip(v.keys), v.Effective) {
		v.latest[k] = row[k]
		v.latest[k].Text = strings.Clone(row[k].Text)
	}
}

const beforeVersions = "SAVEPOINT sluice_versions"

// tryVersions applies all of some rows, or none, since a row takes several statements.
func (a applying) tryVersions(rows []driver.Row) (*driver.Failure, error) {
	v := a.keyed.versions
	failure, err := a.findVersions(rows)
	previous, saved := v.latest, false
	v.forget()
	for i := 0; i < len(rows) && failure == nil && err == nil; i++ {
		does := &a.effects[rows[i].Index]
		if v.tie(previous, rows[i].Values) {
			*does = unchanged
		} else if *does != unchanged {
			*does, err = a.plan(i, rows[i].Values, a.found.of(rows[i].Index))
		}
		previous = rows[i].Values
		if err != nil || len(v.values) == 0 || !a.keyed.entangled && i < len(rows)-1 {
			continue
		}
		if !saved {
			saved, err = true, a.session.Exec(a.ctx, beforeVersions)
		}
		if err == nil {
			failure, err = a.flush()
		}
	}
	switch {
	case err != nil || failure != nil && !saved:
		return failure, err
	case failure != nil:
		if err := a.session.Exec(a.ctx, "ROLLBACK TO "+beforeVersions); err != nil {
			return nil, err
		}
	default:
		v.remember(previous)
	}
	if saved {
		err = a.session.ExecLater(a.ctx, "RELEASE "+beforeVersions)
	}
	if failure != nil {
		return failure, err
	}
	return nil, a.showAfter(rows, err)
}

// findVersions looks some rows up. The others, which are known to change nothing, get that effect at once.
func (a applying) findVersions(rows []driver.Row) (*driver.Failure, error) {
	if err := a.readIfDue(rows[0]); err != nil {
		return nil, err
	}
	v := a.keyed.versions
	a.chosen = v.current.doubtful(a.chosen[:0], rows, v.Effective)
	for _, row := range rows {
		a.effects[row.Index] = unchanged
	}
	for _, row := range a.chosen {
		a.effects[row.Index] = written
	}
	if a.found.Reset(); len(a.chosen) == 0 {
		return nil, nil
	}
	failure, err := a.search(a.keyed.before, a.chosen, &a.found)
	if failure != nil && len(a.chosen) < len(rows) {
		failure.Row = driver.Unknown
	}
	return failure, err
}

// plan queues the writes for a row, which is the ith of its run. The cells are those of its version, if it has one.
func (a applying) plan(i int, row []driver.Value, cells []driver.Cell) (effect, error) {
	v := a.keyed.versions
	at, end := row[v.Effective], len(row)
	if cells == nil {
		v.start(row, driver.Value{})
		a.queueOverwrite(i) // the key may have versions that have all ended
		a.queue(&v.add, i, v.made)
		return inserted, nil
	}
	held, keepsSeen := v.held, v.LastSeen != ""
	for n, cell := range cells[a.keyed.before.FirstCopied():][:len(v.copied)] {
		held[v.copied[n]] = a.found.Copy(cell)
	}
	if held[v.Effective].Kind == driver.Null {
		return 0, report.Errorf("a version has no %s; fill it in", report.Safe(a.keyed.before.From.Name))
	}
	starts, seenLater := cells[startOrder].Number, keepsSeen && cells[seenOrder].Number > 0
	late, does := starts > 0 || held[end].Kind != driver.Null || seenLater, unchanged
	keeps, overwrites := starts <= 0 && cells[sameTracked].Number == 1, !late && cells[sameOverwritten].Number == 0
	seenEarlier := keepsSeen && cells[seenOrder].Number < 0
	if keeps && !overwrites && !seenEarlier {
		return does, nil
	}

	v.start(row, held[end])
	for _, k := range v.keys {
		held[k] = row[k]
	}
	if overwrites {
		does = changed
		a.queueOverwrite(i)
	} else if late { // its values are older than those that the table has
		for _, k := range v.Overwritten {
			v.made[k] = held[k]
		}
	}
	switch {
	case keeps && seenEarlier:
		held[end+1] = at
		a.queue(&v.end, i, held)
		return does, nil
	case keeps:
		return does, nil
	case starts > 0:
		v.made[end] = held[v.Effective]
		a.queue(&v.add, i, v.made)
		return inserted, nil
	}
	return a.split(i, starts == 0, seenLater, seenEarlier), nil
}

// split puts the version that is being made in place of the held one, from its own start on.
func (a applying) split(i int, sameStart, seenLater, seenEarlier bool) effect {
	v := a.keyed.versions
	held, made, end := v.held, v.made, len(a.target.load.Columns)
	start := held[v.Effective]
	if seenLater { // the held one is known to be right again from then on
		made[end], held[v.Effective] = held[end+1], held[end+1]
	}
	if !sameStart {
		a.queue(&v.add, i, made)
	}
	if seenLater {
		a.queue(&v.add, i, held)
	}
	if sameStart {
		made[v.Effective] = start // as the table spells it
		a.queue(&v.correct, i, made)
		return changed
	}
	held[v.Effective], held[end] = start, made[v.Effective]
	if v.LastSeen != "" && !seenEarlier {
		held[end+1] = start
	}
	a.queue(&v.end, i, held)
	return inserted
}

// start begins to make the version of a row.
func (v *versions) start(row []driver.Value, end driver.Value) {
	v.made[copy(v.made, row)] = end
	if v.LastSeen != "" {
		v.made[len(row)+1] = row[v.Effective]
	}
}

func (a applying) queueOverwrite(i int) {
	if v := a.keyed.versions; v.Overwritten != nil {
		a.queue(&v.overwrite, i, v.made)
	}
}

func (a applying) queue(w *write, i int, version []driver.Value) {
	v := a.keyed.versions
	first, start := len(v.values), len(v.encoded)
	for _, k := range w.places {
		v.values = append(v.values, version[k])
	}
	v.encoded = a.driver.Encode(v.encoded, w.load, v.values[first:])
	w.rows = append(w.rows, driver.Row{Values: v.values[first:], Encoded: v.encoded[start:], Index: i})
}

func (v *versions) writes() [4]*write { return [...]*write{&v.overwrite, &v.end, &v.correct, &v.add} }

// forget drops the writes that wait.
func (v *versions) forget() {
	v.values, v.encoded = v.values[:0], v.encoded[:0]
	for _, w := range v.writes() {
		w.rows = w.rows[:0]
	}
}

var errRefused = errors.New("a row was refused")

// flush makes the writes that wait, up to the first that is refused.
func (a applying) flush() (failure *driver.Failure, err error) {
	v := a.keyed.versions
	defer v.forget()
	for _, w := range v.writes() {
		if len(w.rows) == 0 {
			continue
		}
		err := a.session.Load(a.ctx, w.load, w.rows, func(row *driver.Row, refusal *driver.Refusal) error {
			if refusal.Code == driver.Dropped && w == &v.overwrite { // as if there was nothing to overwrite
				return nil
			}
			failure = &driver.Failure{Refusal: *refusal, Row: row.Index}
			return errRefused
		})
		if failure != nil {
			return failure, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, nil
}
