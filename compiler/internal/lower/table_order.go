package lower

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// The steps of a connection share a transaction, so each sees what the ones before it have written. This file gives
// every write and every read its place in that order, whatever the shape of the graph.

type tableWrite struct {
	step  *Step
	phase *plan.Phase
}

type tableRead struct {
	step  *Step
	phase *plan.Phase
	// place is the number of writes that come before it.
	place int
}

// Follow makes the step write after those that already write through a connection, and after the reads that must
// not see it. In one phase, the rows of two writers would interleave block by block, and the size of a block would
// decide whether a foreign key finds its row. A read may share the phase, since it has a snapshot of its own or
// takes its whole result first.
func (s *Stream) Follow(c *Connection) {
	var reads []*plan.Phase
	for _, read := range c.reads {
		if read.place == len(c.writes) {
			reads = append(reads, read.phase)
		}
	}
	isOwn := func(phase *plan.Phase) bool { return phase == s.phase }
	earlier := slices.DeleteFunc(slices.Clone(reads), isOwn)
	if len(c.writes) > 0 {
		earlier = append(earlier, c.writes[len(c.writes)-1].phase)
	}
	if slices.ContainsFunc(earlier, func(phase *plan.Phase) bool { return waitsFor(phase, s.phase) }) {
		s.Spool()
	}
	s.phase.Needs = append(s.phase.Needs, earlier...)
	c.Writer, c.writes = s.step, append(c.writes, tableWrite{s.step, s.phase})
}

// ReadThrough puts the read that starts the stream right after the last write that its step awaits.
func (s *Stream) ReadThrough(c *Connection) {
	read := tableRead{step: s.step, phase: s.phase}
	for i, write := range c.writes {
		if slices.Contains(s.step.After, write.step.Step) {
			read.place = i + 1
		}
	}
	if read.place > 0 {
		s.phase.Needs = append(s.phase.Needs, c.writes[read.place-1].phase)
	}
	if read.place < len(c.writes) {
		next := c.writes[read.place].phase
		next.Needs = append(next.Needs, s.phase)
	}
	c.reads = append(c.reads, read)
}

// checkReads refuses a read whose definition does not say what it sees, and notes for explain what each does see.
func (p *Pipeline) checkReads() {
	for _, name := range slices.Sorted(maps.Keys(p.connections)) {
		c := p.connections[name]
		for _, read := range c.reads {
			read.check(c)
			if len(c.writes) > 0 {
				read.phase.Sees = []int{}
			}
			for _, write := range c.writes[:read.place] {
				read.phase.Sees = append(read.phase.Sees, write.step.Index)
			}
		}
	}
}

func (r tableRead) check(c *Connection) {
	s, after, connection := r.step, r.step.Options.Get("after"), r.step.Options.Get("connection").Text()
	for _, name := range after.Items() {
		other := s.Graph.Step(name.Text())
		switch {
		case other == nil:
		case !other.TakesTurns || other.Options.Get("connection").Text() != connection:
			s.Errorf(name, diag.Conflict,
				"%q writes no table through this step's connection, so no row of it could be seen", other.Name).
				Fixf("name a write_table with \"connection: %s\"", connection)
		case other.OnlyRejects && !other.Unwired:
			s.Errorf(name, diag.Conflict, "%q is a reject table, which is written when the run is over", other.Name).
				Fixf("remove it from after")
		}
	}

	behind := graph.Reach(s.Step, false)
	var unlisted, unseen []string
	for i, write := range c.writes {
		switch w := write.step; {
		case behind[w.Step] || slices.Contains(s.After, w.Step) || !s.readsTableOf(w):
		case i < r.place:
			unlisted = append(unlisted, w.Name)
		default:
			unseen = append(unseen, w.Name)
		}
	}
	switch {
	case unlisted != nil:
		s.Errorf(after, diag.Conflict, "the step would also see the rows of %s, which writes its table before %s does",
			unlisted[0], c.writes[r.place-1].step.Name).
			Fixf("write \"after: [%s]\", or move %s below %s",
				strings.Join(append(unlisted, after.Texts()...), ", "), unlisted[0], c.writes[r.place-1].step.Name)
	case unseen != nil && !s.Options.Has("after"):
		s.Diags.Errorf(s.Pos(), diag.MissingKey,
			"%q writes the table that this step reads, and the step does not say whether it sees those rows",
			unseen[0]).
			Fixf("add \"after: [%s]\" to see them, or \"after: []\" for the table as it was",
				strings.Join(unseen, ", "))
	}
}

// readsTableOf reports whether a read names the table of a write, as far as the definition shows. A parameter goes
// by its default, or else by its name.
func (s *Step) readsTableOf(writer *Step) bool {
	o := writer.Options
	table := s.likelyText(o.Get("table").Text())
	table = table[strings.LastIndexByte(table, '.')+1:]
	if o.Has("per_month") || o.Has("per_day") {
		table += "_" + spec.Hole
	}
	const edge = `[^\pL\pN_]`
	name := strings.ReplaceAll(regexp.QuoteMeta(table), spec.Hole, `[\pL\pN_-]*`)
	read := s.likelyText(s.Options.Get("table").Text()) + s.Options.Get("query").Text()
	named, _ := regexp.MatchString("(?i)"+edge+name+edge, " "+strings.ReplaceAll(read, spec.Hole, "")+" ")
	return named
}

func (p *Pipeline) likelyText(template string) string {
	return spec.Expand(template, func(name string) string {
		switch param := p.params[name]; {
		case param == nil:
			return spec.Hole // it differs from row to row
		case param.Default != "":
			return p.likelyText(param.Default)
		}
		return strings.ReplaceAll(name, ".", "_")
	})
}
