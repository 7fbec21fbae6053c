package draft

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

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
