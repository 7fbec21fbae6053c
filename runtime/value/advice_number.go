package value

import (
	"slices"
	"strings"
	"unicode"
)

var (
	otherMarks  = either("does not have the marks of a number where they belong", "check decimal and grouping")
	otherDigits = either("has digits other than 0 to 9", "have the file written with those")
)

// numberWording knows the shapes that numbers have in real files.
func numberWording(text string) wording {
	unsigned, _ := cutSign(text)
	start, end := strings.IndexAny(unsigned, "0123456789"), strings.LastIndexAny(unsigned, "0123456789")+1
	switch {
	case isEndless(unsigned):
		return notFinite
	case start < 0 && strings.ContainsFunc(text, unicode.IsDigit):
		return otherDigits
	case start < 0 || strings.TrimFunc(unsigned[start:end], inNumber) != "":
		return wording{}
	}
	isCurrency := func(c rune) bool { return unicode.Is(unicode.Sc, c) || unicode.IsSpace(c) }
	switch before, number, after := unsigned[:start], unsigned[start:end], unsigned[end:]; {
	case strings.TrimFunc(before+after, inNumber) == "":
		return otherMarks
	case before == "" && Trim(after) == "-":
		return formatFor("ends in its sign", number, "N;N"+after)
	case before == "(" && after == ")":
		return formatFor("is in parentheses", number, "N;(N)")
	case before == "" && Trim(after) == "%":
		return formatFor("is a percentage", number, "N"+after)
	case strings.TrimFunc(before+after, isCurrency) == "":
		return formatFor("has a currency", number, before+"N"+after)
	}
	return wording{}
}

func inNumber(c rune) bool {
	return '0' <= c && c <= '9' || strings.ContainsRune(".,'’", c) || unicode.IsSpace(c)
}

func isEndless(unsigned string) bool {
	return slices.ContainsFunc([]string{"NaN", "Inf", "Infinity"}, func(word string) bool {
		return strings.EqualFold(unsigned, word)
	})
}

// formatFor advises the options that read a number within a frame, where N stands for it.
func formatFor(fact, number, frame string) wording {
	x, fault := (&Notation{DoubtPoint: true}).scan(number, true, NotDecimal)
	digits, marks := "#,##0."+strings.Repeat("#", max(len(x.fraction), 2)), ""
	switch grouping := strings.TrimLeft(x.whole, "0123456789"); {
	case fault == AmbiguousMark:
		digits, marks = "#,##0.###", `, and decimal as "." or ","`
	case fault != OK:
		return wording{}
	case grouping == "" && len(x.whole) > 3:
		digits = strings.TrimPrefix(digits, "#,##")
	case grouping != "" && grouping[0] != '.' && grouping[0] != ',':
		marks = `, grouping: "` + string([]rune(grouping)[0]) + `"`
	}
	if fault == OK && NumberConvention(number) == DecimalComma {
		marks += `, decimal: ","`
	}
	return declare(fact, `declare format: "`+strings.ReplaceAll(frame, "N", digits)+`"`+marks)
}
