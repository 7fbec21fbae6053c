package sqlite

import (
	"regexp"
	"slices"
	"strings"
)

// quotedOrComment finds the pieces of SQL in which any character may stand.
const quotedOrComment = `(?s)"(?:[^"]|"")*"|'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/|\[[^\]]*\]|` + "`(?:[^`]|``)*`"

var tokenPattern = regexp.MustCompile(quotedOrComment + `|\d+\.\d*|\.\d+|[\pL\pN_$]+|\S`)

// statement is some SQL, and its tokens.
type statement struct {
	sql string
	// tokens are in lower case. They leave out comments, the qualifiers of names, and the quotes around names.
	tokens []string
	// ends holds the offset in the SQL at which each token ends.
	ends []int
}

// split returns the statements of a script.
func split(script string) (statements []statement) {
	var st statement
	start := 0
	for _, span := range tokenPattern.FindAllStringIndex(script, -1) {
		token, last := strings.ToLower(script[span[0]:span[1]]), len(st.tokens)-1
		switch {
		case strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*"):
		case token == ";" && !st.insideTrigger():
			st.sql = script[start:span[0]]
			statements, st, start = append(statements, st), statement{}, span[1]
		case token == "." && last >= 0:
			st.tokens, st.ends = st.tokens[:last], st.ends[:last]
		default:
			st.tokens, st.ends = append(st.tokens, strings.Trim(token, "\"`[]")), append(st.ends, span[1]-start)
		}
	}
	st.sql = script[start:]
	return append(statements, st)
}

// insideTrigger reports whether the tokens so far are those of a trigger whose body has not ended.
func (st *statement) insideTrigger() bool {
	last := len(st.tokens) - 1
	return st.creates("trigger") && (!st.is(last-1, ";") || !st.is(last, "end"))
}

func (st *statement) creates(kind string) bool {
	return st.is(0, "create") && (st.is(1, kind) || st.is(1, "temp", "temporary") && st.is(2, kind))
}

// is reports whether there is a token at an index, and it is one of some texts.
func (st *statement) is(i int, texts ...string) bool {
	return i >= 0 && i < len(st.tokens) && slices.Contains(texts, st.tokens[i])
}

func (st *statement) isNumber(i int) bool { return strings.Trim(st.tokens[i], "0123456789") == "" }

// clause returns the word that starts the clause of a token, and whether the token is in brackets.
func (st *statement) clause(i int) (word string, nested bool) {
	depth := 0
	for i--; i >= 0; i-- {
		switch {
		case st.is(i, ")"):
			depth++
		case st.is(i, "("):
			nested = nested || depth == 0
			depth = max(depth-1, 0)
		case word == "" && depth == 0 && st.is(i, clauseWords...):
			word = st.tokens[i]
		}
	}
	return word, nested
}

// brackets returns the innermost pair around some tokens. Without one, both are outside the statement.
func (st *statement) brackets(first, last int) (opening, closing int) {
	return st.unmatched(first, -1, ")", "("), st.unmatched(last, +1, "(", ")")
}

// unmatched walks from a token in steps of 1 or -1, to the first exit for which it has passed no entry.
func (st *statement) unmatched(i, step int, entry, exit string) int {
	depth := 0
	for i += step; i >= 0 && i < len(st.tokens); i += step {
		switch {
		case st.is(i, entry):
			depth++
		case st.is(i, exit) && depth == 0:
			return i
		case st.is(i, exit):
			depth--
		}
	}
	return i
}

var clauseWords = []string{"select", "from", "where", "by", "having", "limit", "into", "values", "set", "returning"}

// standsAlone reports whether a token is a whole item of a list, as in SELECT or ORDER BY.
func (st *statement) standsAlone(i int) bool {
	return st.is(i-1, "select", "distinct", "returning", "by", ",") &&
		(i+1 == len(st.tokens) || st.is(i+1, ",", "as", "from", "asc", "desc", "order", "limit"))
}

var quotedPattern = regexp.MustCompile(quotedOrComment)

// strictNames puts names in backquotes. In double quotes, SQLite takes a mistyped name for a string. The setting
// against that would also break the existing views and triggers that rely on it.
func strictNames(sql string) string {
	return quotedPattern.ReplaceAllStringFunc(sql, func(part string) string {
		if part[0] != '"' {
			return part
		}
		return "`" + strings.NewReplacer(`""`, `"`, "`", "``").Replace(part[1:len(part)-1]) + "`"
	})
}
