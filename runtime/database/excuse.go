package database

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// A preflight does not blame a step for a table that an earlier action or step would make or change.

// missingTable finds how each database says that there is no such table.
var missingTable = regexp.MustCompile(`no such table|there is no table|\b(42P01|3F000|42S02)\b`)

// excuse returns a problem with a table's name or with a query, unless the run would find the tables changed: by an
// earlier action or, if ownSteps is set, by the pipeline itself.
func (c *Connection) excuse(what, text string, ownSteps bool, problem error) error {
	if problem == nil {
		return nil
	}
	missing := missingTable.MatchString(problem.Error())
	for _, w := range c.writers {
		if ownSteps && missing && w.options.Create && mentions(text, w.outline()) {
			return engine.Uncheckedf("%s, which depends on step %s", what, c.run.Step(w.step).Name)
		}
	}
	awaited := c.run.Preflight.Awaits(what, func(made engine.Product) bool {
		return made.AnyTable && missing || made.Database == c.address() &&
			(missing && made.Table != "" && mentions(text, made.Table) || sharesName(made.SQL, text))
	})
	if awaited == nil && c.driver.Local {
		awaited = inputs.AwaitsFile(c.run.Preflight, c.settings.URL, false)
	}
	if awaited != nil {
		return awaited
	}
	return problem
}

// address tells the database from others, whoever logs in.
func (c *Connection) address() string {
	if c.driver.Local {
		return engine.ResolvedPath(c.settings.URL)
	}
	return c.driver.Address(c.settings)
}

var word = regexp.MustCompile(`[\pL\pN_$*]+`)

// mentions reports whether some SQL, or the name of a table, may name a table. A star in that stands for any text.
func mentions(text, table string) bool {
	text, table = strings.ToLower(text), strings.ToLower(table)
	if word.FindString(table) != table {
		return strings.Contains(text, table) || inputs.MayBeAlike(text, table)
	}
	return slices.ContainsFunc(word.FindAllString(text, -1), func(name string) bool {
		return name != "*" && inputs.MayBeAlike(name, table)
	})
}

// defined finds the names that a statement makes, changes or grants rights on.
var defined = regexp.MustCompile("(?i)\\b(?:table|view|function|on|to)\\s+(?:(?:if|not|exists|only|table)\\s+)*" +
	"(?:[^\\s.(]+\\.)?(\"[^\"]+\"|`[^`]+`|[\\pL\\pN_$]+)")

// sharesName reports whether a statement defines something that a text names.
func sharesName(statement, text string) bool {
	return slices.ContainsFunc(defined.FindAllStringSubmatch(statement, -1), func(found []string) bool {
		return mentions(text, strings.Trim(found[1], "\"`"))
	})
}
