package proof

import (
	"slices"
	"strconv"
)

// rejecting says what the model can tell about a step's rejects.
type rejecting int

const (
	// withoutCodes is for expressions, where it is open how many faults a row can have.
	withoutCodes rejecting = iota
	withCodes
	// withEachCode gives one reject record for each fault.
	withEachCode
	// inStages is for steps in which rows can also fail after they were gathered.
	inStages
	// onTwoSides is for a step whose inputs may be read in either order.
	onTwoSides
)

// errorHop is a step's on_error.
type errorHop struct {
	*step
	// raw is the rejects, before the steps that give their diagnostic columns the names of ordinary fields.
	raw                            *stream
	line, record, codes            field
	maxErrors, maxPercent, minRows string
	each                           bool
	tidy                           func()
}

// onError gives the step an on_error for rows like those of in, and writes the rejects.
func (s *step) onError(in *stream, style rejecting) *errorHop {
	h := &errorHop{step: s, line: s.newField(intType), record: s.newField(stringType), codes: s.newField(stringType), each: style == withEachCode}
	h.maxErrors, h.maxPercent, h.minRows = s.param("max_errors", never), s.param("max_percent", 100), s.param("min_rows", 0)
	if s.shared {
		h.raw, h.each, h.tidy = in.copy(), false, func() {}
		return h
	}
	s.drawLimit("max_errors")
	if style == onTwoSides {
		s.unmodelled = append(s.unmodelled, h.maxPercent, h.maxErrors)
	}
	if !in.rejects {
		s.limits = append(s.limits, func(d dice, rows int) map[string]string {
			return map[string]string{h.maxPercent: pick(d, "0", "0.5", "2", "12.5", "50"), h.minRows: strconv.Itoa(d.IntN(pick(d, 1, 20, 2*rows+1)))}
		})
	}
	target := s.add("compute", object{h.line.name: "error_line", h.record.name: "error_record", h.codes.name: "error_codes"})
	s.definition["on_error"] = object{
		"to": target.name, "max_errors": placeholder(h.maxErrors), "max_percent": placeholder(h.maxPercent), "min_rows": placeholder(h.minRows),
	}
	h.raw = in.copy()
	h.raw.step, h.raw.rejects = target.name, true
	if h.each {
		h.raw.levels = append(h.raw.levels, target.name)
	}

	kept := []field{h.line}
	if style < inStages {
		kept = append(kept, in.fields...)
	}
	if s.chance(30) && style != onTwoSides {
		kept = append(kept, h.record)
	}
	if style == withCodes || h.each {
		kept = append(kept, h.codes)
	}
	h.tidy = func() {
		if s.chance(20) { // its words are not modelled, but must be the same in every run
			all := s.add("write_csv", object{}, h.raw)
			all.options["path"] = all.name + ".csv"
		}
		rejects := s.keep(h.raw, kept)
		if style == onTwoSides { // the order of the two sides' rejects is open
			rejects = s.sortBy(rejects, []string{h.line.name}, func(a, b row) int {
				x, _ := a.cells[h.line.name].(int64)
				y, _ := b.cells[h.line.name].(int64)
				return int(x - y)
			})
		}
		sink := s.write(rejects, false)
		if sink.rejectsOf, sink.inStep = s.name, style < inStages; sink.inStep {
			s.offer(rejects)
		}
	}
	return h
}

// means gives the step its meaning, which must tell the judge of every row.
func (h *errorHop) means(meaning func(*world, *judge)) {
	h.pipeline.means(func(w *world) {
		percent, _ := strconv.ParseFloat(w.params[h.maxPercent], 64)
		j := &judge{errorHop: h, world: w, percent: percent, fromRow: w.setting(h.minRows)}
		meaning(w, j)
		j.settle()
		w.give(h.raw, j.records, h.each, false)
		c, counted := w.counts[h.name]
		if !counted {
			c = counts{read: j.seen, written: len(w.rows[h.out])}
		}
		c.rejected = j.rejected
		w.counts[h.name] = c
	})
	h.tidy()
}

// judge applies a step's thresholds.
type judge struct {
	*errorHop
	world                   *world
	percent                 float64
	fromRow, seen, rejected int
	records                 []row
	tripped                 bool
}

func (j *judge) over(rows int) bool { return float64(100*j.rejected) > j.percent*float64(rows) }

func (j *judge) accept(r row) { j.see(r, true) }

func (j *judge) reject(r row, codes ...string) {
	j.rejected++
	j.world.sources[r.source.step].reject(r.source.number, j.raw.pass)
	for _, code := range codes {
		record := r.with(j.codes.name, code)
		if r.line != 0 {
			record.cells[j.line.name] = r.line
		}
		if r.record != "" {
			record.cells[j.record.name] = r.record
		}
		j.records = append(j.records, record)
	}
	j.see(r, false)
}

func (j *judge) see(r row, good bool) {
	if j.seen++; j.rejected > j.world.setting(j.maxErrors) || j.seen >= j.fromRow && j.over(j.seen) {
		j.trip(event{at: r.at, line: r.line, anyLine: good})
	}
}

func (j *judge) settle() {
	if j.seen < j.fromRow && j.over(j.seen) && (j.rejected == j.seen || j.over(j.fromRow)) {
		j.trip(event{at: endOfInput})
	}
}

func (j *judge) trip(e event) {
	if !j.tripped {
		e.pass, e.step, e.kind, e.records = j.raw.pass, j.name, "threshold", len(j.records)
		j.tripped, j.world.events = true, append(j.world.events, e)
	}
}

func (p *pipeline) abort(in *stream) *stream {
	mode := pick(p.dice, "fail", "stop")
	if in.pass.reads && p.chance(60) {
		mode = "stop_input"
	}
	when := p.scope(in.fields).safe(boolKind, 1)
	s := p.add("abort", object{"when": when.text, "mode": mode, "message": "at ${row." + in.fields[0].name + "}"}, in)
	threshold := s.drawLimit("threshold")
	for range 4 { // as most steps have two limits on their rejects
		s.drawLimit("threshold")
	}
	s.options["threshold"] = placeholder(threshold)
	s.spread(in)
	return s.maps(in, func(w *world, rows []row) []row {
		tolerated := w.setting(threshold)
		return slices.DeleteFunc(rows, func(r row) bool {
			if when.eval(r) != true {
				return false
			}
			if tolerated--; tolerated == -1 {
				w.events = append(w.events, event{pass: in.pass, at: r.at, step: s.name, kind: "abort", mode: mode, line: r.line})
			}
			return tolerated < 0
		})
	})
}

// tripwire adds a step without on_error, in which a parameter chooses the row that fails. Nothing reads its result.
func (p *pipeline) tripwire(in *stream) *stream {
	if p.shared {
		return p.compute(in)
	}
	s := p.add("compute", object{}, in)
	at := s.drawLimit("at")
	s.options[p.newField(floatType).name] = `1 / (row_number() - 1 - param("` + at + `"))`
	s.spread(in)
	return p.keep(s.maps(in, func(w *world, rows []row) []row {
		if i := w.setting(at); i < len(rows) {
			w.events = append(w.events, event{pass: in.pass, at: rows[i].at, step: s.name, kind: "bad_row", line: rows[i].line})
			return slices.Delete(rows, i, i+1)
		}
		return rows
	}), in.fields)
}

func (p *pipeline) expect(in *stream) *stream {
	s := p.add("pass", object{}, in)
	most := s.drawLimit("max_rows")
	s.definition["expect"] = object{"max_rows": placeholder(most)}
	return s.maps(in, func(w *world, rows []row) []row {
		if len(rows) > w.setting(most) {
			w.events = append(w.events, event{pass: in.pass, at: endOfInput, step: s.name, kind: "expect"})
		}
		return rows
	})
}
