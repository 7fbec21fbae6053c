package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
)

// maxListed is the most copies of a step, or files, that the closing tables list one by one.
const maxListed = 12

// summarize closes the log: tables for a person, or records under --log-format json.
func (s *session) summarize(account *report.Run) {
	if !s.log.Enabled(logs.Basic) {
		return
	}
	if s.jsonLog {
		s.logRecords(account)
	} else {
		s.printTables(stepTable("", account.Steps, s.profile), sideTable("", account.Steps), stageTable(account),
			stateTable("", account.State), fileTable(account.Files))
	}
	s.logOutcome(account)
}

func (s *session) printTables(tables ...string) {
	tables = slices.DeleteFunc(tables, func(t string) bool { return t == "" })
	fmt.Fprintf(s.out, "\n%s\n", strings.Join(tables, "\n"))
}

func (s *session) logOutcome(account *report.Run) {
	outcome := fmt.Sprintf("%s in %s", account.Status, report.Seconds(account.Seconds))
	if account.SpilledBytes > 0 {
		outcome += ", " + report.Bytes(account.SpilledBytes) + " spilled to disk"
	}
	if len(account.Warnings) > 0 {
		outcome += ", with " + report.Plural(int64(len(account.Warnings)), "warning")
	}
	s.log.Printf(logs.Basic, s.subject, "%s", outcome)
}

func early(rows int64) string {
	if rows == 0 {
		return ""
	}
	return fmt.Sprint(" filtered_early=", rows)
}

func (s *session) logRecords(account *report.Run) {
	for _, step := range account.Steps {
		var parts []string
		for _, figure := range step.Figures() {
			parts = append(parts, fmt.Sprintf("%s=%d", figure.Name, figure.Rows))
		}
		for _, aside := range asides {
			if n := aside.of(step); n > 0 {
				parts = append(parts, fmt.Sprintf("%s=%d", aside.key, n))
			}
		}
		if s.profile {
			parts = append(parts, fmt.Sprintf("cpu_seconds=%.3f", step.CPUSeconds))
		}
		if len(step.Copies) > 1 {
			rows := rowsPerCopy(step.Copies, func(n int64) string { return strconv.FormatInt(n, 10) })
			parts = append(parts, "rows_per_copy="+strings.Join(rows, ","))
		}
		s.log.Printf(logs.Basic, step.Name, "%s%s", strings.Join(parts, " "), early(step.FilteredEarly))
		for _, side := range step.Sides {
			s.log.Printf(logs.Basic, step.Name, "side=%s from=%q read=%d rejected=%d matched=%d unmatched=%d%s",
				side.Side, side.From, side.Read, side.Rejected, side.Matched, side.Unmatched, early(side.FilteredEarly))
		}
	}
	s.logState(account.State)
	slowest := account.SlowestStage()
	for i, stage := range account.Stages {
		s.log.Printf(logs.Basic, s.subject, "stage=%q phase=%d seconds=%.3f bottleneck=%t",
			stage.Name, stage.Phase, stage.Seconds, i == slowest)
	}
	for _, file := range account.Files {
		s.log.Printf(logs.Basic, file.Step, "published=%q rows=%d bytes=%d", file.Path, file.Rows, file.Bytes)
	}
}

// aside is a count of what a reader has met and is no row, so it stands apart from the counts that balance.
type aside struct {
	key, heading string
	of           func(report.Step) int64
}

var asides = []aside{
	{"skipped", "skipped lines", func(s report.Step) int64 { return s.Skipped }},
	{"empty_parents", "empty parents", func(s report.Step) int64 { return s.EmptyParents }},
	{"unclaimed", "unclaimed lines", func(s report.Step) int64 { return s.Unclaimed }},
}

func stepTable(prefix string, steps []report.Step, profiled bool) string {
	names := report.FiguresInUse(steps)
	heading := append([]string{"step"}, names...)
	var shown []aside
	for _, aside := range asides {
		if slices.ContainsFunc(steps, func(step report.Step) bool { return aside.of(step) > 0 }) {
			shown, heading = append(shown, aside), append(heading, aside.heading)
		}
	}
	if profiled {
		heading = append(heading, "cpu")
	}
	var t table
	for i := 1; i < len(heading); i++ {
		t.figures = append(t.figures, i)
	}
	if slices.ContainsFunc(steps, func(step report.Step) bool { return len(step.Copies) > 1 }) {
		heading = append(heading, "rows per copy")
	}
	t.add(heading...)
	for _, step := range steps {
		row := []string{prefix + step.Name}
		for _, figure := range step.Figures() {
			if slices.Contains(names, figure.Name) {
				row = append(row, report.Count(figure.Rows))
			}
		}
		for _, aside := range shown {
			row = append(row, report.Count(aside.of(step)))
		}
		if profiled {
			row = append(row, report.Seconds(step.CPUSeconds))
		}
		t.add(append(row, describeCopies(step.Copies))...)
	}
	return t.String()
}

// sideTable shows what has become of the two inputs of each join.
func sideTable(prefix string, steps []report.Step) string {
	anyEarly := slices.ContainsFunc(steps, func(step report.Step) bool {
		return step.Sides != nil && step.FilteredEarly > 0
	})
	t := table{figures: []int{3, 4, 5, 6, 7}}
	heading := []string{"step", "side", "from", "read", "rejected", "matched", "unmatched"}
	if anyEarly {
		heading = append(heading, "filtered early")
	}
	t.add(heading...)
	for _, step := range steps {
		for _, side := range step.Sides {
			row := []string{
				prefix + step.Name, side.Side, side.From, report.Count(side.Read), report.Count(side.Rejected),
				report.Count(side.Matched), report.Count(side.Unmatched), report.Count(side.FilteredEarly),
			}
			t.add(row[:len(heading)]...)
		}
	}
	if anyEarly {
		return t.String() + report.EarlyNote + "\n"
	}
	return t.unlessEmpty()
}

func describeCopies(copies []report.Copy) string {
	if len(copies) < 2 {
		return ""
	}
	byRows := func(a, b report.Copy) int { return cmp.Compare(a.Read, b.Read) }
	least, most := slices.MinFunc(copies, byRows).Read, slices.MaxFunc(copies, byRows).Read
	if len(copies) > maxListed/2 {
		return fmt.Sprintf("%s to %s in each of %d", report.Count(least), report.Count(most), len(copies))
	}
	return strings.Join(rowsPerCopy(copies, report.Count), " / ")
}

func rowsPerCopy(copies []report.Copy, format func(int64) string) []string {
	rows := make([]string, len(copies))
	for i, c := range copies {
		rows[i] = format(c.Read)
	}
	return rows
}

// stageTable has the name last, because a fused loop is named after all its steps.
func stageTable(account *report.Run) string {
	t := table{figures: []int{0, 1, 2}}
	t.add("phase", "time", "share", "stage")
	slowest := account.SlowestStage()
	shown := account.MainStages()
	for _, i := range shown {
		stage := account.Stages[i]
		name := stage.Name
		if i == slowest {
			name += "  <- bottleneck"
		}
		t.add(strconv.Itoa(stage.Phase), report.Seconds(stage.Seconds),
			fmt.Sprintf("%.0f%%", 100*account.ShareOf(stage)), name)
	}
	if left := len(account.Stages) - len(shown); left > 0 {
		t.add("", "", "", fmt.Sprintf("and %d shorter ones", left))
	}
	return t.unlessEmpty()
}

func fileTable(files []report.File) string {
	t := table{figures: []int{1, 2}}
	t.add("published", "rows", "size")
	for _, file := range files[:min(len(files), maxListed)] {
		t.add(file.Path, report.Count(file.Rows), report.Bytes(file.Bytes))
	}
	if len(files) > maxListed {
		t.add(fmt.Sprintf("and %d more", len(files)-maxListed))
	}
	return t.unlessEmpty()
}

// table lines up cells in columns.
type table struct {
	indent string
	// figures lists the columns that are aligned on the right.
	figures []int
	rows    [][]string
	widths  []int
}

func (t *table) add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		row[i] = logs.Printable(cell)
		t.widths[i] = max(t.widths[i], utf8.RuneCountInString(row[i]))
	}
	t.rows = append(t.rows, row)
}

func (t *table) String() string {
	var text strings.Builder
	for _, row := range t.rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			padding := strings.Repeat(" ", t.widths[i]-utf8.RuneCountInString(cell))
			if slices.Contains(t.figures, i) {
				cells[i] = padding + cell
			} else {
				cells[i] = cell + padding
			}
		}
		text.WriteString(strings.TrimRight(t.indent+strings.Join(cells, "  "), " ") + "\n")
	}
	return text.String()
}

// unlessEmpty returns nothing for a table that has only its heading.
func (t *table) unlessEmpty() string {
	if len(t.rows) < 2 {
		return ""
	}
	return t.String()
}
