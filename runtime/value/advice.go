package value

import (
	"slices"
	"strings"
	"unicode"
)

// A wording says what is wrong with a value, and what to do. The remedy differs between a field, which has options,
// and an expression, which has functions.
type wording struct{ onField, inExpression string }

func advise(fact, onField, inExpression string) wording {
	return wording{fact + "; " + onField, fact + "; " + inExpression}
}

// declare is advice to set an option, which a select's convert has as well as a field.
func declare(fact, option string) wording {
	return advise(fact, option, option+", in a select's convert")
}

func either(fact, remedy string) wording { return advise(fact, remedy, remedy) }

func nullable(fact string) wording {
	return advise(fact, "to read it as a null, list it in null_if", "to make it a null, use null_if")
}

func countOf(unit, function string) wording {
	return advise("is a plain number",
		"if it counts "+unit+" since 1970, declare the field as an int, and compute "+function+" of it",
		"if it counts "+unit+" since 1970, compute "+function+" of it as an int")
}

const (
	extraDigits  = "set extra_digits to round or truncate"
	repeatedHour = "happens twice in this time zone, as the clocks go back"
)

// remedies holds the faults whose remedy is the same for any text.
var remedies = map[Fault]wording{
	AmbiguousMark: declare("could have a decimal or a thousands mark", declareDecimal),
	AmbiguousDate: either("could be day or month first", "declare format, such as dd/MM/yyyy"),
	AmbiguousYear: advise("has no four-digit year",
		"declare format, such as dd/MM/yy, and first_year unless the years are 1969 to 2068",
		"declare format, such as dd/MM/yy, and first_year in a select's convert unless the years are 1969 to 2068"),
	AmbiguousTime: advise(repeatedHour,
		"set repeated_hour to earlier or later",
		"convert it from text in a select, with repeated_hour set to earlier or later"),
	SkippedTime:     either(faults[SkippedTime].problem, "if it is a time of another zone, such as UTC, set timezone"),
	TooManyDecimals: declare(faults[TooManyDecimals].problem, "give the type more, or "+extraDigits),
	FinerThanMicros: declare(faults[FinerThanMicros].problem, extraDigits),
}

// These are for the shapes of text that real files have.
var (
	noValue     = nullable("stands for no value")
	notFinite   = nullable("is no finite value")
	zeroDate    = nullable("stands for no date")
	unixSeconds = countOf("seconds", "from_unix_seconds")
	unixMillis  = countOf("milliseconds", "from_unix_millis")
	dotNetDate  = either("counts milliseconds since 1970, as .NET writes them",
		"take it as a string x, and compute from_unix_millis(int(regex_extract(x, `-?\\d+`, 0)))")
	serialDay  = either("is a plain number", "if it counts days as a spreadsheet does, give its cell a date format")
	totalLabel = advise("is the label of a total",
		"to drop the last line of a CSV file or a sheet, set footer: 1", "filter its row out")
	runTogether = either("has no separators", "declare format, such as yyyyMMddHHmmss or ddMMyyyy")
	foreignName = declare("is not a date in the declared language and format",
		"if it names a month in another language, set locale")
)

// OnField is [Fault.Problem] for the text of a field, with a remedy that a field has.
func (f Fault) OnField(text string) string { return f.wording(text).onField }

// InExpression is [Fault.Problem] for the operands of an expression, with a remedy that works there.
func (f Fault) InExpression(text string) string { return f.wording(text).inExpression }

// Advice is [Fault.OnField] as the end of a message that has named the type. It is empty if there is no remedy.
func (f Fault) Advice(text string) string {
	if problem := f.OnField(text); strings.Contains(problem, "; ") {
		return ": it " + problem
	}
	return ""
}

func (f Fault) wording(text string) wording {
	if w, found := remedies[f]; found {
		return w
	}
	var w wording
	text = Trim(text)
	among := func(words []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(text, word) })
	}
	number := f == NotInt || f == NotFloat || f == NotDecimal
	date := f == NotDate || f == NotTimestamp || f == NoSuchDate || f == OutOfCalendar || f == WrongFormat
	switch {
	case !number && !date && f != NotBool:
	case among(placeholders):
		w = noValue
	case among(totals):
		w = totalLabel
	case number:
		w = numberWording(text)
	case date:
		w = dateWording(f, text)
	}
	if w.onField == "" {
		return wording{f.Problem(), f.Problem()}
	}
	return w
}

var (
	placeholders = []string{
		"N/A", "NA", "NULL", "None", "NaT", `\N`, "-", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?",
	}
	totals = []string{"Total", "Totals", "Total:", "Grand total", "Sum", "Summe", "Gesamt", "Totaal", "Totale"}
)

func dateWording(f Fault, text string) wording {
	malformed := f == NotDate || f == NotTimestamp
	digits := countDigits(text)
	switch whole := digits == len(text) || text[digits] == '.' && allDigits(text[digits+1:]); {
	case strings.Count(text, "0") >= len("yyMMdd") && strings.Trim(text, "0-/.: TZ") == "":
		return zeroDate
	case isEndless(strings.TrimPrefix(text, "-")):
		return notFinite
	case malformed && whole && (digits == 9 || digits == 10):
		return unixSeconds
	case strings.HasPrefix(text, "/Date("):
		return dotNetDate
	case malformed && whole && digits == 5:
		return serialDay
	case malformed && whole && digits == 13:
		return unixMillis
	case malformed && digits == len(text) && (digits == 6 || digits == 8 || digits == 12 || digits == 14):
		return runTogether
	case (malformed || f == WrongFormat) && namesForeignMonth(text):
		return foreignName
	}
	return wording{}
}

// namesForeignMonth reports whether a text has digits and a word, but no English month, and no more digits than a
// date and time would have without the month.
func namesForeignMonth(text string) bool {
	date, _, _ := strings.Cut(text, ":")
	isGap := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	var words, numbers int
	for rest := date; rest != ""; {
		r := reading{rest: strings.TrimLeftFunc(rest, isGap)}
		if r.rest == "" {
			break
		}
		if rest = strings.TrimLeftFunc(r.rest, unicode.IsDigit); rest != r.rest {
			numbers++
			continue
		}
		rest = strings.TrimLeftFunc(r.rest, unicode.IsLetter)
		if r.rest = r.rest[:len(r.rest)-len(rest)]; len(r.rest) >= shortestName {
			words++
		}
		if r.anyName(partMonth, &englishMonths) && r.rest == "" {
			return false
		}
	}
	hour := int(bit(date != text))
	return words > 0 && numbers-hour >= 1 && numbers-hour <= 2
}
