package csv

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// candidate is a line tried as the header, in one dialect.
type candidate struct {
	record
	inputs.Binding
	dialect scan.Dialect
	line    int64
	// repeats is set once the line is known to be the header.
	repeats *repeats
}

func (c *candidate) newRepeats(options *spec.ReadCSV, text string, footed bool) *repeats {
	x := newRepeats(c.dialect)
	if options.RepeatedHeader != spec.KeepRepeats {
		x.expect(inputs.NewHeader(c.Binding, options.RepeatedHeader, footed), c.cells, text)
	}
	return x
}

func (c *candidate) isHeader() bool { return c.cells != nil && c.IsHeader() }

func (c *candidate) beats(other *candidate) bool {
	switch {
	case c.isHeader() != other.isHeader():
		return c.isHeader()
	case c.Found != other.Found:
		return c.Found > other.Found
	}
	return len(c.cells) > len(other.cells) && (c.line == other.line || len(other.cells) <= 1)
}

// findHeader lays out a file by its header.
func (p *probe) findHeader(options *spec.ReadCSV, dialects []scan.Dialect) (l layout, err error) {
	var best candidate
	var firstLine int64
	var titles []string
	var halves inputs.SplitHeader
	for ; len(titles) < inputs.HeaderLines; l.skipped++ {
		line, next := p.lineAt(0)
		if next == 0 {
			break
		}
		if !isFiller(line, dialects[0]) {
			if firstLine == 0 {
				firstLine = p.line
			}
			tried, err := p.recallHeader(options.Fields, dialects, next)
			if err != nil {
				return l, err
			}
			halves.Try(tried.Binding, p.line)
			if tried.beats(&best) {
				best = tried
			}
			if best.isHeader() {
				break
			}
			titles = append(titles, string(line[:min(len(line), maxTitle)]))
		}
		p.pass(next)
	}
	switch {
	case firstLine == 0:
		return l, nil
	case best.cells == nil:
		return l, engine.InputErrorf(p.name, firstLine,
			"there is no header: a quote is not closed properly, or the line is longer than 4 MiB")
	case best.Problem() != "" && halves.Problem != "":
		return l, engine.InputErrorf(p.name, best.line, "%s", halves.Problem)
	case best.Problem() != "":
		return l, engine.InputErrorf(p.name, best.line, "%v%s", best.Err(), best.advice(options.Fields))
	}

	l.dialect, l.columns, l.others, l.headerLine = best.dialect, best.Columns, best.Others(), best.line
	top := string(p.ahead[:best.next])
	header := top[:best.end]
	p.pass(best.next)
	if best.repeats == nil {
		best.repeats = best.newRepeats(options, header, p.footer > 0)
		p.remember(best, dialects, top)
	}
	l.repeats = best.repeats
	below, err := p.passBelowHeader(&l, options.SkipAfterHeader)
	if err != nil {
		return l, err
	}
	if len(titles)+len(below) > 0 {
		l.repeats = best.newRepeats(options, header, p.footer > 0) // other files may share the first
		if slices.ContainsFunc(titles, func(title string) bool { return strings.HasPrefix(title, fence) }) {
			l.repeats.expectFence()
		}
		l.repeats.expectTitles(titles)
		l.repeats.expectLines(slices.Concat(titles, below))
	}
	l.shape = p.findShape(&l, best.cells, options.TrailingSeparator)

	// A header as wide as the records makes even one of them readable by itself.
	l.header = header + strings.Repeat(l.dialect.Separator, max(l.width-l.headerWidth, 0))
	for _, line := range below {
		l.header += "\n" + line
	}
	return l, nil
}

// maxTitle is as much of a title as is kept, to know it again.
const maxTitle = 4 << 10

// tryHeader reads the current line in each dialect, and returns the best reading.
func (p *probe) tryHeader(fields []spec.Field, dialects []scan.Dialect) (best candidate, _ error) {
	for _, d := range dialects {
		r, ok := p.recordAt(0, d, maxProbed)
		if !ok {
			continue
		}
		if len(r.cells) > inputs.MaxColumns {
			return best, engine.InputErrorf(p.name, p.line, tooManyColumns)
		}
		if c := (candidate{r, inputs.Bind(fields, r.cells), d, p.line, nil}); c.beats(&best) {
			best = c
		}
	}
	return best, nil
}

// passBelowHeader passes over a number of records, and any rule, and returns them.
func (p *probe) passBelowHeader(l *layout, records int) (passed []string, _ error) {
	for len(passed) < inputs.HeaderLines {
		line, next, _ := p.lineWithin(0, maxProbed)
		if next == 0 {
			break
		}
		if len(passed) < records && isBlankRecord(line, l) {
			// It counts, or a row of data would be passed over in place of units that were left out.
			passed = append(passed, cmp.Or(string(line), " "))
		} else if !isFiller(line, l.dialect) {
			if len(passed) >= records {
				kind := l.repeats.classifyBelowHeader(line)
				if kind == inputs.MayBeRule && passed == nil {
					return nil, engine.InputErrorf(p.name, p.line, "%s", report.Safe(kind.Problem()))
				}
				if kind != inputs.IsSkipped {
					break
				}
			}
			if r, ok := p.recordAt(0, l.dialect, maxProbed); ok {
				line, next = p.ahead[:r.end], r.next
			}
			passed = append(passed, string(line))
		}
		l.skipped += countRecordLines(p.ahead[:next])
		p.pass(next)
	}
	return passed, nil
}

// isBlankRecord reports whether a line has cells, and nothing in them.
func isBlankRecord(line []byte, l *layout) bool {
	return len(skipFiller(line, l.dialect.Separator)) == 0 &&
		(len(l.columns)+len(l.others) == 1 || bytes.Contains(line, []byte(l.dialect.Separator)))
}

// advice guesses why a header was not found.
func (c *candidate) advice(fields []spec.Field) string {
	text := strings.Join(c.cells, ",")
	switch {
	case strings.Contains(text, "\x00"):
		return "; if the file is in UTF-16, set encoding: utf-16"
	case !utf8.ValidString(text):
		return "; the line is not valid text, so set encoding to the file's, such as windows-1252"
	case c.Found > 0:
		return ""
	case len(c.cells) == 1 && strings.ContainsAny(text, ",;\t|") && c.end-c.start > len(text) &&
		mentionsAll(text, fields):
		return "; the whole line is one cell in quotes, as a spreadsheet saves a file that it has not split into " +
			"columns; split them there, or read the file as it first came"
	case len(c.cells) == 1 || mentionsAll(text, fields):
		return "; if the columns are split by other characters, set separator"
	}
	return "; if the file has no header, set header: false"
}

// mentionsAll reports whether the name of every field is somewhere in a text.
func mentionsAll(text string, fields []spec.Field) bool {
	text = inputs.Fold(text[:min(len(text), maxTitle)])
	return !slices.ContainsFunc(fields, func(f spec.Field) bool {
		return !strings.Contains(text, inputs.Fold(inputs.ColumnName(f)))
	})
}
