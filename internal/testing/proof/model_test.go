package proof

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// row is never changed once a step has passed it on.
type row struct {
	cells map[string]value
	// line and record are the row's origin; 0 and empty if it has none.
	line   int64
	record string
	// at is the number, within its pass, of the row that this one stems from.
	at int
	// position has a number for each level of the row's stream.
	position []int
	source   sourceRow
}

// sourceRow is the row, of a reader or of a step that makes new rows, as which a row counts toward a shared budget.
type sourceRow struct {
	step string
	// number starts at 1.
	number int
}

func (r row) with(name string, v value) row {
	r.cells = maps.Clone(r.cells)
	r.cells[name] = v
	return r
}

func (r row) key(fields []field) string {
	var key strings.Builder
	for _, f := range fields {
		key.WriteString(identity(r.cells[f.name]) + ",")
	}
	return key.String()
}

func (r row) hasNull(fields []field) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return r.cells[f.name] == nil })
}

// pass is one walk over rows: a reader's, or that which follows a step that must see all its input.
type pass struct {
	reads bool
	after []*pass
}

func (p *pass) follows(other *pass) bool {
	return slices.ContainsFunc(p.after, func(q *pass) bool { return q == other || q.follows(other) })
}

// stream is what is known of a step's rows before any is read.
type stream struct {
	step string
	// parts, if set, are the steps that a consumer names in place of this one, to merge them itself.
	parts  []string
	fields []field
	pass   *pass
	// levels names the source of the rows, and then each step that has made several rows of one.
	levels               []string
	rejects, partitioned bool
	consumed             bool
}

// event is a reason for the run to end.
type event struct {
	pass *pass
	at   int
	// kind is that of the report's cause, and mode is an abort's.
	step, kind, mode string
	line             int64
	// anyLine marks a threshold that a good row trips, and records counts the step's reject records so far.
	anyLine bool
	records int
}

const endOfInput = math.MaxInt

// counts leaves out the rows that are filtered, which the others imply.
type counts struct{ read, added, written, rejected, merged int }

// world is one run of the model. Every step sees all its input, and notes what would have ended the run.
type world struct {
	*trial
	// cuts holds the last row of each reader that an abort has stopped.
	cuts   map[*pass]int
	rows   map[*stream][]row
	counts map[string]counts
	// sides has the rows that were read, rejected, matched and unmatched on each side of a join or a diff.
	sides   map[string][2][4]int
	events  []event
	sources map[string]*source
}

// outOfBounds is thrown by a world whose rows are too many, or its numbers too large, to be worth comparing.
type outOfBounds struct{}

const (
	maxRows       = 20_000
	maxListLength = 4000
)

// setting returns the value of a parameter that is a whole number.
func (w *world) setting(name string) int {
	n, err := strconv.Atoi(w.params[name])
	if err != nil {
		panic(err)
	}
	return n
}

// give sets the rows of a step's output, and numbers them in each level and pass that begins there.
func (w *world) give(out *stream, rows []row, newLevel, newPass bool) {
	if len(rows) > maxRows {
		panic(outOfBounds{})
	}
	rows = slices.Clone(rows)
	for i := range rows {
		if newLevel {
			rows[i].position = append(slices.Clip(rows[i].position[:len(out.levels)-1]), i)
		}
		if newPass {
			rows[i].at = i
		}
	}
	w.rows[out] = rows
}

// outcome is a way in which a run may end.
type outcome struct {
	*world
	// ending is nil for a run that publishes everything. Stops lists the aborts that ended an input.
	ending *event
	stops  []event
}

// outcomes lists every way in which a trial may end. There are several only where the language leaves the order open:
// between passes that do not depend on each other, and between steps that stop the run on the same source row.
func (p *pipeline) outcomes(t *trial, stops []event) (all []outcome) {
	w := &world{
		trial: t, cuts: map[*pass]int{}, rows: map[*stream][]row{},
		counts: map[string]counts{}, sides: map[string][2][4]int{}, sources: map[string]*source{},
	}
	for _, stop := range stops {
		w.cuts[stop.pass] = stop.at
	}
	for _, meaning := range p.meanings {
		meaning(w)
	}
	events := slices.DeleteFunc(w.events, func(e event) bool {
		_, cut := w.cuts[e.pass]
		if cut && e.mode == "stop_input" {
			stops = append(slices.Clip(stops), e)
		}
		return cut && e.mode == "stop_input"
	})
	if len(events) == 0 {
		return []outcome{{world: w, stops: stops}}
	}
	for _, e := range events {
		switch {
		case slices.ContainsFunc(events, func(x event) bool { return x.pass == e.pass && x.at < e.at || e.pass.follows(x.pass) }):
		case e.mode == "stop_input":
			all = append(all, p.outcomes(t, append(slices.Clip(stops), e))...)
		default:
			all = append(all, outcome{world: w, ending: &e})
		}
	}
	return all
}
