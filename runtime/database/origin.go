package database

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/state"
	"github.com/sluice-etl/sluice/runtime/value"
)

var (
	// firstFrom ends the columns of a query, which choose no rows.
	firstFrom = regexp.MustCompile(`(?i)\bfrom\b`)
	// These find, before and after a value, a comparison that rows must be at or after it.
	atLeastBefore = regexp.MustCompile(`(?i)([^<!]=|[^<]>|\bbetween|\bin\s*\()\s*(\w*\s*\(\s*)*$`)
	atLeastAfter  = regexp.MustCompile(`^[\s)]*(=|<[^>])`)
)

// origin returns all that chooses the reader's rows, as far as that is known without a session.
func (r *Reader) origin() (source state.Source) {
	if r.driver.Local {
		source.Database = state.InFile(r.run, r.settings.URL)
	} else if address := r.driver.Address(r.settings); address != "" {
		source.Database = state.At(r.run, address)
	}
	query := r.options.Query
	if query == "" {
		source.Table = r.tableName(r.options.TableName).String()
		return source
	}
	start := 0
	if at := firstFrom.FindStringIndex(query); at != nil {
		start = at[1]
	}
	source.Query = state.Digest(strings.TrimRight(strings.Join(strings.Fields(query[start:]), " "), "; "))
	for piece := range spec.Pieces(query) {
		if !piece.IsName || r.movesOn(piece.Text) && !isLowerBound(query, piece.Offset) {
			continue
		}
		if source.Params == nil {
			source.Params = map[string]string{}
		}
		source.Params[piece.Text] = value.EscapeInvalid(r.run.Params.Text(piece.Text))
	}
	return source
}

// movesOn reports whether a name in the query is meant to differ from night to night, as in day < ${run.date}.
func (r *Reader) movesOn(name string) bool {
	return strings.HasPrefix(name, "run.") || slices.ContainsFunc(r.options.Params, func(p spec.Param) bool {
		return p.Name == name && (p.Type.Kind == spec.Date || p.Type.Kind == spec.Timestamp)
	})
}

// isLowerBound reports whether the parameter at an offset leaves out earlier rows, as in day = ${day}. Each of its
// values is then a source of its own.
func isLowerBound(query string, offset int) bool {
	_, after, _ := strings.Cut(query[offset:], "}")
	return atLeastBefore.MatchString(strings.TrimRight(query[:offset], "${")) || atLeastAfter.MatchString(after)
}

// findView asks a server whose accounts may get different rows by the same names.
func (r *Reader) findView(ctx context.Context, session driver.Session) error {
	if r.increment == nil || r.driver.View == "" {
		return nil
	}
	rows, err := driver.Ask(ctx, session, r.driver.View, cmp.Or(r.options.Query, r.tableName(r.options.TableName).Table))
	if err == nil {
		r.increment.view = state.At(r.run, rows[0][0])
	}
	return err
}
