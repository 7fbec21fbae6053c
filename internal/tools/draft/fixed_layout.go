package draft

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/internal/lists"
)

// positions is a record with an element for each position.
type positions []rune

// moreOfIt stands for a byte of a character after its first.
const moreOfIt = -1

func byBytes(record string) (row positions) {
	for _, r := range record {
		row = append(append(row, r), slices.Repeat(positions{moreOfIt}, utf8.RuneLen(r)-1)...)
	}
	return row
}

func (row positions) at(i int) rune {
	if i < 0 || i >= len(row) {
		return ' '
	}
	return row[i]
}

func (row positions) text(start, end int) string {
	return string(lists.Filter(row[min(start, len(row)):min(end, len(row))], func(r rune) bool {
		return r != moreOfIt
	}))
}

func shapeOf(r rune) rune {
	switch {
	case unicode.IsDigit(r):
		return '0'
	case r == moreOfIt || unicode.IsLetter(r):
		return 'a'
	}
	return r
}

// likeness returns the share of the positions at which a record has the same class of character as the one above it.
func likeness(rows []positions) float64 {
	alike, all := 0, 1
	for i := 1; i < len(rows); i++ {
		for at := range max(len(rows[i]), len(rows[i-1])) {
			if all++; shapeOf(rows[i].at(at)) == shapeOf(rows[i-1].at(at)) && at < min(len(rows[i]), len(rows[i-1])) {
				alike++
			}
		}
	}
	return float64(alike) / float64(all)
}

// periodOf returns the length of the records that a text without line ends seems to be made of, or 0.
func periodOf(text []rune) (period int) {
	const shortest, longest, examined, fewest, margin = 10, 5000, 200, 3, 0.04
	rowsOf := func(length int) (rows []positions) {
		for row := range slices.Chunk(positions(text[:min(len(text), examined*length)]), length) {
			rows = append(rows, row)
		}
		return rows
	}
	best := 0.65
	for length := shortest; length <= min(longest, len(text)/fewest); length++ {
		if len(text)%length != 0 {
			continue
		}
		// Any multiple of the period does about as well, and a text of blanks does well at any length.
		if score := likeness(rowsOf(length)); score > best && score > likeness(rowsOf(length+1))+margin {
			period, best = length, score+margin
		}
	}
	return period
}

var typeCode = regexp.MustCompile(`^[A-Z0-9]+$`)

// typesOf returns the codes that start some records, the commonest first, if they seem to tell their layouts apart.
func typesOf(records []string) (types []string) {
	const mostTypes, widest = 12, 3
	for width := 1; width <= widest && len(records) > 2; width++ {
		counts := map[string]int{}
		for _, record := range records {
			counts[record[:min(width, len(record))]]++
		}
		found := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
			return cmp.Or(counts[b]-counts[a], strings.Index(records[1], b)-strings.Index(records[1], a),
				cmp.Compare(a, b))
		})
		all := strings.Join(found, "")
		switch {
		case !typeCode.MatchString(all) || len(all) != width*len(found) || len(found) > mostTypes:
			return types
		case types != nil: // a longer code is only a word, such as HDR
			if len(found) > len(types) || strings.ContainsAny(all, "0123456789") {
				return types
			}
			types = found
		case len(found) > 1 && hasEnvelope(records, found[0]):
			types = found
		}
	}
	return types
}

// hasEnvelope reports whether the first or the last of some records is unlike those that start with the commonest code.
func hasEnvelope(records []string, commonest string) bool {
	const shortest, margin = 8, 0.1
	var body []positions
	for _, record := range records {
		if strings.HasPrefix(record, commonest) {
			body = append(body, positions(record))
		}
	}
	if len(body[0]) < shortest || len(body) < 2 && len(records) > 3 {
		return false
	}
	first, last := records[0], records[len(records)-1]
	if strings.HasPrefix(first, "H") && strings.HasPrefix(last, "T") && commonest[0] == 'D' {
		return true
	}
	isUnlike := func(record string) bool {
		return !strings.HasPrefix(record, commonest) && strings.ContainsAny(record[1:], "0123456789") &&
			likeness([]positions{positions(record), body[0]}) < likeness(body)-margin
	}
	return 3*len(body) >= len(records) && likeness(body) > 0.6 && (isUnlike(first) || isUnlike(last)) &&
		strings.ContainsAny(first, "0123456789")
}

// slot is the positions of a field, from 0.
type slot struct {
	start, end   int
	label, doubt string
	// onRight says that it holds numbers which grow to the left.
	onRight bool
}

func (s *slot) cells(rows []positions) []string {
	return lists.Map(rows, func(row positions) string { return row.text(s.start, s.end) })
}

// share returns how many of some records have one of some characters at a position.
func share(rows []positions, at int, characters string) float64 {
	count := 0
	for _, row := range rows {
		if strings.ContainsRune(characters, row.at(at)) {
			count++
		}
	}
	return float64(count) / float64(len(rows))
}

// stretches returns the runs of positions, from one on, at which some record is not blank.
func stretches(rows []positions, from int) (found []slot) {
	longest := len(slices.MaxFunc(rows, func(a, b positions) int { return len(a) - len(b) }))
	for at := from; at < longest; at++ {
		switch last := len(found) - 1; {
		case share(rows, at, " ") > 0.99 && (last < 0 || found[last].end < at || share(rows, at, " ") == 1):
		case last >= 0 && found[last].end == at:
			found[last].end++
		default:
			found = append(found, slot{start: at, end: at + 1})
		}
	}
	return found
}

// areEven reports whether some records all have one length.
func areEven(rows []positions) bool {
	return !slices.ContainsFunc(rows, func(row positions) bool { return len(row) != len(rows[0]) })
}

// linesUp reports whether some records have columns: blanks part them, or all are as long.
func linesUp(records []string) bool {
	for _, measure := range []func(string) positions{func(r string) positions { return positions(r) }, byBytes} {
		rows := lists.Map(records, measure)
		if len(stretches(rows, 0)) > 1 || areEven(rows) {
			return true
		}
	}
	return false
}

// findSlots guesses the fields of some records. They leave out no position from one on.
func findSlots(rows []positions, heading []string, from int) []slot {
	var names, dashes positions
	for _, line := range heading {
		if ruleLine.MatchString(line) {
			dashes = positions(strings.ReplaceAll(line, "+", " "))
		} else if isFilled(line) {
			names, dashes = positions(line), nil
		}
	}
	var slots []slot
	switch {
	case len(strings.Fields(string(dashes))) > 1:
		slots = underHeading(dashes, rows)
	case names != nil:
		slots = underHeading(names, rows)
	default:
		for _, s := range joinWords(stretches(rows, from), rows) {
			slots = append(slots, splitPacked(s, rows)...)
		}
	}
	if slots == nil {
		slots = []slot{{start: from, end: from + 1}}
	}
	for i := range slots {
		slots[i].label = strings.TrimSpace(names.text(slots[i].start, slots[i].end))
	}
	shareBlanks(slots, rows, from)
	return slots
}

// underHeading returns a slot for each name of a heading. A stretch that has none, or only the rest of one, belongs to
// the slot before it.
func underHeading(names positions, rows []positions) (slots []slot) {
	for _, s := range stretches(append(slices.Repeat([]positions{names}, len(rows)), rows...), 0) {
		last := len(slots) - 1
		isRest := last >= 0 && s.start == slots[last].end+1 && names.at(s.start-2) != ' ' &&
			!slices.ContainsFunc(s.cells(rows), isFilled)
		if last >= 0 && (isRest || !isFilled(names.text(s.start, s.end))) {
			slots[last].end = s.end
		} else {
			slots = append(slots, s)
		}
	}
	return slots
}

// joinWords joins the stretches that one blank parts, where that is only by chance between the words of a text.
func joinWords(found []slot, rows []positions) (slots []slot) {
	for _, s := range found {
		last := len(slots) - 1
		if last >= 0 && s.start == slots[last].end+1 && share(rows, s.start, digitSet+"+-") == 0 &&
			share(rows, s.start-2, digitSet) == 0 && (share(rows, s.start, " ") > 0 || len(rows) < 4) {
			slots[last].end = s.end
		} else {
			slots = append(slots, s)
		}
	}
	return slots
}

const digitSet = "0123456789"

// splitPacked cuts a stretch where digits meet text, where a text has been padded, and where a number starts anew.
func splitPacked(s slot, rows []positions) (slots []slot) {
	const shortestNumber, dateSize, guess = 3, len("20060102"), "no blank parts it from the field above"
	isDigit := func(at int) bool { return at >= s.start && at < s.end && share(rows, at, digitSet) == 1 }
	isNumeric := func(at int) bool {
		return at >= s.start && at < s.end && share(rows, at, digitSet+" .,:/+-") == 1 && share(rows, at, " ") < 1
	}
	numericRun := func(at, step int) (n int) {
		for ; isNumeric(at + n*step); n++ {
		}
		return n
	}
	isSign := func(at int) bool {
		return isDigit(at-1) && (share(rows, at, "{}") > 0 && share(rows, at, "{}ABCDEFGHIJKLMNOPQR") == 1 ||
			share(rows, at, "+- ") == 1 && share(rows, at, "+-") > 0 && (share(rows, at, "-") < 1 || !isDigit(at+1)))
	}
	isDate := func(at int) bool {
		return !slices.ContainsFunc(rows, func(row positions) bool {
			return !compactDate.MatchString(row.text(at, at+dateSize))
		})
	}
	last := slot{start: s.start}
	for at := s.start + 1; at < s.end; at++ {
		var cuts bool
		switch size := at - last.start; {
		case size == dateSize && isDate(last.start), isSign(at - 1):
			cuts = true
		case isSign(at), size < dateSize && isDate(last.start):
		case isNumeric(at) != isNumeric(at-1):
			cuts = numericRun(at, 1)+numericRun(at-1, -1) >= shortestNumber
		case share(rows, at, " ") == 0 && share(rows, at-1, " ") > 0:
			isPadded := func(row positions) bool { return row.at(at-1) == ' ' && row.at(at-2) == ' ' }
			cuts = slices.ContainsFunc(rows, isPadded) && !isNumeric(at-1)
		case isDigit(at - 1):
			cuts = size >= shortestNumber && isDate(at) || share(rows, at, " ") > 0.5 && isNumeric(at) ||
				len(rows) > shortestNumber && share(rows, at-1, "0") < 0.5 &&
					share(rows, at, "0")+share(rows, at+1, "0") == 2
		}
		if cuts {
			last.end = at
			slots, last = append(slots, last), slot{start: at, doubt: guess}
		}
	}
	last.end = s.end
	return append(slots, last)
}

// shareBlanks gives each gap to the field that would grow into it. A number on the right goes first, since it would
// lose digits in silence, where a text that runs into it makes a row error.
func shareBlanks(slots []slot, rows []positions, from int) {
	const roomToGrow = 100
	for i := range slots {
		s := &slots[i]
		cells := lists.Filter(s.cells(rows), isFilled)
		onRight := len(cells) > 0 && !slices.ContainsFunc(cells, func(cell string) bool {
			return !growsLeft(cell, s.end-s.start)
		})
		switch s.onRight = onRight; {
		case i == 0:
			s.start = from
		case onRight, slices.ContainsFunc(rows, func(row positions) bool { return len(row) == slots[i-1].end }) &&
			slots[i-1].onRight:
			s.start = slots[i-1].end
		default:
			slots[i-1].end = s.start
		}
		longest := len(slices.MaxFunc(rows, func(a, b positions) int { return len(a) - len(b) }))
		if i < len(slots)-1 || onRight {
			continue
		}
		if s.end = max(longest, s.end); !areEven(rows) {
			s.end, s.doubt = s.end+roomToGrow, "the lines differ in length, so its width leaves room for longer values"
		}
	}
}

var shortNumber = regexp.MustCompile(`^ *[-+(]?(0|[1-9][\d,.']*|0[.,]\d+)[-+)]?$`)

// growsLeft reports whether a cell is a number that ends with its slot, and is not padded with zeros.
func growsLeft(cell string, width int) bool {
	return len(cell) == width && shortNumber.MatchString(cell) && !compactDate.MatchString(cell)
}
