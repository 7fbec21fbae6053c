package lower

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// Only the server understands a query. These find enough in it to tell a lower bound from any other.
var (
	boundName  = regexp.MustCompile(`\$\{[^}]*\}`)
	columnList = regexp.MustCompile(`(?is)^\s*select\b.*?\bfrom\b`)
	connective = regexp.MustCompile(`(?i)\b(and|or|where|on|having|when|then|select|join|union|(order|group)\s+by)\b`)
	comparison = regexp.MustCompile(`(?i)->>?|=>|<>|!=|[<>]=?|=|\b(between|in|like)\b`)
)

// ofQuery returns the influence on whether a query leaves out a row for good. No upper bound of the column by does,
// since the mark stays under it.
func (t *tracer) ofQuery(query, by string) influence {
	in := influence{}
	// Names are blanked, since ${from} is no keyword.
	text := boundName.ReplaceAllStringFunc(query, func(name string) string { return strings.Repeat("?", len(name)) })
	columnsEnd := len(columnList.FindString(text))
	namesBy := regexp.MustCompile(`(?i)(^|\W)` + regexp.QuoteMeta(by) + `(\W|$)`)
	for piece := range spec.Pieces(query) {
		if !piece.IsName {
			continue
		}
		names := influence{}
		t.addNames(names, "${"+piece.Text+"}")
		before, after := termAround(text, piece.Offset)
		moves := trendOfTerm(before, after)
		if namesBy.MatchString(before + after) {
			moves &^= falls
		}
		for name := range names {
			if !t.isTime(name) || moves != 0 && piece.Offset > columnsEnd {
				in[name] |= moves
			}
		}
	}
	return in
}

// termAround returns the text of a condition on each side of an offset. BETWEEN x AND is spelled <= there.
func termAround(text string, offset int) (before, after string) {
	terms := connective.Split(text[:offset], -1)
	before, after = terms[len(terms)-1], connective.Split(text[offset:], 2)[0]
	if n := len(terms); n > 1 {
		if subject, _, found := strings.Cut(strings.ToLower(terms[n-2]), "between"); found {
			before = subject + "<=" + before
		}
	}
	return before, after
}

// trendOfTerm says how the rows that a condition leaves out follow the value between its two parts.
func trendOfTerm(before, after string) trend {
	symbols := func(text string) []string {
		return slices.DeleteFunc(comparison.FindAllString(strings.ToLower(text), -1), func(symbol string) bool {
			return strings.HasPrefix(symbol, "->") || symbol == "=>"
		})
	}
	bound := func(symbol string) trend {
		switch symbol {
		case ">", ">=":
			return rises
		case "<", "<=":
			return falls
		}
		return rises | falls
	}
	left, right := symbols(before), symbols(after)
	switch {
	case len(left) > 0 && left[len(left)-1] == "between":
		return rises
	case len(left) > 0:
		return bound(left[len(left)-1])
	case len(right) > 0:
		return bound(right[0]).reversed()
	}
	return obscure
}
