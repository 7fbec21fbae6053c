package database

import (
	"context"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/state"
	"github.com/sluice-etl/sluice/runtime/value"
)

// increment is the part of a [Reader] that takes only new rows. The server is sent a bound that is sure to let all of
// them through, and the watermark has the last word on each.
type increment struct {
	*state.Watermark
	// cells holds the row in hand.
	cells  *driver.Cells
	row    []driver.Cell
	fields []binding
	// makeKey is the method key, bound once.
	makeKey      func() []byte
	buffer, text []byte
	parsed       format.Column
	// view is as in [state.Source].
	view *state.Place
}

// Follow implements [state.Follower].
func (r *Reader) Follow(watermark *state.Watermark) ([]spec.Field, state.Source) {
	r.increment = &increment{Watermark: watermark, fields: r.fields}
	r.increment.makeKey = r.increment.key

	return r.options.Fields, r.origin()
}

// takes reports whether the last row of some cells is new.
func (in *increment) takes(cells *driver.Cells, width int) (bool, error) {
	in.cells, in.row = cells, cells.All[len(cells.All)-width:]
	f := &in.fields[in.By]
	stamp := int64(state.NoStamp)
	if cell := in.row[f.place]; cell.Kind == sameKinds[f.Type.Kind] {
		stamp = cell.Number
	} else if cell.Kind != driver.Null && f.Parse(in.textOf(cell, f.Zone), &in.parsed) {
		stamp = in.parsed.Ints[0]
	}
	return in.Take(stamp, in.makeKey)
}

func (in *increment) textOf(cell driver.Cell, zone *value.Zone) string {
	if cell.HasText() {
		return in.cells.TextOf(cell)
	}
	in.text = cell.AppendText(in.text[:0], zone)
	return value.View(in.text)
}

func (in *increment) key() []byte {
	in.buffer = in.buffer[:0]
	for _, k := range in.Key {
		cell := in.row[in.fields[k].place]
		in.buffer = state.AppendKey(in.buffer, in.textOf(cell, nil), cell.Kind == driver.Null)
	}
	return in.buffer
}

// boundQuery puts a query inside one that has the bound. A server need not keep the order of the inner one, so the
// rows come by their stamps and keys.
func (r *Reader) boundQuery(
	ctx context.Context, session driver.Session, query string, args []driver.Value,
) (string, []driver.Value, error) {
	sql := "SELECT * FROM (\n" + strings.TrimRight(query, "; \t\r\n") + "\n) AS sluice_new"
	result, err := session.Query(ctx, driver.Query{SQL: sql + " LIMIT 0", Args: args})
	if _, err := driver.Collect(result, err); err != nil {
		return "", nil, err
	}
	columns := result.Columns()
	places, err := match(r.options.Fields, columns, fieldFix)
	if err != nil {
		return "", nil, err
	}
	by := columns[places[r.increment.By]]
	by.Nullable = true
	where, args, err := r.bound(&by, args)
	order := []string{r.driver.Quote(by.Name)}
	for _, k := range r.increment.Key {
		order = append(order, r.driver.Quote(columns[places[k]].Name))
	}
	if where != "" && r.driver.Local {
		order[0] = "+" + order[0]
	}
	return sql + where + " ORDER BY " + strings.Join(order, ", "), args, err
}

// bound returns the WHERE for the column of by, or "" if all rows are wanted, and adds its values to some arguments.
func (r *Reader) bound(column *driver.Column, args []driver.Value) (string, []driver.Value, error) {
	field := &r.fields[r.increment.By]
	var clock *state.Clock
	if field.Type.Kind == spec.Timestamp && !column.Zoned {
		clock = &state.Clock{Zone: r.settings.Zone}
	}
	wanted, err := r.increment.Begin(clock, r.increment.view)
	if err != nil {
		return "", nil, err
	}
	if !r.driver.Local && (textual(column.Kind) || column.Bits) {
		return "", nil, report.Errorf("column %q is %s, which the server would not compare as %s; "+
			"read a query that casts it", column.Name, report.Safe(column.Declared), report.Safe(field.Type.String()))
	}
	name := r.driver.Quote(column.Name)
	compare := func(symbol string, stamp int64, side int64) string {
		args = append(args, r.limit(field.Type.Kind, stamp, side))
		hole := r.driver.Placeholder(len(args))
		if !r.driver.Local {
			return name + symbol + hole
		}
		if field.Type.Kind == spec.Int { // or a column of text would compare it as text
			hole = "CAST(" + hole + " AS INTEGER)"
		}
		return "likelihood(" + name + symbol + hole + ", 0.0001)" // without statistics, SQLite would scan the table
	}

	var terms []string
	if wanted.From != nil {
		terms = append(terms, compare(" >= ", *wanted.From, -1))
	}
	if wanted.Until != nil {
		terms = append(terms, compare(" < ", *wanted.Until, +1))
	}
	switch {
	case terms == nil:
		return "", args, nil
	case wanted.Backfill:
		return " WHERE " + strings.Join(terms, " AND "), args, nil
	}
	// The rows without a stamp are wanted too, as rejects.
	if column.Nullable {
		terms = append(terms, name+" IS NULL")
	}
	if field.IsTime() {
		terms = append(terms, compare(" < ", earliest[field.Type.Kind], 0))
	}
	return " WHERE " + strings.Join(terms, " OR "), args, nil
}

const (
	hour = 3600 * driver.Second
	day  = 24 * hour
	// The first day of the year 1000, and the last of 9999.
	firstDay, lastDay = -354285, 2932896
)

// earliest is where the calendar of every database has begun. Before it lie MySQL's zero dates, PostgreSQL's -infinity
// and SQLite's numbers.
var earliest = map[spec.Kind]int64{spec.Date: firstDay, spec.Timestamp: firstDay * day}

// limit returns a stamp as an argument. Where the column may have a time on another clock, it is moved to one side.
func (r *Reader) limit(kind spec.Kind, stamp, side int64) driver.Value {
	const widestOffset = 15 * hour
	switch {
	case kind == spec.Int:
		return driver.Whole(driver.Int, stamp)
	case kind == spec.Date:
		stamp = min(max(stamp, firstDay), lastDay)
		if !r.driver.Local {
			return driver.Whole(driver.Date, stamp)
		}
		return driver.Value{Kind: driver.String, Text: string(value.AppendDate(nil, stamp))}
	case r.driver.Local:
		// SQLite compares the text, which may have an offset, and a T that sorts after the space.
		stamp += side*widestOffset + max(side, 0)*day
	case !r.settings.Zone.IsUTC():
		stamp += side * 3 * hour // the hour that happens twice
	}
	v := driver.Whole(driver.Timestamp, min(max(stamp, firstDay*day), lastDay*day))
	if r.driver.Local {
		return driver.Value{Kind: driver.String, Text: string(v.AppendText(nil, nil))}
	}
	return v
}
