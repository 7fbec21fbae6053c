package csv

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/csv/internal/scan"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// repeats picks out the records that are not rows: blank lines, comments, and the top of the file when it comes again,
// as it does where exports have been joined. Workers share it.
type repeats struct {
	dialect scan.Dialect
	// starts lets nearly every row pass at a glance.
	starts prefixes

	// lines holds the other lines of the file's top, and header its header, as they are spelled.
	lines   []string
	header  string
	binding inputs.Binding
	// names holds the header's, folded. Known has the same, and ends the bytes that they may end in.
	names []string
	known map[string]bool
	ends  [256]bool
	// doubtful says that a row could well read like the header.
	doubtful bool
	// footed says that each of the exports that were joined may have left its footer above the next header.
	footed bool
}

// verdict is what a record is.
type verdict uint8

const (
	isRow verdict = iota
	isSkipped
	isOtherHeader
	isDoubtful
	isBelowFooter
)

// problem returns the reason, if any, for which the input ends at such a record.
func (v verdict) problem() string {
	switch v {
	case isOtherHeader:
		return "the header comes again here, with other columns or in another order; " +
			"give each export a file of its own or, if this line is a row, set repeated_header: keep"
	case isDoubtful:
		return "this line may be a row, or the header again; set repeated_header to keep or to skip"
	case isBelowFooter:
		return "the header comes again here, so a footer may be among the rows above; " +
			"give each export a file of its own or, if only the last has a footer, set repeated_header: skip"
	default:
		return ""
	}
}

func newRepeats(d scan.Dialect) *repeats {
	x := &repeats{dialect: d}
	x.starts.add("\r", "\n", endMark)
	x.starts.add(byteOrderMark)
	x.starts.add(x.indented("\r", "\n", " ", "\t", endMark, byteOrderMark[:1], d.Separator[:1])...)
	if d.Stride() > 1 {
		x.starts.add(d.Separator)
	}
	if d.Comment != 0 {
		x.starts.add(string(rune(d.Comment)))
	}
	return x
}

// indented returns the prefixes as they are after a blank, or an empty cell.
func (x *repeats) indented(prefixes ...string) (all []string) {
	for _, prefix := range prefixes {
		all = append(all, " "+prefix, "\t"+prefix, x.dialect.Separator[:1]+prefix)
	}
	return all
}

// expect adds a header, and the sep= line that may come before it.
func (x *repeats) expect(found *candidate, header string, options *spec.ReadCSV) {
	x.header, x.binding, x.known = header, found.Binding, map[string]bool{}
	for _, name := range withoutEmptyEnd(found.cells) {
		x.names = append(x.names, inputs.Fold(name))
		if inputs.Fold(name) != "" {
			x.expectName(name)
		}
	}
	hint := "sep=" + x.dialect.Separator
	x.lines = []string{hint, `"` + hint + `"`}
	for _, line := range []string{header, hint, `"` + hint} {
		x.starts.add(line)
	}

	lettered := strings.ContainsFunc(header, unicode.IsLetter)
	loneText := len(x.names) == 1 && options.Fields[0].Type.Kind == spec.String
	x.doubtful = (!lettered || loneText) && options.RepeatedHeader != spec.SkipRepeats
}

// expectLines adds the lines above and below a header. Under a lone name, they could as well be rows.
func (x *repeats) expectLines(lines []string) {
	for _, line := range lines {
		if len(x.names) > 1 {
			x.lines = append(x.lines, line)
			x.starts.add(line)
		}
	}
}

func (x *repeats) expectName(name string) {
	x.known[inputs.Fold(name)] = true
	var bare, quoted []string
	for _, spelling := range []string{name, strings.ToLower(name), strings.ToUpper(name)} {
		x.ends[spelling[len(spelling)-1]] = true
		// Another spelling may have a space or an underscore where this one has the other, or none.
		if gap := strings.IndexAny(spelling, " _"); gap > 0 {
			spelling = spelling[:gap]
		}
		bare, quoted = append(bare, spelling), append(quoted, string(rune(x.dialect.Quote))+spelling)
	}
	x.starts.add(bare...)
	x.starts.add(quoted...)
	x.starts.add(x.indented(bare...)...)
	x.starts.add(x.indented(quoted...)...)
}

// judge takes the raw text of a record.
func (x *repeats) judge(raw []byte) verdict {
	text := value.View(raw)
	unmarked := strings.TrimPrefix(strings.TrimLeft(text, endMark), byteOrderMark)
	switch {
	case isFiller(raw[len(text)-len(unmarked):], x.dialect), slices.Contains(x.lines, unmarked):
		return isSkipped
	case x.header == "", unmarked == text && x.quotedAsRow(text):
		return isRow
	case unmarked != x.header && !x.startsWithName(raw):
		return isRow
	}

	names := split(unmarked, x.dialect)
	same := slices.EqualFunc(withoutEmptyEnd(names), x.names, func(name, folded string) bool {
		return inputs.Fold(name) == folded
	})
	again := same && (!x.doubtful || len(unmarked) < len(text))
	switch {
	case again && x.footed:
		return isBelowFooter
	case again:
		return isSkipped
	case x.doubtful && unmarked == x.header:
		return isDoubtful
	case x.doubtful || len(x.known) == 1:
		return isRow
	}
	if other, _ := x.binding.Repeats(names); other {
		return isOtherHeader
	}
	return isRow
}

// underlines reports whether a record is a rule of dashes under the names, as SQL Server draws one. A shorter dash
// would be a missing value.
func (x *repeats) underlines(raw []byte) bool {
	if raw[0] != '-' || !bytes.Contains(raw, []byte("--")) {
		return false
	}
	return len(x.names) > 1 && slices.EqualFunc(split(value.View(raw), x.dialect), x.names, func(cell, name string) bool {
		return strings.Trim(cell, "-") == "" && len(cell) >= utf8.RuneCountInString(name)
	})
}

// quotedAsRow reports whether only the first cell has quotes that the header lacks. That is how a writer marks a row.
func (x *repeats) quotedAsRow(text string) bool {
	quote := x.dialect.Quote
	return text[0] == quote && x.header[0] != quote &&
		strings.Count(text, string(quote)) == strings.Count(x.header, string(quote))+2
}

// startsWithName reports whether the first cell with anything in it is a name of the header. It is cheap where not.
func (x *repeats) startsWithName(raw []byte) bool {
	cell := skipFiller(raw, x.dialect.Separator)
	if !x.starts.has(cell) {
		return false
	}
	if quote := x.dialect.Quote; quote != 0 && cell[0] == quote {
		cell, _, _ = bytes.Cut(cell[1:], cell[:1])
	} else if end := strings.Index(value.View(cell), x.dialect.Separator); end >= 0 {
		cell = cell[:end]
	}
	name := value.Trim(value.View(cell))
	return name != "" && x.ends[name[len(name)-1]] && x.known[inputs.Fold(name)]
}

// prefixes is a filter on the first bytes of a text. Each group of prefixes has a bit, which is set at each place for
// the bytes that a prefix of the group allows there. It errs only towards yes.
type prefixes struct {
	allowed [prefixSize][256]uint64
	groups  int
}

const prefixSize = 4

// add takes a group of prefixes. Any mixture of their bytes will pass.
func (p *prefixes) add(group ...string) {
	bit := uint64(1) << (p.groups % 64)
	p.groups++
	shortest := prefixSize
	for _, prefix := range group {
		shortest = min(shortest, len(prefix))
		for i := range min(len(prefix), prefixSize) {
			p.allowed[i][prefix[i]] |= bit
		}
	}
	for i := shortest; i < prefixSize; i++ {
		for c := range p.allowed[i] {
			p.allowed[i][c] |= bit
		}
	}
}

func (p *prefixes) allow(start *[prefixSize]byte) bool {
	return p.allowed[0][start[0]]&p.allowed[1][start[1]]&p.allowed[2][start[2]]&p.allowed[3][start[3]] != 0
}

func (p *prefixes) has(text []byte) bool {
	if len(text) >= prefixSize {
		return p.allow((*[prefixSize]byte)(text))
	}
	var start [prefixSize]byte
	copy(start[:], text)
	return p.allow(&start)
}

// endMark is the Ctrl-Z with which DOS and mainframe transfers end a file.
const endMark = "\x1A"

// isFiller reports whether a line is a comment, or has nothing in it.
func isFiller(line []byte, d scan.Dialect) bool {
	return len(skipFiller(line, d.Separator)) == 0 || d.Comment != 0 && line[0] == d.Comment
}

// skipFiller drops the separators, blanks and marks from the start of a line.
func skipFiller(line []byte, separator string) []byte {
	for len(line) > 0 {
		switch c, text := line[0], value.View(line); {
		case c == separator[0] && strings.HasPrefix(text, separator):
			line = line[len(separator):]
		case isBlank(c) || c == endMark[0]:
			line = line[1:]
		case c >= utf8.RuneSelf && strings.HasPrefix(text, byteOrderMark):
			line = line[len(byteOrderMark):]
		default:
			return line
		}
	}
	return line
}
