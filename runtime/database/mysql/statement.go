package mysql

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/value"
)

// statement is what the words of some SQL tell about the times in it.
type statement struct {
	tokens []token
	zone   *value.Zone
	// columns holds the columns of time of the tables that it names, in lower case. A name may be of both kinds.
	columns    map[string]timeKind
	anyInstant bool
	// routines holds the stored ones that it calls, in lower case.
	routines map[string]bool
	// stored holds the stored SQL that it may run, by kind and name, and whether the account cannot see it whole.
	stored map[string]bool
	// unseen, if not empty, names some that the account cannot see, and that may deal with a TIMESTAMP. hiddenTrigger
	// names a trigger that it cannot see, whatever that deals with.
	unseen, hiddenTrigger string
	// fillsWallClock says that it inserts into a table with a DATE or a DATETIME, to which a TIMESTAMP may go.
	fillsWallClock bool
}

type timeKind int

const (
	instant timeKind = 1 << iota
	wallClock
)

type token struct {
	kind tokenKind
	text string
}

type tokenKind int

const (
	symbol tokenKind = iota
	word
	literal
)

var (
	tokenPattern = regexp.MustCompile(`(?s)(/\*.*?\*/|(?:--\s|#)[^\n]*)|'((?:[^'\\]|\\.|'')*)'|` +
		"`((?:[^`]|``)*)`" + `|"((?:[^"\\]|\\.)*)"|([\pL_$][\pL\pN_$]*)|[<>=!]+|\S`)
	startsAsDate = regexp.MustCompile(`^\d{4}-\d\d?-\d`)
	nowWord      = regexp.MustCompile(
		`(?i)^(now|sysdate|cur(date|time)|current_(date|time|timestamp)|localtime(stamp)?)$`)
	// calendarWord names the functions that see a TIMESTAMP as a time of the session's zone.
	calendarWord = regexp.MustCompile(`(?i)^(date(diff|_add|_sub|_format)?|(add|sub)(date|time)|day(name|of\w+)?|` +
		`week(day|ofyear)?|year(week)?|month(name)?|quarter|hour|minute|` +
		`time(stamp|stampadd|_format|_to_sec)?|extract|` +
		`last_day|to_(days|seconds|char)|cast|convert(_tz)?|concat(_ws)?|group_concat|json_\w+|left|substr(ing)?)$`)
	// choiceWord names those that give a DATETIME if any of their choices is no TIMESTAMP.
	choiceWord = regexp.MustCompile(`(?i)^(coalesce|ifnull|if|greatest|least)$`)
)

// tokenize leaves out comments. It moves the qualifiers of names to the end, so that a column is one word.
func tokenize(sql string) []token {
	var tokens, qualifiers []token
	for _, m := range tokenPattern.FindAllStringSubmatch(sql, -1) {
		name := m[3] + m[4] + m[5]
		switch last := len(tokens) - 1; {
		case m[1] != "":
		case m[0][0] == '\'' || startsAsDate.MatchString(m[4]):
			tokens = append(tokens, token{literal, m[2] + m[4]})
		case name != "":
			tokens = append(tokens, token{word, strings.ReplaceAll(name, "``", "`")})
		case m[0] == "." && last >= 0 && tokens[last].kind == word:
			tokens, qualifiers = tokens[:last], append(qualifiers, tokens[last], token{symbol, ";"})
		default:
			tokens = append(tokens, token{symbol, m[0]})
		}
	}
	return slices.Concat(tokens, []token{{symbol, ";"}}, qualifiers)
}

func (st *statement) at(i int) token {
	if i < 0 || i >= len(st.tokens) {
		return token{}
	}
	return st.tokens[i]
}

// is reports whether there is a word or a symbol at an index, and it is one of some texts.
func (st *statement) is(i int, texts ...string) bool {
	t := st.at(i)
	return t.kind != literal && slices.ContainsFunc(texts, func(s string) bool { return strings.EqualFold(t.text, s) })
}

// reads reports whether a statement stores no value.
func (st *statement) reads() bool { return st.is(0, "select", "with", "(", "delete") }

// touchesRows is false of a statement that only defines or removes something.
func (st *statement) touchesRows() bool {
	if st.is(0, "create", "alter") {
		return st.is(1, "table", "index") || st.is(2, "table", "index") || st.is(3, "table")
	}
	return !st.is(0, "drop", "truncate", "rename", "grant", "revoke", "analyze")
}

func (st *statement) calls(routine string) bool {
	for i := range st.tokens {
		if st.is(i, routine) && (st.is(i+1, "(") || st.is(i-1, "call")) {
			return true
		}
	}
	return false
}

func (st *statement) insertsInto(table string) bool {
	for i := range st.tokens {
		if st.is(i, table) && st.is(i-1, "into", "insert", "replace") {
			return true
		}
	}
	return false
}

// words returns each of a statement's words once.
func (st *statement) words() (words []string) {
	for _, t := range st.tokens {
		if t.kind == word {
			words = append(words, t.text)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func (st *statement) compares(i int) bool {
	return st.at(i).kind == symbol && strings.ContainsAny(st.at(i).text, "<>=")
}

// kindAt returns the kind of the column that a token names, or 0.
func (st *statement) kindAt(i int) timeKind {
	if st.at(i).kind != word || st.is(i+1, "(") {
		return 0
	}
	return st.columns[strings.ToLower(st.at(i).text)]
}

// comparedWith returns the kind of the column with which a token is compared, or 0.
func (st *statement) comparedWith(i int) timeKind {
	switch {
	case st.is(i-1, "+", "-") || st.is(i+1, "+", "-"):
		return 0
	case st.compares(i-1) || st.is(i-1, "between"):
		return st.kindAt(i - 2)
	case st.is(i-1, "and") && st.is(i-3, "between"):
		return st.kindAt(i - 4)
	case st.compares(i + 1):
		return st.kindAt(i + 2)
	}
	return 0
}

// times finds the instants that a statement deals with. An argument that is compared with a TIMESTAMP can be sent at
// any offset, and is given by its place. The others are right only at their own.
func (st *statement) times(args []driver.Value) (compared map[int]int64, others []int64) {
	compared = map[int]int64{}
	reads := st.reads()
	if !reads { // it may set a default
		others = append(others, time.Now().UnixMicro())
	}
	// A query that names no TIMESTAMP only shows them.
	matters := !reads
	for i := range st.tokens {
		matters = matters || st.kindAt(i)&instant != 0
	}
	place := -1
	for i, t := range st.tokens {
		var v driver.Value
		switch {
		case t == token{symbol, "?"} && place+1 < len(args):
			place++
			v = args[place]
		case t.kind == literal:
			v = driver.Value{Kind: driver.String, Text: t.text}
		case t.kind == word && nowWord.MatchString(t.text):
			others = append(others, time.Now().UnixMicro())
		}
		switch when, ok := instantOf(v, st.zone); {
		case !ok || !matters || st.comparedWith(i) == wallClock:
		case t.kind == symbol && st.comparedWith(i) == instant:
			compared[place] = when
		default:
			others = append(others, when)
		}
	}
	return compared, others
}

// scope is what is known inside one bracket.
type scope struct {
	// calendar and choice say that the bracket, or one around it, belongs to such a function.
	calendar, choice bool
	// shown marks the list of a SELECT, or of VALUES.
	shown bool
}

// needsRules reports whether a statement makes times of the clock from the values of a TIMESTAMP, which is right only
// if each is seen at its own offset.
func (st *statement) needsRules() bool {
	if st.unseen != "" {
		return true
	}
	scopes := []scope{{}}
	for i := range st.tokens {
		here := &scopes[len(scopes)-1]
		switch {
		case st.is(i, "("):
			inner := *here
			if name := st.at(i - 1); name.kind == word && !st.is(i-2, "into", "on") { // else it is a table
				stored := st.routines[strings.ToLower(name.text)] // it may do anything with its arguments
				inner.calendar = inner.calendar || stored || calendarWord.MatchString(name.text)
				inner.choice = inner.choice || choiceWord.MatchString(name.text)
			}
			inner.shown = inner.shown || st.is(i-1, "values", "value") && !st.compares(i-2)
			scopes = append(scopes, inner)
		case st.is(i, ")") && len(scopes) > 1:
			scopes = scopes[:len(scopes)-1]
		case st.is(i, "select", "from", ";"):
			here.shown = st.is(i, "select")
		case st.kindAt(i)&instant == 0 || st.is(i+1, "is"):
		case here.calendar || st.comparedWith(i) == wallClock || st.is(i+1, "like"):
			return true
		case here.shown && !st.compares(i-1) && !st.compares(i+1):
			if st.fillsWallClock || here.choice || st.is(i-1, "then", "else") || st.is(i+1, "+", "-") {
				return true
			}
		}
	}
	return false
}
