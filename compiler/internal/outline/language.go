package outline

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/tools/review"
)

// What a review must know about the language, beyond the schema. An option that is not listed is still compared, as
// plain text. A pattern is the keys on the way to a value, in which * is any key and ** any number of them.

var (
	// shortForms gives the key that a lone value stands for.
	shortForms = map[string]string{
		"filter": "where", "select": "keep", "limit": "rows", "select convert *": "type", "* fields *": "type",
		"params *": "default", "retry": "times", "abort": "message", "log": "message", "check": "that", "command": "args",
		"file_exists": "path", "http": "url", "pipeline": "file", "workflow": "file",
	}
	// unheeded options mean nothing to a run, or are told as output columns.
	unheeded = []string{"params * description", "write_csv fields", "write_json fields", "write_parquet fields", "write_table fields", "write_result fields"}
	// ordered options are maps whose order counts, and which may be written as lists.
	ordered = []string{"* fields", "compute", "group aggregate", "window compute", "set_variables", "set"}
	pairs   = []string{"lookup keys", "lookup take", "join keys", "join take", "diff keys"}

	expressions = []string{
		"compute *", "group aggregate *", "window compute *", "set_variables *", "filter where", "abort when", "switch value",
		"switch cases * when", "validate rule * assert", "check that", "set * compute",
	}
	sortKeys  = []string{"sort by", "sorted_merge by", "window order_by", "* sorted_by"}
	stepNames = []string{
		"on_error to", "filter else", "switch else", "switch cases * to", "lookup source", "join source", "diff source",
		"validate rule * one_of source", "read_table after", "* for_each", "* rows_from",
	}

	senses = map[string]review.Sense{
		"on_error to": review.Permit, "on_error min_rows": review.Permit, "abort threshold": review.Permit,
		"on_error max_errors": review.Ceiling, "on_error max_percent": review.Ceiling, "expect max_rows": review.Ceiling,
		"expect min_rows": review.Demand, "* fields * required": review.Demand, "* allow_empty": review.Permit, "* ignore_errors": review.Permit,
		"lookup on_miss": review.Permit, "lookup on_duplicate": review.Permit, "abort mode": review.Permit,
		"* fields * optional": review.Permit, "* other_columns": review.Permit, "* * * extra_digits": review.Permit,

		"validate rule * max": review.Ceiling, "validate rule * max_length": review.Ceiling, "validate rule * one_of": review.Set,
		"validate rule * min": review.Demand, "validate rule * min_length": review.Demand, "validate rule * required": review.Demand,
		"validate rule * only_null": review.Demand, "validate rule * digits_only": review.Demand, "validate rule * type": review.Demand,
		"validate rule * starts_with": review.Demand, "validate rule * not_starts_with": review.Demand, "validate rule * assert": review.Demand,
		"validate rule * ends_with": review.Demand, "validate rule * not_ends_with": review.Demand, "validate rule * matches": review.Demand,
		"validate rule * not_matches": review.Demand, "validate rule * one_of source": review.Demand,
	}
	// limits are the options with a sense that are numbers or dates. The others have a level in strictness.
	limits = []string{
		"on_error *", "expect *", "abort threshold",
		"validate rule * min", "validate rule * max", "validate rule * min_length", "validate rule * max_length",
	}
	strictness = map[string]string{
		"false": "0", "fail": "0", "reject": "0", "true": "1", "keep": "1", "drop": "1", "first": "1", "last": "1", "stop": "1", "stop_input": "1",
		"warn": "1", "ignore": "2", "round": "1", "truncate": "1",
	}
)

func matches(path []string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return fits(path, strings.Split(pattern, " ")) })
}

func fits(path, pattern []string) bool {
	switch {
	case len(pattern) == 0:
		return len(path) == 0
	case pattern[0] == "**":
		return fits(path, pattern[1:]) || len(path) > 0 && fits(path[1:], pattern)
	}
	return len(path) > 0 && (pattern[0] == "*" || pattern[0] == path[0]) && fits(path[1:], pattern[1:])
}

// lookUp returns the value of the pattern that a path matches. No path matches two of one table.
func lookUp[T any](table map[string]T, path []string) (found T) {
	for pattern, value := range table {
		if matches(path, pattern) {
			return value
		}
	}
	return found
}
