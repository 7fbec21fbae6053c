package inputs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/typo"
)

// The limits of a table.
const (
	// HeaderLines is how far down a header is looked for.
	HeaderLines = 50
	MaxColumns  = 10_000
	// MaxRecord is the size of the longest record, in bytes.
	MaxRecord = 64 << 20
)

// Positions returns each field's column, from 0, in a table that has no header.
func Positions(fields []spec.Field) []int {
	columns := make([]int, len(fields))
	position := 0
	for i, field := range fields {
		position = cmp.Or(field.Position, position+1)
		columns[i] = position - 1
	}
	return columns
}

// Binding is the result of trying a row as the header.
type Binding struct {
	// Columns holds each field's column, from 0, or [Absent]. It is meaningful only if Problem returns "".
	Columns []int
	// Found is the number of fields whose name is in the row, once or more.
	Found int

	fields []spec.Field
	names  []string
}

// Absent is the column of a field that the file lacks. An optional field then reads as an empty cell does.
const Absent = -1

const repeated = -2

// A message lists only so many of its problems, and of the names that a file has.
const mostProblems, mostNames = 10, 40

// Bind looks for the fields among the names of a row. Exact matches bind first; the columns that are left then match
// whatever their case, spacing and underscores. A field's position chooses among columns of one name.
func Bind(fields []spec.Field, names []string) Binding {
	b := Binding{Columns: slices.Repeat([]int{Absent}, len(fields)), fields: fields, names: names}
	owners := make([]string, len(names))
	for i, field := range fields {
		column := field.Position - 1
		if column >= 0 && column < len(names) && Fold(names[column]) == Fold(ColumnName(field)) {
			b.Columns[i], owners[column] = column, ColumnName(field)
			b.Found++
		}
	}
	for _, key := range []func(string) string{func(name string) string { return name }, Fold} {
		columns := make(map[string]int, len(names))
		for column, name := range names {
			if owners[column] != "" {
				continue
			}
			name = key(name)
			if _, seen := columns[name]; seen {
				column = repeated
			}
			columns[name] = column
		}
		for i, field := range fields {
			wanted := ColumnName(field)
			column, found := columns[key(wanted)]
			if !found || b.Columns[i] != Absent || key(wanted) == "" || field.Position != 0 {
				continue
			}
			if column != repeated {
				if owners[column] != "" && owners[column] != wanted {
					continue
				}
				owners[column] = wanted
			}
			b.Columns[i] = column
			b.Found++
		}
	}
	return b
}

// IsHeader reports whether the row has the name of every field that is not optional, and of one at least.
func (b Binding) IsHeader() bool {
	for i, column := range b.Columns {
		if column == Absent && !b.excused(i) {
			return false
		}
	}
	return true
}

// IsFor reports whether the row would bind the same for a reader's fields, of which others may now be optional.
func (b Binding) IsFor(fields []spec.Field) bool {
	return slices.EqualFunc(b.fields, fields, func(x, y spec.Field) bool { return x.Optional == y.Optional })
}

// excused reports whether a field may be absent. A file that has none of the fields is the wrong file.
func (b Binding) excused(i int) bool {
	field := b.fields[i]
	return field.Optional && b.Found > 0 && (field.Position == 0 || b.positionsOf(ColumnName(field)) == nil)
}

// positionsOf returns the numbers, from 1, of the columns with a name.
func (b Binding) positionsOf(name string) (positions []string) {
	for column, candidate := range b.names {
		if Fold(candidate) == Fold(name) {
			positions = append(positions, strconv.Itoa(column+1))
		}
	}
	return positions
}

// Others returns the names of the columns that no field reads, for [Others.Note]. One with no name is left out.
func (b Binding) Others() (names []string) {
	bound := make([]bool, len(b.names))
	for _, column := range b.Columns {
		if column >= 0 {
			bound[column] = true
		}
	}
	for column, name := range b.names {
		if !bound[column] && Fold(name) != "" {
			names = append(names, name)
		}
	}
	return names
}

// ColumnName returns the name that a field has in a file.
func ColumnName(field spec.Field) string { return cmp.Or(field.Column, field.Name) }

// Fold returns what is left of a name without its case, spacing and underscores.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '\uFEFF' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Problem says which columns are missing or repeated, and what the row has instead. It is "" if every field is bound.
func (b Binding) Problem() string {
	var problems []string
	var lacking bool
	for i, column := range b.Columns {
		name := ColumnName(b.fields[i])
		switch {
		case column >= 0, column == Absent && b.excused(i):
		case len(problems) >= mostProblems:
			problems = append(problems, "")
		case column == repeated:
			problems = append(problems,
				fmt.Sprintf("column %q is in the header more than once%s", name, b.choice(name)))
		case b.positionsOf(name) != nil && b.fields[i].Position != 0:
			problems = append(problems, fmt.Sprintf("column %q is not at its position%s", name, b.choice(name)))
		default:
			problems, lacking = append(problems, fmt.Sprintf("column %q is missing%s", name, b.nearest(name))), true
		}
	}
	if problems == nil {
		return ""
	}
	problem := listSome(problems, mostProblems, "; ") + "; the columns found are " + ListNames(b.names)
	if lacking && b.Found > 0 {
		problem += "; if a file may lack a column, set optional: true on its field"
	}
	return problem
}

// Err is [Binding.Problem] as an error. In public it names only declared columns, since the row may be one of data.
func (b Binding) Err() error {
	var unbound []string
	for i, column := range b.Columns {
		if column < 0 && (column != Absent || !b.excused(i)) {
			unbound = append(unbound, ColumnName(b.fields[i]))
		}
	}
	public := "missing, repeated or misplaced: column " + listSome(quoteAll(unbound), mostProblems, ", ")
	return report.WithPublic(errors.New(b.Problem()), public)
}

func (b Binding) choice(name string) string {
	return " (set the field's position to " + listSome(b.positionsOf(name), mostProblems, " or ") + ")"
}

// ListNames puts the first few of some names in quotes, for a message.
func ListNames(names []string) string { return listSome(quoteAll(names), mostNames, ", ") }

func quoteAll(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%.60q", name)
	}
	return quoted
}

func listSome(items []string, most int, separator string) string {
	if len(items) <= most {
		return strings.Join(items, separator)
	}
	return strings.Join(items[:most], separator) + separator + "and " + strconv.Itoa(len(items)-most) + " more"
}

// nearest suggests the unbound column that takes the fewest edits to become a name, if it is at all alike.
func (b Binding) nearest(name string) string {
	const longest = 100
	wanted := []rune(Fold(name))
	best, fewest := "", longest
	for column, candidate := range b.names {
		if len(candidate) > longest || slices.Contains(b.Columns, column) {
			continue
		}
		have := []rune(Fold(candidate))
		if edits := typo.Distance(wanted, have); edits < fewest && 2*edits <= max(len(wanted), len(have)) {
			best, fewest = candidate, edits
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (the nearest is %q; to read that one, set the field's column)", best)
}

// SplitHeader notices a header of two rows, each with the names of some of the fields, as merged cells leave them.
type SplitHeader struct {
	// Problem says how to read the table, once two rows in succession have had all the names.
	Problem string

	above Binding
}

// SecondHeader is the problem of a bad value in a row of words right under the header, such as one of units.
func SecondHeader(kind spec.Kind) string {
	return "is no " + string(kind) + "; if this line is part of the header, set skip_after_header"
}

// Try takes each row in turn that is tried as the header.
func (s *SplitHeader) Try(row Binding, line int64) {
	above := s.above
	s.above = row
	if s.Problem != "" || above.Found == 0 || row.Found == 0 {
		return
	}
	var positions []string
	for i, field := range row.fields {
		column := max(row.Columns[i], above.Columns[i])
		if column < 0 {
			return
		}
		positions = append(positions, fmt.Sprint(field.Name, " ", column+1))
	}
	s.Problem = fmt.Sprintf(
		"the header has two rows; set header: false and skip: %d, and give each field its position: %s",
		line, strings.Join(positions, ", "))
}
