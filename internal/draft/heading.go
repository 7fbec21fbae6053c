package draft

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// readTable drafts the fields of a table whose first row, on a given line, may be a header.
func (p *Pipeline) readTable(t *table, headerLine int64) {
	fields, marks := t.guess()
	header, skip := t.header(), headerLine-1
	var byPosition remark
	switch twice := repeated(header); {
	case !t.hasHeader(fields):
		byPosition = doubt("the first row looks like data, so fields go by position")
		t.demoteHeader()
		fields, marks = t.guess()
	case twice != "":
		byPosition = doubt("column %s is in the header twice, so fields go by position", excerpt(twice))
		skip++
		if p.reader == "read_csv" {
			skip += int64(strings.Count(strings.Join(header, ""), "\n"))
		}
	}

	p.basis, p.fields = t.basis(), fields
	if byPosition.doubt {
		p.options = append(p.options, option{"header", "false", byPosition})
		if skip > 0 {
			p.options = append(p.options, option{key: "skip", value: strconv.FormatInt(skip, 10)})
		}
	} else {
		p.dropUnnamed()
	}
	p.options = append(p.options, marks...)
	p.nameFields(true)
	for i := range p.fields {
		if byPosition.doubt {
			p.fields[i].Column = ""
		}
	}
}

var year = regexp.MustCompile(`^(19|20)\d\d$`)

// hasHeader reports false if each column that has a type has a first cell of that type. Years may head columns.
func (t *table) hasHeader(fields []field) bool {
	typed := false
	for i, f := range fields {
		name := t.columns[i].name
		if f.Type.Kind == spec.String || name == "" || slices.Contains(nullTexts, name) {
			continue
		}
		if !looksLike(f.Type.Kind, name) {
			return true
		}
		typed = typed || !year.MatchString(name)
	}
	return !typed
}

// looksLike is lenient, since a first row may be spelled in a way that the rows below it are not.
func looksLike(kind spec.Kind, text string) bool {
	switch kind {
	case spec.Bool:
		return truthOf(text) >= 0
	case spec.Date, spec.Timestamp:
		_, fault := value.ParseTimestamp(text, nil, nil)
		return fault != value.NotTimestamp
	}
	return strings.ContainsFunc(text, unicode.IsDigit) && !strings.ContainsFunc(text, unicode.IsLetter)
}

func repeated(names []string) string {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			return name
		}
		seen[name] = name != ""
	}
	return ""
}

// dropUnnamed leaves out the columns that cannot be bound by name.
func (p *Pipeline) dropUnnamed() {
	var named []field
	for i, f := range p.fields {
		if f.Column != "" {
			named = append(named, f)
		} else if f.remark != allEmpty {
			p.omissions = append(p.omissions, fmt.Sprintf("column %d is left out: it has no name", i+1))
		}
	}
	p.fields = named
}

// taken holds the names that a reject record adds to the fields, and those that mean something in an expression.
var taken = strings.Fields(`error_step error_file error_line error_count error_fields error_codes error_descriptions error_record
	and or not in true false null nil let if else matches contains`)

// nameFields names each field after its column, and keeps the column only where the reader would not find it by
// that name. A lenient reader ignores case, spaces and underscores.
func (p *Pipeline) nameFields(lenient bool) {
	key := func(name string) string {
		if lenient {
			return strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(name, "_", " ")), ""))
		}
		return name
	}
	used, alike := map[string]bool{}, map[string]int{}
	for _, name := range taken {
		used[name] = true
	}
	for _, f := range p.fields {
		alike[key(f.Column)]++
	}
	for i := range p.fields {
		f := &p.fields[i]
		base := identifier(f.Column, "column_"+strconv.Itoa(i+1))
		f.Name = base
		for n := 2; used[f.Name]; n++ {
			f.Name = base + "_" + strconv.Itoa(n)
		}
		used[f.Name] = true
		if f.Name == f.Column || key(f.Name) == key(f.Column) && alike[key(f.Column)] == 1 {
			f.Column = ""
		}
	}
}

const maxNameLength = 64

// identifier turns text such as "OrderId" or "Cost Total $" into words joined by underscores.
func identifier(text, fallback string) string {
	var name []rune
	last := ' '
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			startsWord := !unicode.IsLetter(last) && !unicode.IsDigit(last) || unicode.IsLower(last) && unicode.IsUpper(r)
			if startsWord && name != nil {
				name = append(name, '_')
			}
			name = append(name, unicode.ToLower(r))
		}
		if !unicode.IsMark(r) {
			last = r
		}
	}
	switch {
	case name == nil:
		return fallback
	case unicode.IsDigit(name[0]):
		name = append([]rune("n"), name...)
	}
	return strings.TrimSuffix(string(name[:min(len(name), maxNameLength)]), "_")
}
