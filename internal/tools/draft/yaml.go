package draft

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// YAML returns the definition.
func (p *Pipeline) YAML() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# Drafted from %s.%s\nversion: 1\npipeline: %s\n\nparams:\n", p.basis, p.verdict, scalar(p.name))
	for _, param := range append(slices.Clone(p.params), option{key: "out", value: "out"}) {
		param.write(&out, "  ")
	}

	if p.connection != nil {
		out.WriteString("\nconnections:\n  db:\n")
	}
	for _, o := range p.connection {
		o.write(&out, "    ")
	}

	fmt.Fprintf(&out, "\nsteps:\n  - name: source\n    %s:\n", p.reader)
	for _, o := range p.options {
		o.write(&out, "      ")
	}
	out.WriteString("      fields:\n")
	for _, f := range p.fields {
		option{scalar(f.Name), f.declaration(), f.remark}.write(&out, "        ")
	}
	for _, check := range p.checks {
		fmt.Fprintf(&out, "    # CHECK: %s\n", check)
	}
	onError := fmt.Sprintf("on_error: {to: rejects, max_percent: %d, min_rows: %d}", maxPercent, minRows)
	fmt.Fprintf(&out, "    %s\n", onError)

	for _, sink := range []string{"clean", "rejects"} {
		fmt.Fprintf(&out, "\n  - name: %s\n    write_csv:\n      path: ${out}/%s_%[1]s.csv\n", sink, p.name)
		if sink == "clean" && p.copy != "" {
			out.WriteString("    # For a copy of the table, with its primary key and NOT NULL, " +
				"put these in place of write_csv:\n")
			fmt.Fprintf(&out, "    # write_table: %s\n    # %s\n", p.copy, onError)
		}
	}
	return out.Bytes()
}

func (o option) write(out *bytes.Buffer, indent string) {
	out.WriteString(indent + o.key + ": " + o.value)
	if o.doubt {
		out.WriteString("  # CHECK: " + o.text)
	} else if o.text != "" {
		out.WriteString("  # " + o.text)
	}
	out.WriteByte('\n')
}

func (f *field) declaration() string {
	var keys []string
	add := func(key, text string, isSet bool) {
		if isSet {
			keys = append(keys, key+": "+text)
		}
	}
	addText := func(key, text string) { add(key, scalar(text), text != "") }
	addText("column", f.Column)
	add("position", strconv.Itoa(f.Position), f.Position != 0)
	add("optional", "true", f.Optional)
	addText("format", f.Format)
	addText("decimal", f.Marks.Decimal)
	addText("locale", f.locale)
	add("first_year", strconv.Itoa(f.Spelling.FirstYear), f.Spelling.FirstYear != 0)
	addText("extra_digits", string(f.Spelling.ExtraDigits))
	addText("repeated_hour", string(f.Spelling.RepeatedHour))
	addText("trim", string(f.Trim))
	add("required", "true", f.Required)
	if len(f.NullIf) > 0 {
		texts := slices.Clone(f.NullIf)
		for i := range texts {
			texts[i] = scalar(texts[i])
		}
		keys = append(keys, "null_if: ["+strings.Join(texts, ", ")+"]")
	}
	if keys == nil {
		return f.Type.String()
	}
	return "{type: " + scalar(f.Type.String()) + ", " + strings.Join(keys, ", ") + "}"
}

var (
	// plain matches text that needs no quotes, even between braces, unless it is a keyword.
	plain    = regexp.MustCompile(`^(\.*/|[\pL_])[\pL\pN_./-]*$`)
	keywords = []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
)

func scalar(text string) string {
	if plain.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text)) {
		return text
	}
	return quoted(text)
}

// oneLine escapes what could end a comment, or is not text.
func oneLine(text string) string {
	var line strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return line.String()
}

// quoted relies on Go's escapes being YAML's too.
func quoted(text string) string { return strconv.Quote(text) }
