package draft

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// spellings is how the records of CSV write what a reader would by default take out of a string.
type spellings struct {
	// Of the cells, quotedEmpty counts those of "", empty those with nothing, and null those of \N.
	quotedEmpty, empty, null int
	// padded counts the records that have blanks around a cell, outside quotes, and example is such a cell.
	records, padded int
	example         string
}

var insideQuotes = regexp.MustCompile(`"[^"]*"`)

// hideQuoted hides a stretch in quotes, unless it is empty.
func hideQuoted(quoted string) string {
	if quoted == `""` {
		return quoted
	}
	return `"_"`
}

func spellingsOf(grids []*grid, options spec.ReadCSV) (s spellings) {
	for _, g := range grids {
		for _, r := range g.records {
			text, padded := r.text, false
			if options.Quote != 0 {
				text = insideQuotes.ReplaceAllStringFunc(text, hideQuoted)
			}
			for cell := range strings.SplitSeq(text, options.Separator) {
				switch {
				case cell == "":
					s.empty++
				case cell == `""` && options.Quote != 0:
					s.quotedEmpty++
				case cell == `\N` && options.Escape != 0:
					s.null++
				case strings.TrimSpace(cell) != cell && !strings.Contains(cell, `"`) && isWord(cell):
					padded, s.example = true, cell
				}
			}
			if s.records++; padded {
				s.padded++
			}
		}
	}
	return s
}

// keepStrings keeps the blanks and the empty strings that a file means, or tells of their loss.
func (p *Pipeline) keepStrings(grids []*grid, options spec.ReadCSV) {
	// A database pads nothing, so the blanks around a value are its own.
	isDump := options.Quote == 0 && options.Escape != 0
	hasStrings := false
	for i := range p.fields {
		f := &p.fields[i]
		if f.Type.Kind != spec.String {
			continue
		}
		hasStrings = true
		if isDump || p.AsText {
			f.Trim = spec.TrimNone
		}
		if options.Escape != 0 { // the reader finds the nulls, so this \N was written \\N
			f.NullIf = slices.DeleteFunc(f.NullIf, func(text string) bool { return text == `\N` })
		} else if slices.Contains(f.NullIf, `\N`) {
			f.remark = f.and(doubt(`if \N is a value here, take it out of null_if`))
		}
	}
	if !hasStrings {
		return
	}

	s := spellingsOf(grids, options)
	if s.quotedEmpty > 0 && s.empty+s.null > 0 {
		p.set("keep_empty", "true", note(`the file tells "" from null`))
	}
	if options.Quote != 0 && s.empty > 0 && s.null > 0 && !slices.ContainsFunc(p.options, isQuote) {
		p.set("quote", `'"'`, doubt(`empty cells are read as null, like \N; if they are empty strings, write none`))
	}
	// Where most records have blanks, those only line up the columns.
	if s.padded > 0 && 2*s.padded < s.records && !isDump && !p.AsText {
		p.check("the blanks around strings such as %s are dropped; to keep them, give the field trim: none",
			excerpt(s.example))
	}
}

func isQuote(o option) bool { return o.key == "quote" }
