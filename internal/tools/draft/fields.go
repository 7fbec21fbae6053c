package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// joinTables makes one of those of the files, of which any but the first may be nil.
func (p *Pipeline) joinTables(tables []*table, byPosition bool) *table {
	s, t := p.source, tables[0]
	var alike []file
	for i, other := range tables {
		switch {
		case other == nil:
		case i == 0, (!byPosition || len(other.columns) == len(t.columns)) && t.join(other, p.reader != "read_json"):
			alike = append(alike, s.files[i])
		default:
			s.strangers = append(s.strangers, s.files[i].name())
		}
	}
	s.files = alike
	if !byPosition && (s.unseen > 0 || t.partial && p.reader == "read_json") {
		p.set("other_columns", "warn", note("the sample may not have shown every column"))
	}
	return t
}

// readTables drafts the fields from the table of each file.
func (p *Pipeline) readTables(tables []*table, byPosition bool) {
	t := p.joinTables(tables, byPosition)
	p.basis, t.zone = t.basis(), p.zone
	fields := slices.Repeat([]field{textField(remark{})}, len(t.columns))
	if !p.AsText {
		var marks []option
		fields, marks = t.guess()
		p.options = append(p.options, marks...)
	}
	var local []string
	for i, c := range t.columns {
		if fields[i].Type.Kind == spec.Timestamp && c.hasLocalTimes() {
			local = append(local, cmp.Or(c.label, c.name, fmt.Sprint("column ", i+1)))
		}
	}
	p.setZone(local)
	p.bindFields(t, fields, byPosition)
}

// setZone takes the columns whose times name no zone.
func (p *Pipeline) setZone(local []string) {
	if p.Timezone != "" {
		p.set("timezone", scalar(p.Timezone), remark{})
	} else if local != nil {
		const words = "the times of %s name no zone; if they are local, write theirs, such as Europe/Paris"
		p.set("timezone", "UTC", doubt(words, listSome(local)))
	}
}

// bindFields gives the field of each column its name, and what finds that column.
func (p *Pipeline) bindFields(t *table, fields []field, byPosition bool) {
	for i, c := range t.columns {
		f := fields[i]
		f.label = c.label
		if !byPosition {
			f.Column, f.Position, f.Optional = c.name, c.position, c.optional
		}
		if c.optional {
			f.remark = f.and(note("some files lack it"))
		}
		if !byPosition && c.name == "" {
			if c.position == 0 || c.cells != nil && strings.Join(c.cells, "") == "" {
				p.check("column %d is left out: it has no name, and no value that a field could read", i+1)
				continue
			}
			f.Column = " "
		}
		p.fields = append(p.fields, f)
	}
	p.fields = append(p.fields, p.folderFields(byPosition)...)
	p.nameFields(p.reader != "read_json" && p.reader != "read_xml")
}

// taken holds the names that a reject record adds to the fields, and those that mean something in an expression.
var taken = strings.Fields(`error_step error_file error_line error_count error_fields error_codes
	error_descriptions error_record and or not in true false null nil let if else matches contains`)

// nameFields names each field after its column, and keeps the column only where the reader would not find it by
// that name. A lenient reader ignores case, spaces and underscores.
func (p *Pipeline) nameFields(lenient bool) {
	key := func(name string) string { return keyOf(name, lenient) }
	used, alike := map[string]bool{}, map[string]int{}
	for _, name := range taken {
		used[name] = !p.AsText || strings.HasPrefix(name, "error_")
	}
	for _, f := range p.fields {
		alike[key(f.Column)]++
	}
	for i := range p.fields {
		f := &p.fields[i]
		label := cmp.Or(f.label, f.Column)
		base := identifier(label, "column_"+strconv.Itoa(cmp.Or(f.Position, i+1)))
		if p.AsText && keepable.MatchString(label) {
			base = label
		}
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

// keepable matches the names that can be those of fields as they are.
var keepable = regexp.MustCompile(`^[^\pC\pZ](\PC{0,198}[^\pC\pZ])?$`)

// keyOf returns what a reader tells a name by.
func keyOf(name string, lenient bool) string {
	if lenient {
		return strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(name, "_", " ")), ""))
	}
	return name
}

const maxNameLength = 64

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// identifier turns text such as "OrderId" or "Cost Total $" into words joined by underscores.
func identifier(text, fallback string) string {
	var name []rune
	last := ' '
	for _, r := range text {
		if isAlphanumeric(r) {
			startsWord := !isAlphanumeric(last) || unicode.IsLower(last) && unicode.IsUpper(r)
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
