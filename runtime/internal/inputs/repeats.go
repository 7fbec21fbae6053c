package inputs

import (
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// Verdict is what a record below the header is.
type Verdict uint8

// The verdicts. Those with a problem end the input.
const (
	IsRow Verdict = iota
	IsSkipped
	IsOtherHeader
	IsDoubtful
	IsBelowFooter
)

// Problem returns the reason, if any, for which the input ends at such a record.
func (v Verdict) Problem() string {
	switch v {
	case IsOtherHeader:
		return "the header comes again here, with other columns or in another order; " +
			"give each export a file of its own or, if this line is a row, set repeated_header: keep"
	case IsDoubtful:
		return "this line may be a row, or the top of the table again; set repeated_header to keep or to skip"
	case IsBelowFooter:
		return "the header comes again here, so a footer may be among the rows above; " +
			"give each export a file of its own or, if only the last has a footer, set repeated_header: skip"
	default:
		return ""
	}
}

// Header tells rows from the top of a table when that comes again, as it does where exports have been joined.
type Header struct {
	binding Binding
	// Names holds the header's names, folded, without the empty ones at its end.
	Names []string
	// lone says that there is only one name, and likeRow that a row could well read the same as the header.
	lone, likeRow bool
	// footed says that each of the exports may have left its footer above the next header.
	footed bool
	// trusted says that the definition has settled every doubt, with repeated_header: skip.
	trusted bool
}

// NewHeader takes the row that was found to be the header.
func NewHeader(b Binding, policy spec.Repeats, footed bool) *Header {
	h := &Header{binding: b, footed: footed, trusted: policy == spec.SkipRepeats}
	distinct := map[string]bool{}
	for _, name := range WithoutEmptyEnd(b.names) {
		h.Names = append(h.Names, Fold(name))
		distinct[Fold(name)] = true
	}
	delete(distinct, "")
	h.lone = len(distinct) == 1

	lettered := strings.ContainsFunc(strings.Join(h.Names, ""), unicode.IsLetter)
	h.likeRow = !lettered || len(h.Names) == 1 && b.fields[0].Type.Kind == spec.String
	return h
}

// WithoutEmptyEnd drops the empty cells from the end of a record.
func WithoutEmptyEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// Matches reports whether a record has the header's names in their places, however it spells them.
func (h *Header) Matches(cells []string) bool {
	return slices.EqualFunc(WithoutEmptyEnd(cells), h.Names, func(cell, name string) bool { return Fold(cell) == name })
}

// Again returns the verdict on a record that is known to be the header again.
func (h *Header) Again() Verdict {
	if h.footed && !h.trusted {
		return IsBelowFooter
	}
	return IsSkipped
}

// Judge returns the verdict on a record. Exact says that it is spelled just as the header is.
func (h *Header) Judge(cells []string, exact bool) Verdict {
	doubtful := h.likeRow && !h.trusted
	switch {
	case doubtful && exact:
		return IsDoubtful
	case doubtful:
		return IsRow
	case h.Matches(cells):
		return h.Again()
	case !h.lone && h.resembles(cells):
		return IsOtherHeader
	}
	return IsRow
}

// JudgeCopy returns the verdict on any later copy of a title, or of a line that was passed over below the header.
// An opening balance above the header can equal a row, so a line that the fields might read is not skipped unasked.
func (h *Header) JudgeCopy(cells []string) Verdict {
	isWord := func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
	if h.trusted || !strings.ContainsFunc(strings.Join(cells, ""), isWord) {
		return IsSkipped
	}
	for i, column := range h.binding.Columns {
		if column != Absent && column < len(cells) && !mightRead(h.binding.fields[i], cells[column]) {
			return IsSkipped
		}
	}
	return IsDoubtful
}

// IsLabel reports whether the first cell of a title is one such as "Balance:". A later line that starts with it counts
// as a copy of the title, since each export has its own value there.
func (h *Header) IsLabel(cell string) bool {
	return len(cell) > 1 && strings.HasSuffix(cell, ":") && !slices.Contains(h.Names, Fold(cell))
}

// mightRead errs only towards yes.
func mightRead(field spec.Field, text string) bool {
	anyText := field.Type.Kind == spec.String || field.Type.Kind == spec.Bool || field.Type.Kind == spec.Bytes
	return anyText || text == "" || strings.ContainsAny(text, "0123456789") || slices.Contains(field.NullIf, text)
}

// resembles reports whether a record has too many of the header's names to be a row.
func (h *Header) resembles(cells []string) bool {
	again := Bind(h.binding.fields, cells)
	if !again.IsHeader() {
		return h.sharesMostNames(cells)
	}
	// One name may well be a value, so a second must bear it out.
	others := h.binding.Others()
	isOther := func(name string) bool { return slices.Contains(others, name) }
	return again.Found > 1 || slices.ContainsFunc(again.Others(), isOther)
}

// sharesMostNames reports whether a record has so many of the header's names that it cannot be by chance.
func (h *Header) sharesMostNames(cells []string) bool {
	const pastChance = 3
	unmet := map[string]bool{}
	for _, name := range h.Names {
		unmet[name] = true
	}
	delete(unmet, "")
	all := len(unmet)
	for _, cell := range cells {
		delete(unmet, Fold(cell))
	}
	return all-len(unmet) >= pastChance && 2*len(unmet) < all
}
