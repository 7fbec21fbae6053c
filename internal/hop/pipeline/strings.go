package pipeline

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/hop/formula"
	"github.com/sluice-etl/sluice/internal/hop/tree"
)

func calls(function string) func(string) string {
	return func(x string) string { return formula.Call(function, x) }
}

func removes(parts ...string) func(string) string {
	return func(x string) string {
		for _, part := range parts {
			x = formula.Replace(x, part, "")
		}
		return x
	}
}

func unescapeXML(x string) string {
	return formula.Replace(x, "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&apos;", "'", "&amp;", "&")
}

func inCDATA(x string) string { return formula.Infix("+", `"<![CDATA["`, x, `"]]>"`) }

func escapeSQL(x string) string { return formula.Replace(x, "'", "''") }

// stringOperationsBy has the operations of each option, by Hop's word for them.
var stringOperationsBy = map[string]map[string]func(string) string{
	"lower_upper": {"lower": calls("lower"), "upper": calls("upper")},
	"init_cap":    {"yes": calls("title"), "y": calls("title")},
	"digits":      {"digits_only": calls("only_digits"), "remove_digits": calls("remove_digits")},
	"mask_xml": {
		"escapexml": calls("escape_xml"), "cdata": inCDATA, "unescapexml": unescapeXML, "escapesql": escapeSQL,
	},
	"remove_special_characters": {
		"cr": removes("\r"), "lf": removes("\n"), "crlf": removes("\r", "\n"), "tab": removes("\t"),
		"espace": removes(" "), "space": removes(" "),
	},
}

func stringOperations(t *transform) {
	t.read()
	columns := t.rows.columns()
	for _, n := range t.All("fields/field") {
		f := t.field(n.Text("in_stream_name"))
		x := formula.Trim(f.text(), n.Word("trim_type"))
		apply := func(options ...string) {
			for _, option := range options {
				if operation, known := stringOperationsBy[option][n.Word(option)]; known {
					x = operation(x)
				} else if !slices.Contains([]string{"", "none", "no", "n"}, n.Word(option)) {
					t.Refusef("the operation %s is not supported", n.Text(option))
				}
			}
		}
		apply("lower_upper")
		side, fill, width := n.Word("padding_type"), t.Template(n.Text("pad_char")), n.Text("pad_len")
		if (side == "left" || side == "right") && (n.Int(0, "pad_len") > 0 || strings.Contains(width, "${")) {
			x = formula.Call("pad_"+side, formula.BlankAsNull(x), t.constant(width, intType), formula.Template(fill))
		}
		apply("init_cap", "mask_xml", "digits", "remove_special_characters")
		columns = setColumn(columns, f, t.Setting(n.Text("out_stream_name")), x)
	}
	t.reshape("", columns)
}

// setColumn puts a text in a new field, or without a name in the field that it was made from.
func setColumn(columns []column, from field, name, text string) []column {
	at := slices.IndexFunc(columns, named(from.name))
	if name == "" && at >= 0 {
		typ := textType
		typ.Length = from.Length
		columns[at] = column{computed(from.name, typ), text}
		return columns
	}
	return addColumn(columns, column{computed(cmp.Or(name, from.name), textType), text})
}

func replaceInString(t *transform) {
	t.read()
	t.fields("fields/field/in_stream_name")
	columns := t.rows.columns()
	for _, n := range t.All("fields/field") {
		f := t.field(n.Text("in_stream_name"))
		x := f.text()
		// A field that is replaced in place more than once gets each in turn.
		if at := slices.IndexFunc(columns, named(f.name)); at >= 0 && f.Kind == formula.String {
			x = columns[at].expression
		}
		columns = setColumn(columns, f, t.Setting(n.Text("out_stream_name")), t.replacement(x, n))
	}
	t.reshape("", columns)
}

// javaGroup matches what is special in a replacement: $1 is a group.
var javaGroup = regexp.MustCompile(`\$([0-9])`)

func (t *transform) replacement(x string, n *tree.Node) string {
	isRegex, wholeWord, heedsCase := n.Flag("use_regex"), n.Flag("whole_word"), n.Flag("case_sensitive")
	search, template := n.Text("replace_string"), t.Template(n.Text("replace_by_string"))
	by, byField := formula.Template(template), n.Text("replace_field_by_string")
	switch {
	case n.Flag("set_empty_string"):
		template, by = "", `""`
	case byField != "":
		by = t.field(byField).text()
	}
	if n.Flag("is_unicode") && (isRegex || wholeWord) {
		t.Differsf(`\w, \d, \s and \b know only ASCII; for other letters, write \pL`)
	}
	if !isRegex && !wholeWord && (heedsCase || strings.ToLower(search) == strings.ToUpper(search)) {
		return formula.Call("replace", x, formula.Template(t.Template(search)), by)
	}

	pattern := regexp.QuoteMeta(t.Setting(search))
	if isRegex {
		pattern = t.Pattern(t.Setting(search))
	}
	if wholeWord {
		pattern = `\b` + pattern + `\b`
	}
	if !heedsCase && strings.ToLower(pattern) != strings.ToUpper(pattern) {
		pattern = "(?i)" + pattern
	}
	fixed, isFixed := formula.Fixed(template)
	if isFixed && byField == "" {
		by = formula.Text(javaGroup.ReplaceAllString(fixed, "$${$1}"))
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	plain := formula.Call("regex_replace", x, formula.Text(pattern), by)
	if err != nil || by == `""` || !regexp.MustCompile(pattern).MatchString("") ||
		parsed.Op == syntax.OpBeginText || parsed.Op == syntax.OpEndText {
		return plain
	}
	if parsed.Op != syntax.OpStar || javaGroup.MatchString(fixed) {
		t.Differsf("the pattern %s can match nothing, which is no longer replaced right after another match", search)
		return plain
	}
	// After each match of x*, Java also replaces the empty text that follows. So each match becomes one mark, the
	// replacement goes into every gap, and the marks go again.
	marked := formula.Call("regex_replace", x, formula.Text(strings.TrimSuffix(pattern, "*")+"+"), `"\x00"`)
	return formula.Replace(formula.Call("regex_replace", marked, `""`, by), "\x00", "")
}
