package actions

import (
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// checkEach reports whether a for_each says in one way what it goes over.
func (a *action) checkEach(each *load.Node) bool {
	if each.IsScalar() || each.Broken() {
		return !each.Broken()
	}
	switch kinds := lists.Filter([]string{"rows", "days", "files"}, each.Has); {
	case len(kinds) == 0:
		a.Errorf(each, diag.MissingKey, "for_each does not say what it goes over").
			Fixf("add days or files, or name an action that has result rows")
	case len(kinds) > 1:
		a.Diags.Errorf(each.KeyPos(kinds[1]), diag.Conflict,
			"for_each cannot go over both %s and %s", kinds[0], kinds[1]).
			Fixf("for one inside the other, call a workflow that has a for_each of its own")
	case kinds[0] != "files" && each.Has("allow_empty"):
		a.Diags.Errorf(each.KeyPos("allow_empty"), diag.Conflict, "allow_empty applies only to files").Fixf("remove it")
	default:
		return true
	}
	return false
}

// listRows reads a for_each over days or files, and returns the fields of its rows.
func (a *action) listRows(each *load.Node, options *spec.Call) []spec.Field {
	if days := each.Get("days"); days != nil {
		options.Days = a.days(days)
		return spec.DayFields
	}
	options.Files.AllowEmpty = each.Get("allow_empty").Bool()
	for _, path := range each.Get("files").Items() {
		if path.Text() == "" || path.Text() == "-" {
			a.Errorf(path, diag.BadValue, "%q names no file that can be listed", path.Text()).
				Fixf("name a file, a folder or a glob")
		}
		options.Files.Paths = append(options.Files.Paths, a.ownTemplate(path))
		a.reads = addRead(a.reads, read{text: path.Text()})
	}
	return spec.FileFields
}

func (a *action) days(n *load.Node) spec.Days {
	from, to := n.Get("from"), n.Get("to")
	fixed := 0
	for _, end := range []*load.Node{from, to} {
		if end == nil || end.Broken() || !lower.IsFixed(end) {
			continue
		}
		if _, err := spec.ParseDay(end.Text()); err != nil {
			a.Errorf(end, diag.TypeMismatch, "%q is not a day", end.Text()).
				Fixf("write it like 2026-01-31, or as a ${parameter}")
		} else {
			fixed++
		}
	}
	if _, _, err := spec.CountDays(from.Text(), to.Text()); err != nil && fixed == 2 {
		problem, fix, _ := strings.Cut(err.Error(), "; ")
		a.Errorf(from, diag.BadValue, "%s", problem).Fixf("%s", fix)
	}
	return spec.Days{From: a.ownTemplate(from), To: a.ownTemplate(to)}
}

// ownTemplate checks a template of the for_each itself, which comes before any row.
func (a *action) ownTemplate(n *load.Node) string {
	for piece := range spec.Pieces(n.Text()) {
		if piece.IsName && strings.HasPrefix(piece.Text, "row.") {
			a.Diags.Errorf(n.PosAt(piece.Offset), diag.UnknownParam, "${%s} has no value here", piece.Text).
				Fixf("it can stand in the params of the action")
		}
	}
	return a.template(n, use{shown: true})
}

// describeEach completes "for each".
func describeEach(options spec.Call) string {
	switch {
	case options.Days.From != "":
		return "day from " + options.Days.From + " to " + options.Days.To
	case options.Files.Paths != nil:
		return "file of " + strings.Join(options.Files.Paths, ", ")
	}
	return "row of " + options.Rows
}
