package xml

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format/xml/xpath"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// A missing element is a null, so the wrong file or a misspelled path would load nothing and tell nobody.

// survey is what a parser notes of its file, so as to say what that has in place of what was asked for.
type survey struct {
	// outline lasts until the end of the first row. FirstRow is then its place there.
	outline  *Outline
	firstRow *Element
	// hasKept says that an empty parent has been made a row.
	hasKept, hasSoundRow bool
	// missed says what a file without rows has. If isSuspect, that seems to be rows, or else it may be normal.
	missed    string
	isSuspect bool
	// unread holds what the rows have and no field reads, unless that is of no interest.
	unread map[string]bool
	// rowOthers lists those that the current row is the first to have.
	rowOthers []string
	otherPath []byte
}

func newSurvey(options *spec.ReadXML) survey {
	s := survey{outline: new(Outline)}
	if options.OtherColumns != spec.IgnoreOthers {
		s.unread = map[string]bool{}
	}
	return s
}

func (p *parser) surveyTag() {
	const enough = 1 << 20
	if p.outline.enter(p.scanner); p.rowName == nil {
		p.firstRow = p.outline.open[len(p.outline.open)-1]
	}
	if p.offset() > enough && p.hasOtherRoot() {
		p.finish()
	}
}

func (p *parser) hasOtherRoot() bool { return !leadsTo(p.paths.rows[0], p.outline.Top.Children[0]) }

func leadsTo(step xpath.Step, e *Element) bool {
	return step.Local == e.Local && (step.AnySpace || step.Space == e.Space)
}

// finish takes the end of the document.
func (p *parser) finish() {
	p.done = true
	switch {
	case !p.sawRoot && p.sawMarkup:
		p.fail(p.readFailure(p.file))
	case !p.sawRoot:
		p.fail(inputs.Empty(p.file, p.options.Input))
	case p.outline == nil:
	case p.hasOtherRoot():
		p.refuse(0, "%s; set rows to the path of the rows, from the root", p.describeMiss())
	case p.options.AllowEmpty || p.hasKept:
		p.missed = p.describeMiss()
	default:
		p.refuse(0, "%s; correct rows, or if a file without rows is normal, set allow_empty: true",
			cmp.Or(p.describeMiss(), "the file has no "+p.options.Rows))
	}
}

// describeMiss names the paths with the last name of the rows, and those from where the rows lead no further. It
// returns "" if the file has nothing there.
func (p *parser) describeMiss() string {
	rows, reached := p.paths.rows, []*Element{&p.outline.Top}
	var stuck xpath.Step
	for _, stuck = range rows {
		var next []*Element
		for _, e := range reached {
			next = append(next, e.Children...)
		}
		if next = slices.DeleteFunc(next, func(e *Element) bool { return !leadsTo(stuck, e) }); len(next) == 0 {
			break
		}
		reached = next
	}

	var found []string
	add := func(e *Element) {
		path := e.path()
		if e.Local == stuck.Local && !leadsTo(stuck, e) {
			path += fmt.Sprintf(" (in the namespace %q)", e.Space)
		}
		if !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	for e := range p.outline.Top.Below() {
		if strings.EqualFold(e.Local, rows[len(rows)-1].Local) {
			add(e)
			p.isSuspect = p.isSuspect || !slices.Contains(reached, e)
		}
	}
	const most = 20
	for ; len(reached) > 0 && len(found) <= most; reached = reached[1:] {
		for _, child := range reached[0].Children {
			add(child)
			reached = append(reached, child)
		}
	}
	if len(found) > most {
		found = append(found[:most], "and more")
	}
	if found == nil {
		return ""
	}
	return fmt.Sprintf("nothing matches %s; the file has %s", p.options.Rows, strings.Join(found, ", "))
}

// listColumns lists the paths that the first row has, and then those that its parents had before it.
func (s *survey) listColumns() string {
	var columns []string
	var list func(e, except *Element, path string)
	list = func(e, except *Element, path string) {
		for _, a := range e.Attributes {
			columns = append(columns, path+attributeName(a.Prefix, a.Local))
		}
		if e.Children == nil {
			columns = append(columns, cmp.Or(strings.TrimSuffix(path, "/"), "."))
		}
		for _, child := range e.Children {
			if child != except {
				list(child, nil, path+child.Local+"/")
			}
		}
	}
	var inner *Element
	for e, path := s.firstRow, ""; e != nil && e.Parent != nil; e, inner, path = e.Parent, e, path+"../" {
		list(e, inner, path)
	}
	return inputs.ListNames(columns)
}

func (p *parser) hasMetAny() bool {
	return slices.ContainsFunc(p.fields, func(f field) bool { return f.met })
}

// noteOthers takes a start tag of a row, and whether it is on the path of a field.
func (p *parser) noteOthers(isMatched bool) {
	depth := len(p.open)
	if slices.ContainsFunc(p.reading, func(f *field) bool { return f.Part != xpath.OwnText && f.depth < depth }) {
		return
	}
	// An element that no path enters stands for all that it holds.
	if !isMatched && depth == len(p.frames) {
		p.noteOther("")
	}
	for i := range p.attributes {
		if a := &p.attributes[i]; isMatched && !a.used && a.namespace() != xpath.XSI {
			p.noteOther(attributeName(a.prefix, a.local))
		}
	}
}

func (p *parser) noteOther(attribute string) {
	p.otherPath = p.otherPath[:0]
	for _, n := range p.open[p.row.index+1:] {
		p.otherPath = append(append(p.otherPath, n.local...), '/')
	}
	p.otherPath = append(p.otherPath, attribute...)
	if path := bytes.TrimSuffix(p.otherPath, []byte("/")); !p.unread[string(path)] && len(p.unread) < mostOutlined {
		p.unread[string(path)], p.rowOthers = true, append(p.rowOthers, string(path))
	}
}

// findings are those of all the files that have been read to their end.
type findings struct {
	// columns lists those of the first row, and met holds the names of the fields that any row has had.
	columns string
	met     map[string]bool
	// missed tells of the first file without rows, and suspect of the first that seems to have them elsewhere.
	missed, suspect string
}

func (r *Reader) addFindings(p *parser) {
	for i := range p.fields {
		if p.fields[i].met {
			r.met[p.fields[i].name] = true
		}
	}
	switch {
	case p.outline == nil && r.columns == "":
		r.columns = p.listColumns()
	case p.missed != "" && p.isSuspect:
		r.suspect = cmp.Or(r.suspect, r.run.Params.MaskPath(p.file)+": "+p.missed)
	case p.missed != "":
		r.missed = cmp.Or(r.missed, r.run.Params.MaskPath(p.file)+": "+p.missed)
	}
}

// Findings implements [exchange.Surveyor]. They are three texts, the fields that were met, an empty text, and the
// findings of other_columns.
func (r *Reader) Findings() []string {
	met := slices.Sorted(maps.Keys(r.met))
	return slices.Concat([]string{r.columns, r.missed, r.suspect}, met, []string{""}, r.others.Findings())
}

// Learn implements [exchange.Surveyor].
func (r *Reader) Learn(all []string) {
	r.columns, r.missed, r.suspect = cmp.Or(r.columns, all[0]), cmp.Or(r.missed, all[1]), cmp.Or(r.suspect, all[2])
	end := 3 + slices.Index(all[3:], "")
	for _, name := range all[3:end] {
		r.met[name] = true
	}
	r.others.Learn(all[end+1:])
}

// Conclude implements [exchange.Surveyor]. It warns of the paths that have matched nothing.
func (r *Reader) Conclude() {
	r.others.Conclude()
	if r.suspect != "" || r.columns == "" && r.missed != "" {
		r.run.Warnf(r.step, "%s; if it does have rows, correct rows", cmp.Or(r.suspect, r.missed))
	}
	var unmet []string
	for _, field := range r.options.Fields {
		if field.Default == nil && !field.Optional && !r.met[field.Name] {
			unmet = append(unmet, columnOf(field))
		}
	}
	if unmet != nil && r.columns != "" {
		r.run.Warnf(r.step, "no row has %s, so only nulls were read; the first has %s; "+
			"to read one of those, set the field's column, or else set optional: true",
			inputs.ListNames(unmet), r.columns)
	}
}
