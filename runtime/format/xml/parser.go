package xml

import (
	"bytes"

	"github.com/sluice-etl/sluice/runtime/format/xml/xpath"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// parser follows the paths through one document, and makes its records.
type parser struct {
	*scanner
	*settings
	file string
	// mostWaiting is the constant of that name, except in tests.
	mostWaiting int

	// levels ends in row. Outermost is the index of the first that a field starts from.
	levels    []*level
	row       *level
	outermost int
	fields    []field

	// matched holds the nodes of the open elements. Frames has the index of the first for each depth that has any.
	matched []*node
	frames  []int
	// reading lists the fields that take the text of an open element, from the outside in.
	reading []*field

	// rowName is set inside a row, and rowFlaw is the first in it.
	rowName *name
	rowFlaw *flaw
	// lacksEndTags says that a row has been seen to lack its own.
	lacksEndTags bool

	out records
	// hasBacklog says that some rows need wait no more. They go before anything else is scanned.
	hasBacklog bool
	// emptyParents counts those since the last record.
	emptyParents int64
	survey

	// After done or a failure, no more comes.
	done    bool
	failure error
}

// settings are what the parsers of a step share.
type settings struct {
	options spec.ReadXML
	paths   *paths
	// space takes the rows that wait for the end of a large parent.
	space  *spill.Space
	others *inputs.Others
}

func (st *settings) newParser(file string, s *scanner) *parser {
	p := &parser{scanner: s, settings: st, file: file, mostWaiting: mostWaiting}
	var top *node
	top, p.levels, p.fields = p.paths.tree(p.options.Fields)
	p.matched, p.frames, p.row = []*node{top}, []int{0}, p.levels[len(p.levels)-1]
	p.outermost = p.row.index
	for _, column := range p.paths.columns {
		p.outermost = min(p.outermost, column.Level)
	}
	p.survey = newSurvey(&p.options)
	return p
}

func (p *parser) fail(err error) {
	if p.failure == nil {
		p.failure = err
	}
}

func (p *parser) isOver() bool { return p.done || p.failure != nil }

// fill adds records to out, up to a number or a size. Before it reads from the file, it asks whether to pause.
func (p *parser) fill(rows, size int, pause func() bool) {
	for len(p.out.starts) < rows && len(p.out.bytes) < size && !p.isOver() {
		if p.hasBacklog {
			p.drain()
			continue
		}
		if p.pos >= p.whole && !p.isEmpty && pause() {
			return
		}
		depth := len(p.open)
		switch p.next() {
		case startTag:
			p.enter()
		case endTag:
			p.leave(depth)
		case characters:
			p.takeText(depth)
		case broken:
			p.passBroken(depth)
		case stopped:
			p.stop()
		case finished:
			p.finish()
		}
	}
}

func (p *parser) enter() {
	depth := len(p.open)
	element := p.open[depth-1]
	if p.rowName != nil && p.lacksEndTags && element.raw == p.rowName.raw {
		p.passRow(p.flawAt(p.start, badXML, "<%s> has no end tag", element.raw))
		return
	}
	if p.outline != nil {
		p.surveyTag()
	}
	for _, f := range p.reading {
		if f.Part == xpath.Value && f.state == present {
			f.state = nested
		}
	}

	first := len(p.matched)
	if depth == len(p.frames) && element.symbol != 0 {
		p.match(element)
	}
	if p.unread != nil && p.rowName != nil {
		p.noteOthers(len(p.matched) > first)
	}
	if p.flawed {
		p.spoilTag()
	}
}

// match finds the nodes of an element whose parent has some.
func (p *parser) match(element *name) {
	first := len(p.matched)
	for _, parent := range p.matched[p.frames[len(p.frames)-1]:first] {
		if element.symbol >= len(parent.children) {
			continue
		}
		for _, n := range parent.children[element.symbol] {
			if (n.AnySpace || n.Space == element.space) && (n.Tests == nil || n.passes(p.scanner)) {
				p.matched = append(p.matched, n)
				p.enterNode(n)
			}
		}
	}
	if len(p.matched) > first {
		p.frames = append(p.frames, first)
	}
}

func (p *parser) enterNode(n *node) {
	for _, child := range n.tested {
		clear(child.reached)
	}
	l := n.level
	if l != nil {
		p.enterLevel(l)
	}
	for _, f := range n.fields {
		p.begin(f)
	}
	if l != nil && l != p.row && !l.waits {
		p.release(l)
	}
}

func (p *parser) enterLevel(l *level) {
	l.reset()
	l.released, l.hasChild = false, false
	if l.index > 0 {
		p.levels[l.index-1].hasChild = true
	}
	switch {
	case l == p.row:
		p.rowName, p.rowFlaw, p.kept, l.line = p.open[l.index], nil, p.start, p.lineAt(p.start)
	case p.options.KeepEmptyParents:
		l.line, l.tag = p.lineAt(p.start), append(l.tag[:0], p.buffer[p.start:p.pos]...)
	}
}

// begin gives a field the current start tag, at which its path ends.
func (p *parser) begin(f *field) {
	var a *attribute
	if f.Part == xpath.Attribute {
		if a = p.find(&f.Attribute); a == nil {
			return
		}
		a.used = true
	}
	f.met = true
	switch {
	case f.state != absent || f.level.released:
		p.repeat(f)
	case a == nil:
		f.state, f.depth, f.isNil = present, len(p.open), len(p.attributes) > 0 && p.isNil()
		p.reading, p.wantsText = append(p.reading, f), true
	case a.flaw != nil:
		p.spoilField(f, a.flaw)
	default:
		f.state, f.text = present, append(f.text, a.value...)
	}
}

func (p *parser) takeText(depth int) {
	for _, f := range p.reading {
		if f.state == present && (f.depth == depth || f.Part == xpath.AllText) {
			if f.text = append(f.text, p.text...); len(f.text) > longestValue {
				p.refuse(p.lineAt(p.start), "the value of %s is longer than 64 MiB", f.name)
			}
		}
	}
	if p.flawed {
		p.spoil(p.flaw)
	}
}

// leave ends the element at a depth.
func (p *parser) leave(depth int) {
	if p.outline != nil {
		p.outline.leaveTo(depth - 1)
	}
	if depth >= len(p.frames) {
		return
	}
	first := p.frames[depth]
	l := p.matched[first].level // a step of the rows is the first child of its name
	p.unmatchTo(depth - 1)
	switch l {
	case nil:
	case p.row:
		p.leaveRow()
	default:
		p.leaveParent(l)
	}
}

// unmatchTo forgets the elements below a depth.
func (p *parser) unmatchTo(depth int) {
	if depth+1 < len(p.frames) {
		p.matched, p.frames = p.matched[:p.frames[depth+1]], p.frames[:depth+1]
	}
	for last := len(p.reading) - 1; last >= 0 && p.reading[last].depth > depth; last-- {
		f := p.reading[last]
		if f.isNil && f.state == present && len(bytes.TrimLeft(f.text, spaces)) == 0 {
			f.state = isNull
		}
		p.reading, p.wantsText = p.reading[:last], last > 0
	}
}

func (p *parser) leaveRow() {
	if p.pos-p.kept > p.mostBytes {
		p.refuseLongRow()
	}
	if p.rowOthers != nil {
		p.fail(p.others.Note(p.file, p.row.line, p.rowOthers...))
		p.rowOthers = nil
	}
	raw := p.buffer[p.kept:p.pos]
	if p.rowFlaw != nil {
		raw = bytes.TrimRight(raw, spaces) // it may have no end tag
	}
	if p.failure == nil {
		p.emit(p.row, p.row.line, raw, p.rowFlaw)
	}
	p.rowName, p.kept, p.outline, p.hasSoundRow = nil, -1, nil, p.hasSoundRow || p.rowFlaw == nil
}

// leaveParent counts or keeps one that has led to no row. The root is the document's own, unless a field reads it.
func (p *parser) leaveParent(l *level) {
	isRead := l.index >= p.outermost
	switch {
	case l.hasChild:
	case isRead && p.options.KeepEmptyParents:
		p.emit(l, l.line, l.tag, nil)
		p.hasKept = true
	case isRead || l.index > 0:
		p.emptyParents++
	}
	if !l.released {
		p.release(l)
	}
}
