package hop

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/sluice-etl/sluice/internal/hop/project"
)

var headings = map[project.Gravity]string{
	project.Differs:     "Behaves differently",
	project.Mistake:     "Bugs found",
	project.Unsupported: "Unsupported (sluice check refuses these until they are dealt with)",
}

// WriteErrors writes the files that could not be read or written, one to a line.
func (r *Result) WriteErrors(out io.Writer) {
	for _, f := range r.findings(project.Failed) {
		fmt.Fprintf(out, "%s: error: %s\n", cmp.Or(f.Place.String(), "sluice"), oneLine(f.Text))
	}
}

// WriteReport writes the tables of what was converted, what differs, and what is unsupported.
func (r *Result) WriteReport(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Converted")
	for _, f := range r.Files {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", f.Kind, f.Source, f.Path)
	}
	for _, gravity := range []project.Gravity{project.Differs, project.Mistake, project.Unsupported} {
		for i, f := range r.findings(gravity) {
			if i == 0 {
				fmt.Fprintf(table, "\n%s\n", headings[gravity])
			}
			fmt.Fprintf(table, "  %s\t%s\t%s\n", f.Place, oneLine(f.Subject), oneLine(f.Text))
		}
	}
	fmt.Fprintln(table, "\nEverywhere, times are in UTC unless timezone is set, and a value or a line that does not fit its fields is an error.")
	fmt.Fprintf(table, "Files written: %d. Differences: %d. Bugs found: %d. Unsupported: %d. Errors: %d.\n", len(r.Files),
		len(r.findings(project.Differs)), len(r.findings(project.Mistake)), len(r.findings(project.Unsupported)), len(r.findings(project.Failed)))
	return table.Flush()
}

func (r *Result) findings(gravity project.Gravity) project.Findings {
	found := slices.DeleteFunc(slices.Clone(r.Findings), func(f project.Finding) bool { return f.Gravity != gravity })
	slices.SortStableFunc(found, func(a, b project.Finding) int {
		return cmp.Or(cmp.Compare(a.Place.File, b.Place.File), cmp.Compare(a.Place.Line, b.Place.Line))
	})
	return found
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' {
			return ' '
		}
		return r
	}, text)
}
