package json

import (
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/value"
)

const (
	// stretchSize is how much text is scanned at once, so that it and its marks stay in the first cache.
	stretchSize = 12 << 10
	// longestWalked bounds the memory of the marks.
	longestWalked = 1 << 20
)

// walker finds the values of a batch of records by going from mark to mark; see [scan.JSONMarks]. It gives up on a
// record that has a flaw, or a key that the parser has yet to meet. The numbers and words in its strips are unchecked.
//
// Its methods take the index of the first mark that has not been passed, and return the next such index, or failed.
type walker struct {
	parser *parser
	// strips has one for each slot and twin.
	strips []strip
	// text is the chunk's, up to the end of the stretch that the marks are of.
	text  string
	marks []uint32
	// at is the place of the record in the batch.
	at    int
	atoms parser
}

func newWalker(p *parser) walker { return walker{parser: p, strips: make([]strip, cap(p.values))} }

// walk fills the strips from a padded buffer, and returns a bit for each record that it leaves to the parser. It
// passes over those that have a bit in skip.
func (w *walker) walk(buffer []byte, records []record, skip uint64) (unsure uint64) {
	for slot := range w.strips {
		w.strips[slot].present, w.strips[slot].escaped = 0, 0
	}
	w.text, w.marks = "", w.marks[:0]
	i, valid := 0, false
	for at, r := range records {
		start, end := int(r.start), int(r.end)
		if skip>>at&1 != 0 {
			continue
		}
		if start == end || buffer[start] != '{' || end-start > longestWalked {
			unsure |= 1 << at
			continue
		}
		for i < len(w.marks) && int(w.marks[i]) < start {
			i++
		}
		// After a string that is not closed, the scanner has taken the next record for the inside of one.
		if i == len(w.marks) || int(w.marks[i]) != start {
			stretch := buffer[:stretchEnd(records[at:])]
			w.text, w.marks = value.View(stretch), scan.JSONMarks(w.marks, stretch, start)
			i, valid = 0, scan.ValidUTF8(stretch[start:])
		}
		w.at = at
		next := w.object(i, w.parser.root, 1)
		if next == failed || !w.blank(w.mark(next-1)+1, end) || !valid && !scan.ValidUTF8(buffer[start:end]) {
			unsure |= 1 << at
		} else {
			i = next
		}
	}
	w.text = value.View(buffer)
	if p := w.parser.paths; p.whole != unwanted || !p.takesObject {
		return (1<<len(records) - 1) &^ skip
	}
	return unsure
}

// stretchEnd takes at least one record.
func stretchEnd(records []record) int {
	last := 0
	for last+1 < len(records) && records[last+1].end-records[0].start <= stretchSize {
		last++
	}
	return int(records[last].end)
}

// mark returns the end of the text past the last mark, and peek returns 0 there.
func (w *walker) mark(i int) int {
	if uint(i) < uint(len(w.marks)) {
		return int(w.marks[i])
	}
	return len(w.text)
}

func (w *walker) peek(at int) byte {
	if uint(at) < uint(len(w.text)) {
		return w.text[at]
	}
	return 0
}

func (w *walker) space(at int) int {
	for isSpace(w.peek(at)) {
		at++
	}
	return at
}

// blank reports whether only white space leads from one offset to another.
func (w *walker) blank(from, to int) bool { return from == to || from < to && w.space(from) >= to }

// object starts at its opening brace. Most of its members are for usualMembers.
func (w *walker) object(i int, parent *member, depth int) int {
	for {
		var m *member
		i, m = w.usualMembers(i, parent)
		switch at := w.mark(i); {
		case m != nil:
		case w.peek(at) == '}':
			return i + 1
		case w.peek(at) == '{' && w.isEmpty(i, '}'):
			return i + 2
		default:
			i, m = w.key(i+1, at+1, parent)
			if m == nil {
				return failed
			}
		}
		i = w.value(i+1, w.mark(i)+1, m, depth)
		if after := w.peek(w.mark(i)); after != ',' && after != '}' {
			return failed
		}
	}
}

func (w *walker) isEmpty(i int, closing byte) bool {
	return w.peek(w.mark(i+1)) == closing && w.blank(w.mark(i)+1, w.mark(i+1))
}

// usualMembers goes on from a brace or comma for as long as a key is known, and its value has no marks. It
// stops at another brace or comma, or else at the colon of a member that it returns. It calls nothing, so that its
// state stays in registers.
func (w *walker) usualMembers(i int, parent *member) (int, *member) {
	text, marks := w.text, w.marks
	for ; uint(i+2) < uint(len(marks)) && byteAt(text, markAt(marks, i)) != '}'; i += 2 {
		from, colon, end := markAt(marks, i)+1, markAt(marks, i+1), markAt(marks, i+2)
		first, last := endWords(between(text, from, colon))
		key := *w.parser.spellings.bucket(parent, first, last)
		for key != nil && !key.resembles(parent, first, last, colon-from) {
			key = key.next
		}
		if key == nil || byteAt(text, colon) != ':' {
			break
		}
		for k := 16; k < len(key.text); k += 8 {
			if wordAt(text, colon-k) != wordAt(key.text, len(key.text)-k) {
				return i, nil
			}
		}

		start := colon + 1 + int(value.BoolToInt(byteAt(text, colon+1) == ' '))
		opener := byteAt(text, start)
		if !endsMember[byteAt(text, end)] {
			return i + 1, key.member
		}
		if key.slot == unwanted {
			if opener != '"' {
				return i + 1, key.member
			}
		} else if !w.strips[key.slot].add(w.at, start, end, opener) {
			return i + 1, key.member
		}
	}
	return i, nil
}

var endsMember = [256]bool{',': true, '}': true}

// key returns the index of the colon, and no member if it gives up.
func (w *walker) key(i, from int, parent *member) (int, *member) {
	i, _ = w.string(i, w.space(from))
	colon := w.mark(i)
	if w.peek(colon) != ':' {
		return failed, nil
	}
	if !parent.branch {
		return i, w.parser.unlisted
	}
	if known := w.parser.spellings.find(parent, w.text[from:colon]); known != nil {
		return i, known.member
	}
	return failed, nil
}

// array starts at its opening bracket.
func (w *walker) array(i int, parent *member, depth int) int {
	if w.isEmpty(i, ']') {
		return i + 2
	}
	for index := 1; ; index++ {
		m := w.parser.unlisted
		if parent.branch {
			m = w.parser.member(child{parent: parent, index: index})
		}
		i = w.value(i+1, w.mark(i)+1, m, depth)
		switch w.peek(w.mark(i)) {
		case ',':
		case ']':
			return i + 1
		default:
			return failed
		}
	}
}

// value takes what lies between an offset and the mark that it returns, for a member of something nested so deep.
func (w *walker) value(i, start int, m *member, depth int) int {
	start = w.space(start)
	opener, end, escaped := w.peek(start), w.mark(i), false
	switch {
	case opener == '"':
		firstMark := end
		i, end = w.string(i, start)
		escaped = firstMark < end
	case opener != '{' && opener != '[':
		if m.slot == unwanted && w.atoms.atom(w.text[start:end]) == absent {
			return failed
		}
	case depth == maxDepth:
		return failed
	default:
		if opener == '{' {
			i = w.object(i, m, depth+1)
		} else {
			i = w.array(i, m, depth+1)
		}
		end = w.mark(i-1) + 1
		if i == failed || !w.blank(end, w.mark(i)) {
			return failed
		}
	}
	if m.slot == unwanted {
		return i
	}
	s := &w.strips[m.slot]
	if !s.add(w.at, start, end, opener) {
		return failed
	}
	if escaped {
		s.escaped |= 1 << (w.at & (format.BatchRows - 1))
	}
	return i
}

// string also passes any white space after it, and returns the offset after its closing quote.
func (w *walker) string(i, start int) (next, end int) {
	if w.peek(start) != '"' {
		return failed, 0
	}
	// A quote that is the first, or is the end of an escape, closes nothing.
	for plain := start + 1; ; i++ {
		end = w.mark(i)
		if end > plain && w.text[end-1] == '"' {
			break
		}
		_, size := escapeAt(w.text[end:])
		if size == 0 {
			return failed, 0
		}
		plain = end + size
	}
	if !isSpace(w.peek(end)) {
		return i, end
	}
	if !w.blank(end, w.mark(i+1)) {
		return failed, 0
	}
	return i + 1, end
}
