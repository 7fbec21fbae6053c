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
// So one that is a value becomes a bound parameter, and one that is part of a name or of the SQL is fixed at its default.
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
	if sql = strings.Join(lines, "\n"); !hasVariables {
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
