package project

import (
	"regexp"
	"strings"

	"github.com/sluice-etl/sluice/internal/hop/tree"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// sqlVariable matches a variable with what stands around it: a whole text constant, or a comparison before it.
var sqlVariable = regexp.MustCompile(`(?i)'[^']*'|((?:[=<>]|\b(?:limit|offset|between|and))\s*)?\$\{[^}]+\}[\w.]?`)

// Query returns SQL that stands in the element or in a file. Hop pastes variables into it, and Sluice sends them apart.
// So one that is a value becomes a bound parameter, and any other is fixed at its default.
func (e *Element) Query(sql, file string, hasVariables bool) string {
	if file != "" {
		path, _ := e.Scope.Path(file)
		text, err := tree.Load(path)
		if err != nil {
			e.Fail(tree.Errorf(e.Place(), "%v", err))
		}
		e.Differsf("the SQL of %s is copied in", file)
		sql = string(text)
	}
	lines := strings.Split(strings.TrimSpace(sql), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t\r")
	}
	sql = strings.Join(lines, "\n")
	if !hasVariables {
		return spec.Escape(sql)
	}
	return sqlVariable.ReplaceAllStringFunc(sql, func(part string) string {
		inner := strings.Trim(part, "'")
		switch isConstant := inner != part; {
		case isConstant && variable.FindString(inner) == inner && inner != "":
			return e.Template(inner)
		case isConstant || strings.HasPrefix(part, "${") || !strings.HasSuffix(part, "}") || e.standsForSQL(part):
			return e.Setting(part)
		}
		return e.Template(part)
	})
}

// sqlNumber matches the only text that means the same whether it is pasted in without quotes or bound.
var sqlNumber = regexp.MustCompile(`^[-+0-9.\s]*$`)

// standsForSQL reports whether the default of a variable without quotes is a piece of SQL, such as a condition.
func (e *Element) standsForSQL(part string) bool {
	value, known := expand(variable.FindString(part), e.Scope.Default)
	return known && !sqlNumber.MatchString(value)
}

// posixClasses are Java's names for the classes that RE2 names otherwise.
var posixClasses = regexp.MustCompile(`\\\\|\\\[|\\\]|\[|\]|` +
	`\\p\{(Alpha|Alnum|Digit|Lower|Upper|Punct|Space|Blank|Cntrl|Graph|Print|XDigit|ASCII)\}|\\u[0-9A-Fa-f]{4}`)

// Pattern returns one of Java's regular expressions in RE2's syntax, and refuses one that RE2 cannot express.
func (e *Element) Pattern(java string) string {
	inClass := false
	pattern := posixClasses.ReplaceAllStringFunc(java, func(part string) string {
		name, isPOSIX := strings.CutPrefix(strings.TrimSuffix(part, "}"), `\p{`)
		switch {
		case part == "[" && inClass:
			e.Refusef("the pattern %s nests character classes, which RE2 does not", java)
		case part == "[" || part == "]":
			inClass = part == "["
		case isPOSIX && inClass:
			return "[:" + strings.ToLower(name) + ":]"
		case isPOSIX:
			return "[[:" + strings.ToLower(name) + ":]]"
		case strings.HasPrefix(part, `\u`):
			return `\x{` + part[2:] + "}"
		}
		return part
	})
	if _, err := regexp.Compile(pattern); err != nil {
		e.Refusef("the pattern %s is beyond RE2, which has no look-around or back-references: %v", java, err)
	}
	return pattern
}
