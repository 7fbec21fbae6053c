package xml

import (
	"errors"
	"io"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// A flaw inside a row rejects that row, and one in a parent's field the rows that have the field. Any other fails the
// run, since nothing says what it has hidden.

func (p *parser) refuse(line int64, format string, args ...any) {
	p.fail(engine.InputErrorf(p.file, line, format, args...))
}

func (f *flaw) failure(file string) error {
	if f.state == tooLarge || f.state == tooDeep {
		return engine.InputErrorf(file, f.line, "the file passes a limit: %s", f.problem)
	}
	return engine.InputErrorf(file, f.line, "the file is not well-formed XML: %s", f.problem)
}

// spoil takes a flaw that leaves the structure sure.
func (p *parser) spoil(problem *flaw) {
	if p.rowName == nil && len(p.reading) == 0 || problem.state == tooLarge {
		p.fail(problem.failure(p.file))
		return
	}
	if p.rowFlaw == nil {
		p.rowFlaw = problem
	}
	for _, f := range p.reading {
		p.spoilField(f, problem)
	}
}

func (p *parser) spoilTag() {
	if p.flaw != nil {
		p.spoil(p.flaw)
	}
	for _, a := range p.attributes {
		if a.flaw != nil && (!a.used || p.rowName != nil || a.flaw.state == tooLarge) {
			p.spoil(a.flaw)
		}
	}
}

func (p *parser) spoilField(f *field, problem *flaw) {
	switch {
	case f.state >= badXML:
	case f.level.released:
		p.fail(problem.failure(p.file))
	default:
		f.state, f.text = problem.state, append(f.text[:0], problem.String()...)
	}
}

func (p *parser) repeat(f *field) {
	switch {
	case f.state >= repeated:
	case f.level.released:
		p.refuse(p.lineAt(p.start), "%s repeats here, after too many rows have had its first value to reject them; %s",
			f.name, chooseOne)
	default:
		f.state = repeated
	}
}

const chooseOne = "choose one in the field's column, as in Note[1] or Id[@scheme='GLN'], or read them as rows"

// passBroken takes markup that cannot be made out, inside so many elements.
func (p *parser) passBroken(depth int) {
	problem, step := p.flaw, &p.paths.rows[p.row.index]
	if p.rowName == nil && depth == p.row.index && len(p.open) > depth && p.isOnRows(depth) &&
		p.open[depth].local == step.Local && step.Tests == nil {
		p.enterLevel(p.row)
	}
	if p.rowName == nil || problem.state == tooLarge {
		p.fail(problem.failure(p.file))
		return
	}
	p.passRow(problem)
}

// isOnRows reports whether the open element at a depth is a step of the rows. The document itself is.
func (p *parser) isOnRows(depth int) bool {
	return depth == 0 || depth < len(p.frames) && p.matched[p.frames[depth]].level != nil
}

// passRow rejects the current row, whose structure is broken.
func (p *parser) passRow(problem *flaw) {
	depth, brokenAt := p.row.index, p.base+int64(p.start)
	hasEndTag, found := p.passRecord(p.rowName, depth)
	switch {
	case found:
	case errors.Is(p.err, io.EOF):
		p.fail(problem.failure(p.file))
		return
	default:
		p.failToRead()
		return
	}
	if !hasEndTag {
		p.lacksEndTags = true
		if brokenAt >= p.offset() {
			problem = &flaw{badXML, p.row.line, "<" + p.rowName.raw + "> has no end tag"}
		}
	}
	if p.outline != nil {
		p.outline.leaveTo(depth)
	}
	p.rowFlaw = problem
	p.spoil(problem)
	p.unmatchTo(depth)
	for _, other := range p.rowOthers { // it may belong to the next row
		delete(p.unread, other)
	}
	p.rowOthers = nil

	// A parent's field may read inside the row, or have been taken for a part of it.
	for _, l := range p.levels[:depth] {
		for _, f := range l.fields {
			switch {
			case f.Steps == nil:
			case f.Steps[0].Local == p.paths.rows[l.index+1].Local:
				p.spoilField(f, problem)
			case !hasEndTag && l.index == depth-1 && f.state == absent:
				f.doubt = problem
			}
		}
	}
	p.leaveRow()
}

// stop takes the end of what can be read, inside the document.
func (p *parser) stop() {
	if errors.Is(p.err, errTooLong) && p.rowName != nil {
		p.passRow(p.flawAt(p.pos, badXML, "<%s> has no end tag within 64 MiB", p.rowName.raw))
	} else {
		p.failToRead()
	}
}

func (p *parser) failToRead() {
	if errors.Is(p.err, errTooLong) && p.rowName != nil {
		p.refuseLongRow()
	} else {
		p.fail(p.readFailure(p.file))
	}
}

func (p *parser) refuseLongRow() {
	p.refuse(p.row.line, "<%s> is longer than 64 MiB, the limit of a row; set rows to the elements inside it",
		p.rowName.raw)
}

// readFailure says why the scanner has stopped.
func (s *scanner) readFailure(file string) error {
	const remedy = "fetch it again, or run again once it is complete"
	switch line := s.lineAt(skipSpace(s.buffer, s.start)); {
	case errors.Is(s.err, errTooLong):
		return engine.InputErrorf(file, line, "the file passes a limit: a text or a tag is longer than 64 MiB")
	case !errors.Is(s.err, io.EOF):
		return inputs.Failure(file, s.err)
	case len(s.open) == 0:
		return engine.InputErrorf(file, line, "the file is cut short; "+remedy)
	default:
		return engine.InputErrorf(file, line, "the file is cut short, inside <%s>; "+remedy, s.open[len(s.open)-1].raw)
	}
}
